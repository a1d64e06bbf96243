"""Votes and viewers, and the shape of what every aggregator returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from metrics.boundaries import Boundaries
from segmentation.records import Dialogue, Response


@dataclass(frozen=True, slots=True)
class Ballots:
    """One dialogue's counted responses: a row for each volunteer, a column for each gap."""

    volunteers: list[str]
    marked: NDArray[np.bool_]
    seen: NDArray[np.bool_]

    @property
    def votes(self) -> NDArray[np.int64]:
        votes: NDArray[np.int64] = self.marked.sum(axis=0, dtype=np.int64)
        return votes

    @property
    def viewers(self) -> NDArray[np.int64]:
        viewers: NDArray[np.int64] = self.seen.sum(axis=0, dtype=np.int64)
        return viewers


@dataclass(frozen=True, slots=True)
class Consensus:
    boundaries: Boundaries
    """Never set on a gap that nobody saw; such a gap is unknown, which its viewers show."""
    probabilities: NDArray[np.float64] | None = None
    """Only from a fitted aggregator. NaN on a gap that nobody saw."""


Aggregator = Callable[[Sequence[Ballots]], list[Consensus]]
"""From all of a study's dialogues to the consensus of each, so that one can learn across them."""

Counts = NDArray[np.integer]
CountingRule = Callable[[Counts, Counts], Boundaries]
"""From votes and viewers alone. Gaps lie along the last axis, so stacked crowds take one call."""


def counted(dialogue: Dialogue) -> list[Response]:
    return [response for response in dialogue.responses if response.counts]


def ballots(dialogue: Dialogue) -> Ballots:
    """One person counts once a gap: where their responses overlap, the earliest stands."""
    responses = counted(dialogue)
    rows = {name: row for row, name in enumerate(dict.fromkeys(each.volunteer for each in responses))}
    marked = np.zeros((len(rows), len(dialogue) - 1), dtype=np.bool_)
    seen = np.zeros_like(marked)
    for response in reversed(responses):
        place = rows[response.volunteer], slice(response.start, response.stop - 1)
        marked[place] = response.boundaries
        seen[place] = True
    return Ballots(list(rows), marked, seen)
