"""Importing and exporting files. `read/registry.py` and `write/registry.py` list the formats."""

from segmentation.formats.read.codebook import read_codebook
from segmentation.formats.read.collector import Choices, Collector
from segmentation.formats.read.paths import read_paths

__all__ = ["Choices", "Collector", "read_codebook", "read_paths"]
