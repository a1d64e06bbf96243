"""The segmentation of least cost, found exactly by dynamic programming.

Starts that can no longer win are dropped (Killick et al. 2012, PELT), so the time grows with the
dialogue's length and not with its square. That needs a cost that splitting never raises.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from metrics.boundaries import Boundaries
from segmentation.embedding.encoder import Vectors
from segmentation.segmenters.dialstart.depth import Scores

Floats = NDArray[np.float64]
Cost = Callable[[Floats, Floats], Floats]
"""The costs of some segments, from the sum of each one's vectors and its length."""


def scatter(sums: Floats, lengths: Floats) -> Floats:
    """Squared distances from the segment's mean, less their part that is the same for every segmentation."""
    costs: Floats = -np.einsum("ij,ij->i", sums, sums) / lengths
    return costs


def mixedness(sums: Floats, lengths: Floats) -> Floats:
    """Length times the entropy of the segment's mean distribution, in nats."""
    costs: Floats = -(sums * np.log(np.maximum(sums / lengths[:, None], 1e-12))).sum(axis=1)
    return costs


def cheapest(vectors: Vectors, cost: Cost, penalties: Scores, min_length: int) -> Boundaries:
    """Minimise the segments' costs plus the penalty of each gap that is cut."""
    count = len(vectors)
    boundaries = np.zeros(len(penalties), dtype=np.bool_)
    if count < 2 * min_length:
        return boundaries
    totals = np.zeros((count + 1, vectors.shape[1]))
    np.cumsum(vectors, axis=0, dtype=np.float64, out=totals[1:])
    positions = np.arange(count + 1, dtype=np.float64)
    # The least cost of everything before each position, the cut at that position included.
    before = np.concatenate(([0], penalties, [0]))
    before[1:min_length] = np.inf
    previous = np.zeros(count + 1, dtype=np.intp)
    beaten_from = np.full(count + 1, count + 1)
    first = 0
    for stop in range(min_length, count + 1):
        while beaten_from[first] <= stop:
            first += 1
        starts = slice(first, stop - min_length + 1)
        costs = before[starts] + cost(totals[stop] - totals[starts], stop - positions[starts])
        best = costs.argmin()
        previous[stop] = first + best
        before[stop] += costs[best]
        # A start at `stop` beats these for good, but only once a segment from there is long enough.
        np.minimum(
            beaten_from[starts], stop + min_length, out=beaten_from[starts], where=costs >= before[stop]
        )
    start = previous[count]
    while start:
        boundaries[start - 1] = True
        start = previous[start]
    return boundaries
