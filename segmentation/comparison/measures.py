"""The measures that a comparison reports, and how each is computed for a whole study.

A dialogue's tallies are the numbers that it adds to a measure, such as the boundaries found and expected.
A measure's formula turns the sums of those tallies into its value: see `metrics.uncertainty`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from metrics.agreement import kappa_fraction
from metrics.arrays import Floats, columns
from metrics.uncertainty import Formula, estimate, interval, ratio, resample
from segmentation.comparison.results import ComparisonResult, Estimate

HIGHER, LOWER = 1, -1


@dataclass(frozen=True)
class Measure:
    title: str
    better: int = 0
    """`HIGHER` or `LOWER`, or 0 for a measure that only describes, such as the number of segments."""
    formula: Formula = ratio

    @property
    def heading(self) -> str:
        return self.title + {HIGHER: " ↑", LOWER: " ↓", 0: ""}[self.better]


AGAINST_REFERENCE = {
    "window_diff": Measure("WindowDiff", LOWER),
    "pk": Measure("Pk", LOWER),
    "kappa": Measure("Kappa", HIGHER, kappa_fraction),
    "boundary_similarity": Measure("Boundary similarity", HIGHER),
}
RETRIEVAL = {
    "precision": Measure("Precision", HIGHER),
    "recall": Measure("Recall", HIGHER),
    "f1": Measure("F1", HIGHER),
    "precision_within_one": Measure("Precision ±1", HIGHER),
    "recall_within_one": Measure("Recall ±1", HIGHER),
    "f1_within_one": Measure("F1 ±1", HIGHER),
}
GOLD_FREE = {
    "entropy": Measure("Entropy", LOWER),
    "purity": Measure("Purity", HIGHER),
    "adjacent_js": Measure("Adjacent JS", HIGHER),
    "bcr": Measure("BCR", HIGHER),
    "human_ai_js": Measure("Human–AI JS", LOWER),
}
SCORES = AGAINST_REFERENCE | RETRIEVAL | GOLD_FREE
DESCRIPTIONS = {
    "segments": Measure("Segments"),
    "segments_with_reference": Measure("Segments"),
    "segments_with_labels": Measure("Segments"),
    "k": Measure("k"),
}
MEASURES = SCORES | DESCRIPTIONS


def named_measures(result: ComparisonResult, measures: dict[str, Measure]) -> dict[str, Measure]:
    """The measures, with `human_ai_js` titled after the two label sets that this comparison paired."""
    first, second = result.labels, result.second_labels
    if not first or not second:
        return {key: each for key, each in measures.items() if key != "human_ai_js"}
    if (first.lower(), second.lower()) == ("human", "ai"):
        return measures
    title = f"JS of {first} and {second}"
    return {
        key: replace(each, title=title) if key == "human_ai_js" else each for key, each in measures.items()
    }


def summarise(formula: Formula, tallies: Floats) -> Estimate:
    """A value for the whole study, with its interval, from a row of tallies for each dialogue."""
    if not len(tallies):
        return Estimate(None, None, 0)
    bounds = interval(formula, resample(tallies), len(tallies))
    return Estimate(estimate(formula, tallies), bounds, len(tallies))


def mean(values: Iterable[float | None]) -> Estimate:
    """The mean of one value for each dialogue, leaving out those that are `None`."""
    return summarise(ratio, columns(np.array([value for value in values if value is not None]), 1))
