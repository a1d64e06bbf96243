"""Comparing a study's segmentations and volunteers.

A corpus goes in, and the dataclasses of `results` come out. Nothing here depends on the order of dialogues
or on anything that the study file does not hold, so an exported and imported study gives the same numbers.
"""
