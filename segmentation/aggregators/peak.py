"""Boundaries at the peaks of the vote, after Midgley (2009), section 3.4."""

from fractions import Fraction

import numpy as np

from metrics.boundaries import Boundaries
from segmentation.aggregators.base import Counts

ROUNDING = 1e-9
"""A share this close to the mean is compared with it in exact fractions, so that rounding cannot decide."""


def peak_boundaries(votes: Counts, viewers: Counts, *, strict: bool = False) -> Boundaries:
    """The gaps whose share of votes is above both neighbours' and not below the dialogue's mean share.

    A run of equal shares is one peak at its middle or, if `strict`, none. Gaps lie along the last
    axis, so that one call can take many crowds on the same dialogue, stacked as rows.
    """
    votes, viewers = np.broadcast_arrays(votes, viewers)
    shape = votes.shape
    if not votes.size:
        return np.zeros(shape, dtype=np.bool_)
    votes, viewers = votes.reshape(-1, shape[-1]), viewers.reshape(-1, shape[-1])

    # With fewer than 2**26 viewers, these floats compare exactly as the fractions would, ties included.
    # Each row is padded with a 0 at both ends, so that all rows can be searched as one line.
    shares = np.zeros((len(votes), shape[-1] + 2))
    np.divide(votes, viewers, out=shares[:, 1:-1], where=viewers > 0)
    line = shares.ravel()
    steps = np.flatnonzero(line[1:] != line[:-1])
    rises = line[steps + 1] > line[steps]
    tops = np.flatnonzero(rises[:-1] & ~rises[1:])
    first, last = steps[tops] + 1, steps[tops + 1]
    middles = first[first == last] if strict else (first + last) // 2
    rows, gaps = np.divmod(middles - 1, shares.shape[1])

    margins = line[middles] - shares.sum(axis=1)[rows] / (viewers > 0).sum(axis=1)[rows]
    boundaries = np.zeros(votes.shape, dtype=np.bool_)
    boundaries[rows, gaps] = margins > 0
    close = np.abs(margins) < ROUNDING
    means = {row: _exact_mean(votes[row], viewers[row]) for row in set(rows[close].tolist())}
    for row, gap in zip(rows[close], gaps[close], strict=True):
        boundaries[row, gap] = Fraction(int(votes[row, gap]), int(viewers[row, gap])) >= means[row]
    return boundaries.reshape(shape)


def mean_share(votes: Counts, viewers: Counts) -> float:
    """The level that a peak must reach: the mean share of the seen gaps, or 0 if there is none."""
    return float(_exact_mean(votes, viewers))


def _exact_mean(votes: Counts, viewers: Counts) -> Fraction:
    seen = viewers[viewers > 0]
    total = sum(Fraction(int(votes[viewers == count].sum()), count) for count in set(seen.tolist()))
    return Fraction(total, max(len(seen), 1))
