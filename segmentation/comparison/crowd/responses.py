"""A dialogue's responses as arrays, each with the consensus of all volunteers except its author."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from metrics.arrays import Counts
from metrics.boundaries import Boundaries
from segmentation.aggregators.base import CountingRule
from segmentation.comparison.inputs import PreparedDialogue
from segmentation.records import Response

CELLS = 2**19
"""Crowds that lack one volunteer are worked out this many gaps at a time, which bounds their memory."""


@dataclass(frozen=True, slots=True)
class Stack:
    """Responses that cover the same range of gaps. Each array has a row for each, in order of volunteer."""

    gaps: slice
    responses: list[Response]
    counted: NDArray[np.bool_]
    marks: Boundaries
    others: Boundaries
    """The consensus of all other volunteers, computed on the whole dialogue and then sliced to the range."""
    other_viewers: Counts
    """How many of those other volunteers saw the range's least-seen gap."""


def stack_responses(dialogue: PreparedDialogue, rule: CountingRule) -> list[Stack]:
    by_range: defaultdict[tuple[int, int], list[Response]] = defaultdict(list)
    for response in sorted(dialogue.record.responses, key=lambda each: each.volunteer):
        if len(response.boundaries):
            by_range[response.start, response.stop - 1].append(response)

    table = dialogue.votes
    votes, viewers = table.votes, table.viewers
    places = {name: row for row, name in enumerate(table.volunteers)}
    # An extra, empty row stands for any volunteer whose responses do not count: they have no votes to remove.
    marked, seen = (np.vstack([each, np.zeros(len(votes), np.bool_)]) for each in (table.marked, table.seen))
    stacks, step = [], 1 + CELLS // len(dialogue.record)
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
