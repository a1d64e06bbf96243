"""Agreement among volunteers, with no reference."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from metrics.agreement import alpha_fraction, coincidences
from metrics.arrays import Counts
from metrics.matching import boundary_similarities
from segmentation.aggregators.base import counted
from segmentation.comparison.crowd.responses import Stack
from segmentation.comparison.inputs import PreparedDialogue
from segmentation.comparison.measures import mean, summarise
from segmentation.comparison.results import VolunteerAgreement
from segmentation.records import CROWD

PAIRS_A_RESPONSE = 50
"""The most pairs that are scored for each response. Up to 101 responses to a passage, that is every pair.
With more, pairs are sampled, so that the time grows linearly with the responses."""
BLOCK_GAPS = 2**17
"""Pairs are scored about this many gaps at a time, which bounds their memory."""


def agreement(stacked: list[tuple[PreparedDialogue, list[Stack]]]) -> VolunteerAgreement:
    tallies = np.array(
        [coincidences(dialogue.votes.votes, dialogue.votes.viewers) for dialogue, _ in stacked]
    )
    pairwise = [_mean_pairwise(dialogue) for dialogue, stacks in stacked if stacks]
    return VolunteerAgreement(
        alpha=summarise(alpha_fraction, np.array([row for row in tallies if row[-1]])),
        pairwise_similarity=mean(value for value, _ in pairwise),
        pairs_sampled=any(sampled for _, sampled in pairwise),
        similarity_to_others=mean(
            _to_others(stacks) for dialogue, stacks in stacked if CROWD in dialogue.segmentations
        ),
    )


def _to_others(stacks: list[Stack]) -> float | None:
    scores = [
        score
        for stack in stacks
        for score in boundary_similarities(stack.others, stack.marks)[
            stack.counted & (stack.other_viewers > 0)
        ]
    ]
    return float(np.mean(scores)) if scores else None


def _mean_pairwise(dialogue: PreparedDialogue) -> tuple[float | None, bool]:
    """The mean boundary similarity of two people's responses, and whether the pairs were sampled.

    Each pair is scored on the gaps that both responses cover.
    """
    responses = sorted(
        (each for each in counted(dialogue.record) if len(each.boundaries)),
        key=lambda each: (each.start, each.stop, each.volunteer),
    )
    starts, ends = np.array([(each.start, each.stop - 1) for each in responses], np.intp).reshape(-1, 2).T
    left, right, sampled = _overlapping(starts, ends, dialogue.seed)
    authors = np.unique([each.volunteer for each in responses], return_inverse=True)[1]
    apart = authors[left] != authors[right]
    left, right = left[apart], right[apart]
    if not len(left):
        return None, False

    # The responses are joined into one array, so that any part of any of them is a sliding window on it.
    widths = np.minimum(ends[left], ends[right]) - starts[right]
    line = np.concatenate([*(each.boundaries for each in responses), np.zeros(widths.max(), np.bool_)])
    origins = np.cumsum(ends - starts) - ends
    total = 0.0
    blocks = min(len(widths), 1 + len(widths) * widths.max() // BLOCK_GAPS)
    for block in np.array_split(np.argsort(widths, kind="stable"), blocks):
        windows = sliding_window_view(line, widths[block[-1]])
        inside = np.arange(windows.shape[1]) < widths[block, None]
        one, other = (windows[origins[side[block]] + starts[right[block]]] & inside for side in (left, right))
        total += float(boundary_similarities(one, other).sum())
    return total / len(widths), sampled


def _overlapping(starts: Counts, ends: Counts, seed: int) -> tuple[Counts, Counts, bool]:
    """The indices of each two ranges that share a gap, and whether these are a sample. `starts` is sorted."""
    later = np.searchsorted(starts, ends) - np.arange(len(starts)) - 1
    count, most = int(later.sum()), PAIRS_A_RESPONSE * len(starts)
    numbers = np.arange(count) if count <= most else np.random.default_rng(seed).integers(count, size=most)
    left = np.searchsorted(later.cumsum(), numbers, side="right")
    return left, left + 1 + numbers - (later.cumsum() - later)[left], count > most
