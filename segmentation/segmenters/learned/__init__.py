"""A supervised segmenter. `segmenter` describes the method."""
