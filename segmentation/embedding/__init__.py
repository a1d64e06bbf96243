"""Turning utterances into vectors: pretrained encoders, and a cache of their results."""
