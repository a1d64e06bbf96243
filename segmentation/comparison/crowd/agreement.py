"""Agreement among volunteers, with no reference."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from metrics.agreement import alpha_fraction, coincidences
from metrics.arrays import Counts
from metrics.matching import boundary_similarities
from segmentation.aggregators.base import counted
from segmentation.comparison.crowd.responses import Stack
from segmentation.comparison.inputs import Item
from segmentation.comparison.measures import Json, mean, summarise
from segmentation.records import CROWD

PAIRS_A_RESPONSE = 50
"""That is every pair of up to 101 responses a passage. Past it, a sample keeps the time linear."""
BLOCK_GAPS = 2**17
"""Pairs are scored about this many gaps at a time, which bounds their memory."""


def agreement(study: list[tuple[Item, list[Stack]]]) -> Json:
    tallies = np.array([coincidences(item.ballots.votes, item.ballots.viewers) for item, _ in study])
    pairwise = [_mean_pairwise(item) for item, stacks in study if stacks]
    return {
        "alpha": summarise(alpha_fraction, np.array([row for row in tallies if row[-1]])),
        "pairwise_similarity": mean(value for value, _ in pairwise),
        "pairs_sampled": any(sampled for _, sampled in pairwise),
        "similarity_to_others": mean(_to_others(stacks) for item, stacks in study if CROWD in item.cuts),
    }


def _to_others(stacks: list[Stack]) -> float | None:
    scores = [
        score
        for stack in stacks
        for score in boundary_similarities(stack.others, stack.marks)[
            stack.counted & (stack.other_viewers > 0)
        ]
    ]
    return float(np.mean(scores)) if scores else None


def _mean_pairwise(item: Item) -> tuple[float | None, bool]:
    """The mean over pairs of responses by different people, each pair on the gaps that both cover."""
    responses = sorted(
        (each for each in counted(item.dialogue) if len(each.boundaries)),
        key=lambda each: (each.start, each.stop, each.volunteer),
    )
    starts, ends = np.array([(each.start, each.stop - 1) for each in responses], np.intp).reshape(-1, 2).T
    left, right, sampled = _overlapping(starts, ends, item.seed)
    authors = np.unique([each.volunteer for each in responses], return_inverse=True)[1]
    apart = authors[left] != authors[right]
    left, right = left[apart], right[apart]
    if not len(left):
        return None, False

    # All marks lie end to end, so that any stretch of any response is a window on one array.
    widths = np.minimum(ends[left], ends[right]) - starts[right]
    line = np.concatenate([*(each.boundaries for each in responses), np.zeros(widths.max(), np.bool_)])
    origins = np.cumsum(ends - starts) - ends
    total = 0.0
    blocks = min(len(widths), 1 + len(widths) * widths.max() // BLOCK_GAPS)
    for block in np.array_split(np.argsort(widths, kind="stable"), blocks):
        windows = sliding_window_view(line, widths[block[-1]])
        inside = np.arange(windows.shape[1]) < widths[block, None]
        sides = (windows[origins[side[block]] + starts[right[block]]] & inside for side in (left, right))
        total += float(boundary_similarities(*sides).sum())
    return total / len(widths), sampled


def _overlapping(starts: Counts, ends: Counts, seed: int) -> tuple[Counts, Counts, bool]:
    """The pairs of ranges that share a gap, given in order of their start, and whether they are a sample."""
    later = np.searchsorted(starts, ends) - np.arange(len(starts)) - 1
    count, most = int(later.sum()), PAIRS_A_RESPONSE * len(starts)
    numbers = np.arange(count) if count <= most else np.random.default_rng(seed).integers(count, size=most)
    left = np.searchsorted(later.cumsum(), numbers, side="right")
    return left, left + 1 + numbers - (later.cumsum() - later)[left], count > most
