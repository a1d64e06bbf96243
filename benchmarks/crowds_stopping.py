"""How many responses stop-when-settled saves, on simulated studies that assign passages as the site does."""

from collections import defaultdict
from typing import Any

import numpy as np

from benchmarks.crowds_methods import FIRST_SEED, METHODS, against_truth, cell, cut, to_votes
from benchmarks.crowds_simulated import draw_truths
from benchmarks.measure import print_table
from metrics.boundaries import Boundaries
from segmentation.aggregators.base import Votes
from segmentation.aggregators.weighted.stopping import settled
from segmentation.simulation import draw_scene, draw_volunteers

REFIT_AFTER = 0.3
"""How many responses each passage gets between one of the worker's fits and the next."""


class Collection:
    """One study. With the same seed, the same volunteers come to the same passages in the same order."""

    def __init__(self, passages: int, seed: int) -> None:
        self.truths = draw_truths(passages, seed)
        self.random = np.random.default_rng([seed, 1])
        self.scenes = [draw_scene(truth, self.random) for truth in self.truths]
        self.crowd = draw_volunteers(np.random.default_rng([seed, 2]))
        self.marks: list[dict[str, Boundaries]] = [{} for _ in self.truths]
        self.counts = np.zeros(passages, dtype=np.int64)

    def collect(self, minimum: int, maximum: int) -> list[Votes]:
        """Serve the open passage with the fewest responses until, after a fit, none is open."""
        retired = np.zeros(len(self.counts), dtype=np.bool_)
        unfitted = 0
        while (wanting := np.flatnonzero((self.counts < maximum) & ~retired)).size or unfitted:
            if unfitted >= round(REFIT_AFTER * len(self.counts)) or not wanting.size:
                if minimum < maximum and self.counts.max() >= minimum:
                    retired = self._settled(maximum) & (self.counts >= minimum)
                unfitted = 0
                continue
            volunteer = next(self.crowd)
            for place in wanting[np.argsort(self.counts[wanting], kind="stable")][: volunteer.stamina]:
                self.marks[place][volunteer.name] = volunteer.mark(self.scenes[place], self.random)
                self.counts[place] += 1
                unfitted += 1
        return list(map(to_votes, self.marks))

    def _settled(self, maximum: int) -> Any:
        study = list(map(to_votes, self.marks))
        fitted = zip(study, METHODS["weighted"](study), self.truths, strict=True)
        return np.array([settled(own, fit, [(0, len(truth) + 1)], maximum)[0] for own, fit, truth in fitted])


def halving(passages: int, studies: int) -> None:
    scores: defaultdict[tuple[str, str], list[Any]] = defaultdict(list)
    for seed in range(FIRST_SEED, FIRST_SEED + studies):
        for minimum, maximum in ((5, 5), (3, 3), (2, 5), (10, 10), (3, 10)):
            run = Collection(passages, seed)
            study = run.collect(minimum, maximum)
            spent = run.counts.mean()
            completed = run.collect(maximum, maximum)
            fixed = minimum == maximum
            plan = str(maximum) if fixed else f"{minimum} to {maximum}"
            for method in ("peak-strict" if fixed else "peak", "weighted"):
                found = cut(method, study)
                final = found if fixed else cut(method, completed)
                changed = (np.concatenate(found) != np.concatenate(final)).mean()
                scores[plan, method].append((spent, *against_truth(run.truths, found), changed))
    header = ("responses", "method", "spent a passage", "kappa", "WindowDiff", "gaps changed by the rest")
    rows = [(*key, *cell(trials).split(" / ")) for key, trials in scores.items()]
    print_table(f"Stopping: {studies} studies of {passages} passages", header, rows)
