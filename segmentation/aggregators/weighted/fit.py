"""A consensus that learns how far to trust each volunteer, and counts near misses.

True boundaries are a hidden chain (`chain`), and each volunteer clicks on and beside them in their
own way, the same in every dialogue (`skills`). Each is estimated from the other in turn. Nothing is
drawn at random, and names only tell volunteers apart.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from metrics.boundaries import Boundaries
from segmentation.aggregators.base import Ballots, Consensus
from segmentation.aggregators.weighted.chain import AFTER, ON, Chain, Floats
from segmentation.aggregators.weighted.skills import (
    SITUATIONS,
    learn_skills,
    relative_likelihood,
    starting_skills,
)

ROUNDS = 15
BLOCK_GAPS = 10_000
DIGITS = 6
"""Probabilities are rounded, so that a tie stays a tie in whatever order the sums were made."""


def weighted_consensus(study: Sequence[Ballots]) -> list[Consensus]:
    answered = [each for each in study if each.seen.any()]
    chances = _fit(answered) if answered else []
    bar = _bar(chances)
    fitted = iter(chances)
    found = (next(fitted) if each.seen.any() else np.full(each.seen.shape[1], np.nan) for each in study)
    return [Consensus(_decide(own, each, bar), own) for each, own in zip(study, found, strict=True)]


class Block:
    """Some dialogues that are worked on together. Memory then holds the workings of one block only."""

    def __init__(self, dialogues: Sequence[Ballots], columns: dict[str, int]) -> None:
        self.lengths = [each.seen.shape[1] for each in dialogues]
        self.chain = Chain(self.lengths)
        self.seen = np.concatenate([each.seen.any(axis=0) for each in dialogues])
        people = [np.array([columns[name] for name in each.volunteers], dtype=np.int32) for each in dialogues]
        self.clicked = _table([each.marked for each in dialogues], people, len(columns))
        self.passed = _table([each.seen & ~each.marked for each in dialogues], people, len(columns))

    def infer(self, logs: tuple[Floats, Floats], transitions: tuple[float, float]) -> tuple[Floats, Floats]:
        """The chance of each state and situation on each gap, given the logs of a click and a pass."""
        evidence = relative_likelihood(self.clicked @ logs[0] + self.passed @ logs[1])
        likelihood = evidence @ SITUATIONS.T
        states = self.chain.posterior(likelihood, *transitions)
        return states, (states / likelihood) @ SITUATIONS * evidence

    def by_dialogue(self, chances: Floats) -> list[Floats]:
        return np.split(np.where(self.seen, chances.round(DIGITS), np.nan), np.cumsum(self.lengths)[:-1])


def _fit(study: Sequence[Ballots]) -> list[Floats]:
    """The chance of a boundary on each gap of each dialogue."""
    names = dict.fromkeys(name for each in study for name in each.volunteers)
    columns = {name: column for column, name in enumerate(names)}
    numbers = np.cumsum([each.seen.shape[1] for each in study]) // BLOCK_GAPS
    groups = groupby(range(len(study)), numbers.item)
    blocks = [Block([study[place] for place in places], columns) for _, places in groups]
    clicks = sum(block.clicked.sum(axis=0) for block in blocks)
    views = clicks + sum(block.passed.sum(axis=0) for block in blocks)

    skills = starting_skills(len(columns))
    rate = float(np.median((clicks + 0.5) / (views + 1)))
    adjacency = 0.7
    for _ in range(ROUNDS):
        logs = np.log(skills.clicks), np.log1p(-skills.clicks)
        clicked, passed, totals = np.zeros_like(logs[0]), np.zeros_like(logs[0]), np.zeros(len(ON))
        chances = []
        for block in blocks:
            states, situations = block.infer(logs, _transitions(rate, adjacency))
            clicked += block.clicked.T @ situations
            passed += block.passed.T @ situations
            totals += block.seen @ states
            chances.append(states @ ON)
        skills = learn_skills(clicked, passed, skills.mix)
        # Boundaries are as frequent as attentive volunteers' clicks. Left to maximum likelihood, the
        # rate on a crowd that disagrees sinks until only the surest boundaries remain.
        rate = (skills.attention @ clicks + 0.5) / (skills.attention @ views + 1)
        adjacency = min(1, (totals @ (ON * AFTER) / rate + 1) / (totals @ ON + 2))
    return [own for block, found in zip(blocks, chances, strict=True) for own in block.by_dialogue(found)]


def _transitions(rate: float, adjacency: float) -> tuple[float, float]:
    """The chance of a boundary after a plain gap and after a boundary, such that they come at `rate`.

    `adjacency` is how often boundaries were neighbours, against chance. A vote split over two gaps looks
    like two boundaries, so it is squared: it dies away unless the same people keep clicking both.
    """
    repeats = rate * max(adjacency**2, 0.012)
    return min(0.9, rate * (1 - repeats) / (1 - rate)), repeats


def _table(flags: Sequence[Boundaries], people: Sequence[NDArray[np.int32]], volunteers: int) -> Any:
    """The dialogues' flags as one sparse matrix, with a row for each gap and a column for each volunteer."""
    from scipy import sparse

    who = np.concatenate([own[np.nonzero(each.T)[1]] for own, each in zip(people, flags, strict=True)])
    ends = np.concatenate([[0], *(each.sum(axis=0) for each in flags)]).cumsum(dtype=np.int32)
    return sparse.csr_array((np.ones(len(who), dtype=np.bool_), who, ends), shape=(len(ends) - 1, volunteers))


def _bar(chances: Sequence[Floats]) -> float:
    """A threshold does best at half the F-score that can be expected. The fit is too sure on a crowd that
    disagrees, and the power allows for that."""
    surety = sum(np.nansum(each**2) for each in chances) / (sum(np.nansum(each) for each in chances) + 1e-9)
    return round(float(surety**1.25) / 2, DIGITS)


def _decide(chances: Floats, votes: Ballots, bar: float) -> Boundaries:
    """Gaps that are more likely boundaries than not, the best gap of a split vote, and unanimous ones."""
    line = np.pad(np.nan_to_num(chances), 1)
    before, here, after = line[:-2], line[1:-1], line[2:]
    # A miss by one gap earns half the credit. The chain's own rhythm never makes a boundary by itself.
    summit = (here > before) & (here >= after) & (here + (before + after) / 2 > bar)
    clicks = votes.votes
    return _without_rivals(((here > 0.5) | summit | (clicks == votes.viewers)) & (clicks > 0), votes)


def _without_rivals(boundaries: Boundaries, votes: Ballots) -> Boundaries:
    """Neighbours that few clicked together are two views of one boundary. The one with more votes stays."""
    gaps = np.flatnonzero(boundaries[:-1] & boundaries[1:])
    first = votes.marked[:, gaps] & votes.seen[:, gaps + 1]
    second = votes.marked[:, gaps + 1] & votes.seen[:, gaps]
    for_first, for_second = first.sum(axis=0), second.sum(axis=0)
    rivals = 2 * (first & second).sum(axis=0) < np.minimum(for_first, for_second)
    boundaries[(gaps + (for_first >= for_second))[rivals]] = False
    return boundaries
