"""Masking people's names in transcripts. Volunteers' pages use it, so it must not import NumPy."""
