"""A dialogue's responses, stacked by the range that they cover, each beside the crowd without its author."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from metrics.arrays import Counts
from metrics.boundaries import Boundaries
from segmentation.aggregators.base import CountingRule
from segmentation.comparison.inputs import Item
from segmentation.records import Response

CELLS = 2**19
"""Crowds that lack one volunteer are worked out this many gaps at a time, which bounds their memory."""


@dataclass(frozen=True, slots=True)
class Stack:
    """Responses on one range, a row each, in order of volunteer."""

    gaps: slice
    responses: list[Response]
    counted: NDArray[np.bool_]
    marks: Boundaries
    others: Boundaries
    """The consensus of everybody else, reached on the whole dialogue and then cut to the range."""
    other_viewers: Counts
    """The fewest of those others who saw any gap of the range."""


def stack_responses(item: Item, rule: CountingRule) -> list[Stack]:
    by_range: defaultdict[tuple[int, int], list[Response]] = defaultdict(list)
    for response in sorted(item.dialogue.responses, key=lambda each: each.volunteer):
        if len(response.boundaries):
            by_range[response.start, response.stop - 1].append(response)

    cast = item.ballots
    votes, viewers = cast.votes, cast.viewers
    places = {name: row for row, name in enumerate(cast.volunteers)}
    # A last, empty row stands for a volunteer who does not count here, and so is in no crowd already.
    marked, seen = (np.vstack([each, np.zeros(len(votes), np.bool_)]) for each in (cast.marked, cast.seen))
    stacks, step = [], 1 + CELLS // len(item.dialogue)
    for (start, stop), responses in sorted(by_range.items()):
        rows = [places.get(response.volunteer, -1) for response in responses]
        others, other_viewers = [], []
        for first in range(0, len(rows), step):
            some = rows[first : first + step]
            remaining = viewers - seen[some]
            others.append(rule(votes - marked[some], remaining)[:, start:stop].copy())
            other_viewers.append(remaining[:, start:stop].min(axis=1))
        stacks.append(
            Stack(
                slice(start, stop),
                responses,
                np.array([response.counts for response in responses]),
                np.array([response.boundaries for response in responses]),
                np.vstack(others),
                np.concatenate(other_viewers),
            )
        )
    return stacks
