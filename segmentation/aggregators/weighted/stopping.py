"""When more votes are unlikely to change a passage's consensus."""

from collections.abc import Iterable

import numpy as np

from segmentation.aggregators.base import Ballots, Consensus
from segmentation.aggregators.peak import peak_boundaries

DISPUTE = 0.2
"""The doubt that a gap adds where `peak` and `weighted` differ. The fit can be sure too soon, having
taken a side between two volunteers; and a settled passage may also be read under `peak`."""
TOLERANCE = 1.15
"""The most doubt that a boundary may carry is this over the responses allowed beyond the first two, since
whoever would pay for more wants a surer answer."""
LOOSEST = 5
"""A maximum below this makes the rule no laxer."""


def settled(
    votes: Ballots, weighted: Consensus, passages: Iterable[tuple[int, int]], maximum: int
) -> list[bool]:
    """For each (start, stop) in one dialogue. It takes two viewers of every gap to settle a passage.

    A gap's doubt is the variance of its probability. A passage's is their sum for each boundary that it
    is expected to hold, so that long and short, dense and sparse passages are judged alike.
    """
    chances = np.asarray(weighted.probabilities)
    disputed = peak_boundaries(votes.votes, votes.viewers) != weighted.boundaries
    doubt = np.where(votes.viewers < 2, np.inf, chances * (1 - chances) + DISPUTE * disputed)
    limit = TOLERANCE / (max(maximum, LOOSEST) - 2)
    gaps = (slice(start, stop - 1) for start, stop in passages)
    return [bool(doubt[each].sum() < limit * max(chances[each].sum(), 1)) for each in gaps]
