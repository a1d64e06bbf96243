"""Dial-Start, an unsupervised topic segmenter. `segmenter` describes the method."""
