"""Each segmentation's tallies on each dialogue, beside those of its shuffles."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from metrics.agreement import confusion
from metrics.arrays import Counts, Floats, columns
from metrics.boundaries import Boundaries
from metrics.chance import from_edges, with_shuffles
from metrics.goldfree import Labelled, by_formulas, by_released_code
from metrics.matching import boundary_similarities, hits_within_one
from metrics.windows import pks, window_diffs, window_size
from segmentation.comparison import circular
from segmentation.comparison.inputs import Item, Material
from segmentation.comparison.labels import Reading
from segmentation.records import CROWD

SHUFFLED_UTTERANCES = 1_500_000
"""A chance level is a mean over the whole study, so its precision follows shuffles × utterances."""

CELLS = 2**15
"""Shuffles are scored this many shares of labels at a time, which stays within the processor's cache."""


@dataclass
class Sheet:
    """One segmentation's results, dialogue by dialogue."""

    name: str
    tallies: defaultdict[str, dict[str, Floats]] = field(default_factory=lambda: defaultdict(dict))
    """By measure, then dialogue id. For a score, the tallies of its chance level follow its own."""
    withheld: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How many dialogues were withheld, by which scores and why."""

    def describe(self, measure: str, item: Item, value: int) -> None:
        self.tallies[measure][item.dialogue.id] = np.array([value, 1.0])

    def record(self, item: Item, scores: dict[str, Floats]) -> None:
        """Take each measure's rows of tallies: the segmentation's own, then its shuffles'."""
        for measure, rows in scores.items():
            # Measured from the first row, so that shuffles which all equal it give it back exactly.
            chance = rows[0] + (rows[1:] - rows[0]).sum(axis=0) / max(len(rows) - 1, 1)
            self.tallies[measure][item.dialogue.id] = np.concatenate((rows[0], chance))

    def stack(self, measure: str, dialogues: list[str]) -> Floats:
        return np.array([self.tallies[measure][name] for name in dialogues])


def count_shuffles(utterances: int) -> int:
    return min(500, max(10, SHUFFLED_UTTERANCES // max(utterances, 1)))


def score(material: Material, reading: Reading, names: list[str], items: list[Item]) -> list[Sheet]:
    sheets = [Sheet(name) for name in names]
    shuffles = count_shuffles(material.utterances)
    for item in items:
        labels = reading.encode(item)
        for sheet in sheets:
            if sheet.name in item.cuts:
                edges = with_shuffles(item.cuts[sheet.name], shuffles, item.seed)
                sheet.describe("segments", item, edges.shape[1] - 1)
                _against_reference(material, item, sheet, edges)
                _gold_free(material, reading, item, sheet, edges, *labels)
    return sheets


def _against_reference(material: Material, item: Item, sheet: Sheet, edges: Counts) -> None:
    reference = item.cuts.get(material.reference)
    if reference is None:
        return
    if reason := circular.between(material.corpus, item.dialogue, sheet.name, material.reference):
        sheet.withheld["reference", reason] += 1
        return
    sheet.describe("segments_with_reference", item, edges.shape[1] - 1)
    if len(reference):
        sheet.describe("k", item, window_size(reference))
    sheet.record(item, _reference_tallies(reference, from_edges(edges)))


def _reference_tallies(reference: Boundaries, hypotheses: Boundaries) -> dict[str, Floats]:
    shared, expected, found, gaps = confusion(reference, hypotheses)
    tallies = {
        "kappa": columns(shared, expected, found, gaps),
        "boundary_similarity": columns(boundary_similarities(reference, hypotheses), 1),
    }
    for suffix, hits in (("", shared), ("_within_one", hits_within_one(reference, hypotheses))):
        tallies[f"precision{suffix}"] = columns(hits, found)
        tallies[f"recall{suffix}"] = columns(hits, expected)
        tallies[f"f1{suffix}"] = columns(2 * hits, expected + found)
    if gaps:
        tallies["window_diff"] = columns(window_diffs(reference, hypotheses), 1)
        tallies["pk"] = columns(pks(reference, hypotheses), 1)
    return tallies


def _gold_free(
    material: Material,
    reading: Reading,
    item: Item,
    sheet: Sheet,
    edges: Counts,
    first: Labelled | None,
    second: Labelled | None,
) -> None:
    if first is None:
        return
    if reason := circular.with_crowd_labels(material.corpus, item.dialogue, sheet.name):
        if reading.first and reading.first.name == CROWD:
            sheet.withheld["labels", reason] += 1
            return
        if second and reading.second and reading.second.name == CROWD:
            sheet.withheld["second_labels", reason] += 1
            second = None
    step = max(1, CELLS // first.cells(edges.shape[1] - 1))
    parts = [
        by_released_code(part, first, second)
        if reading.released
        else by_formulas(part, first, second, reading.classes)
        for part in (edges[start : start + step] for start in range(0, len(edges), step))
    ]
    sheet.describe("segments_with_labels", item, edges.shape[1] - 1)
    for key in parts[0]:
        values = np.concatenate([each[key] for each in parts])
        # Unrated utterances can leave a score undefined for some orders of the segments and not others.
        if not np.isnan(values[0]):
            sheet.record(item, {key: columns(values[~np.isnan(values)], 1)})
