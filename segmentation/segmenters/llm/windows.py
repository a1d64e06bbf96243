"""Long dialogues go to a model in overlapping windows, whose answers are joined where they agree."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")

CLEARANCE = 3
"""Two windows that place the same boundary differently seldom differ by more gaps than this."""


def plan_windows(sizes: Sequence[int], utterances: int, characters: int) -> list[range]:
    """Windows within both limits, each sharing its last quarter with the next.

    Whatever their size, a window holds two utterances and shares one, so that every gap is in some window.
    """
    windows = []
    start = 0
    while True:
        stop = min(start + 2, len(sizes))
        used = sum(sizes[start:stop])
        while stop < len(sizes) and stop - start < utterances and used + sizes[stop] <= characters:
            used += sizes[stop]
            stop += 1
        windows.append(range(start, stop))
        if stop == len(sizes):
            return windows
        start = stop - max(1, (stop - start) // 4)
        # Before a very long utterance, the overlap gives way, or the next window would add nothing.
        while start < stop - 1 and sum(sizes[start : stop + 1]) > characters:
            start += 1


def stitch(windows: Sequence[range], answers: Sequence[Sequence[T]]) -> list[T]:
    """Join answers that hold a value for each gap, or each utterance, from their window's start.

    A fixed seam would double or lose a boundary that two windows put on opposite sides of it. So the seam
    goes where they agree, as near to the middle of the overlap as that allows.
    """
    joined: list[T] = []
    for window, answer in zip(windows, answers, strict=True):
        seam = _seam(joined[window.start :], answer)
        joined[window.start + seam :] = answer[seam:]
    return joined


def _seam(earlier: Sequence[T], later: Sequence[T]) -> int:
    """How many of the shared places to take from the earlier window."""
    shared = min(len(earlier), len(later))
    disputed = [at for at in range(shared) if earlier[at] != later[at]]

    def merit(seam: int) -> tuple[float, float]:
        clearance = min([CLEARANCE, *(abs(at + 0.5 - seam) for at in disputed)])
        return clearance, -abs(seam - shared / 2)

    # Near its edge a window lacks context, so the seam stays in the middle half.
    return max(range(shared // 4, shared - shared // 4 + 1), key=merit)
