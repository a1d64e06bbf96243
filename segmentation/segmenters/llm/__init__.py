"""Asking an OpenAI-compatible service about dialogues."""
