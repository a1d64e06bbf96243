"""Masking people's names in transcripts: `lexicon` learns them, `mentions` finds them, `masking` replaces
them.

Volunteers' pages use this package, so it must not import NumPy, which is slow to load.
"""
