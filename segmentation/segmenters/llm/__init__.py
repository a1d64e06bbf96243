"""Segmenting with a large language model, through any OpenAI-compatible service. Start at `segmenter`."""
