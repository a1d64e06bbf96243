"""What a segmentation would score by chance: its own segment lengths, in shuffled order."""

import numpy as np

from metrics.arrays import Counts
from metrics.boundaries import Boundaries


def to_edges(boundaries: Boundaries) -> Counts:
    """0, the index of each utterance that opens a later segment, and the dialogue's length."""
    return np.concatenate(([0], np.flatnonzero(boundaries) + 1, [len(boundaries) + 1]))


def from_edges(edges: Counts) -> Boundaries:
    """The reverse of `to_edges`, for each row of `edges`."""
    flags = np.zeros((len(edges), edges[0, -1] - 1), dtype=np.bool_)
    flags[np.arange(len(edges))[:, None], edges[:, 1:-1] - 1] = True
    return flags


def with_shuffles(boundaries: Boundaries, shuffles: int, seed: int) -> Counts:
    """The segmentation's edges (see `to_edges`) in the first row, and a shuffle's in each other row."""
    own = to_edges(boundaries)
    # Sorted first, so that segmentations with the same lengths get the very same chance level.
    lengths = np.tile(np.sort(own[1:] - own[:-1]), (shuffles, 1))
    edges = np.zeros((shuffles + 1, len(own)), dtype=np.intp)
    edges[0] = own
    np.random.default_rng(seed).permuted(lengths, axis=1, out=lengths).cumsum(axis=1, out=edges[1:, 1:])
    return edges
