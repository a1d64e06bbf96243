"""The hidden Markov chain of true boundaries, over all of a study's dialogues at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

BEFORE, ON, AFTER = np.array([[state >> bit & 1 for state in range(8)] for bit in (2, 1, 0)])
"""For each of a gap's eight states: is there a boundary on the gap before, on it, and on the gap after?"""
FOLLOWS = (ON[:, None] == BEFORE) & (AFTER[:, None] == ON)


class Chain:
    """Gaps are numbered in order through all dialogues. One step handles the next gap of each dialogue."""

    def __init__(self, lengths: Sequence[int]) -> None:
        sizes = np.array(lengths)
        # Longest first, so that the dialogues which still have gaps at any step are the first rows.
        order = np.argsort(-sizes, kind="stable")
        starts = (sizes.cumsum() - sizes)[order]
        running = np.searchsorted(-sizes[order], -np.arange(sizes.max()))
        self.order = np.concatenate([starts[:count] + step for step, count in enumerate(running)])
        self.steps = [
            slice(stop - count, stop) for stop, count in zip(running.cumsum(), running, strict=True)
        ]

    def posterior(self, likelihood: Floats, opens: float, repeats: float) -> Floats:
        """The chance of each state of each gap, by forward-backward.

        A boundary follows a plain gap with chance `opens`, and another boundary with chance `repeats`.
        """
        chance = np.array([[1 - opens, opens], [1 - repeats, repeats]])
        moves = FOLLOWS * chance[ON, AFTER]
        evidence: Floats = likelihood[self.order]
        states = np.empty_like(evidence)
        total = np.ones((8, 1))

        ahead = np.tile((1 - BEFORE) * chance[0, ON] * chance[ON, AFTER], (self.steps[0].stop, 1))
        for step in self.steps:
            here = ahead[: step.stop - step.start] * evidence[step]
            here /= here @ total
            states[step] = here
            ahead = here @ moves
        behind = np.ones((0, 8))
        for step in reversed(self.steps):
            going_on = slice(step.start, step.start + len(behind))
            states[going_on] *= behind
            evidence[going_on] *= behind
            behind = evidence[step] @ moves.T
            behind /= behind @ total

        evidence[self.order] = states / (states @ total)
        return evidence
