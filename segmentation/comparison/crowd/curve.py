"""The crowd-size curve: how the consensus settles as responses are added."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median_low

import numpy as np

from metrics.arrays import Counts, Floats
from metrics.windows import window_diffs
from segmentation.aggregators.base import CountingRule
from segmentation.comparison.inputs import Item
from segmentation.comparison.measures import Json, mean

SIZES = (*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200, 300, 500)
DRAWN_GAPS = 200_000
"""As with chance levels, a larger study needs fewer draws of each dialogue for the same precision."""
CELLS = 2**19
"""Drawn crowds are scored this many gaps at a time, which bounds their memory."""


def count_draws(utterances: int) -> int:
    return min(100, max(3, DRAWN_GAPS // max(utterances, 1)))


def crowd_size_curve(items: list[Item], rule: CountingRule, reference: str | None) -> Json:
    """WindowDiff of crowds of each size, drawn at random from the people who saw each gap.

    They are scored against `reference`, if there is one; against the whole crowd, which they reach by
    construction; and against a second crowd of their size that shares no judgement with them. Every point
    is on the same dialogues: the half or more that have the most viewers.
    """
    largest = median_low([item.fewest_viewers for item in items]) if items else 0
    items = [item for item in items if item.fewest_viewers >= largest]
    sizes = np.array([*(size for size in SIZES if size < largest), largest])
    if largest < 2:
        return {"dialogues": 0, "points": []}
    draws = count_draws(sum(len(item.dialogue) for item in items))

    series: defaultdict[str, list[Floats]] = defaultdict(list)
    for item in items:
        counts = np.concatenate((sizes, 2 * sizes[2 * sizes <= largest]))
        viewers, doubled = counts[:, None], len(counts) - len(sizes)
        whole = rule(item.ballots.votes, item.ballots.viewers)
        scores: defaultdict[str, list[Floats]] = defaultdict(list)
        for votes in _running_votes(item, draws, counts):
            crowds = rule(votes[:, : len(sizes)], viewers[: len(sizes)])
            seconds = rule(votes[:, len(sizes) :] - votes[:, :doubled], viewers[:doubled])
            scores["whole_crowd"].append(window_diffs(whole, crowds))
            scores["second_crowd"].append(window_diffs(seconds, crowds[:, :doubled]))
            if reference:
                scores["reference"].append(window_diffs(item.cuts[reference], crowds))
        for key, batches in scores.items():
            series[key].append(np.vstack(batches).mean(axis=0))
    points = [
        {"size": size}
        | {
            key: mean(float(row[place]) for row in series[key] if place < len(row))
            for key in ("reference", "whole_crowd", "second_crowd")
        }
        for place, size in enumerate(sizes.tolist())
    ]
    return {"dialogues": len(items), "points": points}


def _running_votes(item: Item, draws: int, sizes: Counts) -> Iterator[Counts]:
    """Votes by draw, size and gap, from each gap's first viewers once the volunteers are shuffled.

    They come a batch of draws at a time.
    """
    cast = item.ballots
    generator = np.random.default_rng(item.seed)
    by_name = np.argsort(cast.volunteers)
    starts = np.cumsum(cast.viewers) - cast.viewers
    step = 1 + CELLS // (len(sizes) * len(item.dialogue))
    for first in range(0, draws, step):
        votes = []
        for _ in range(min(step, draws - first)):
            order = generator.permutation(by_name)
            # All judgements on the first gap, then all on the second, and so on.
            running = np.concatenate(([0], cast.marked[order].T[cast.seen[order].T].cumsum()))
            votes.append(running[starts + sizes[:, None]] - running[starts])
        yield np.array(votes)
