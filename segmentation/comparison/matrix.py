"""How far each segmentation agrees with each other one, by the two measures that need no reference."""

from itertools import combinations

import numpy as np

from metrics.agreement import confusion, kappa_fraction
from metrics.arrays import Floats, columns
from metrics.matching import boundary_similarities
from metrics.uncertainty import ratio
from segmentation.comparison import circular
from segmentation.comparison.inputs import Item, Material
from segmentation.comparison.measures import Json, summarise


def agreement_matrix(material: Material, names: list[str], items: list[Item]) -> list[Json]:
    """One entry a pair, on the dialogues that both cover and on which the pair is not circular."""
    tallies: dict[tuple[str, str], list[Floats]] = {pair: [] for pair in combinations(names, 2)}
    reasons = {}
    for item in items:
        pairs = []
        for pair in combinations([name for name in names if name in item.cuts], 2):
            if reason := circular.between(material.corpus, item.dialogue, *pair):
                reasons[pair] = reason
            else:
                pairs.append(pair)
        if pairs:
            left, right = (np.array([item.cuts[name] for name in side]) for side in zip(*pairs, strict=True))
            rows = columns(boundary_similarities(left, right), 1, *confusion(left, right))
            for pair, row in zip(pairs, rows, strict=True):
                tallies[pair].append(row)

    entries = []
    for pair, found in tallies.items():
        table = np.array(found).reshape(-1, 6)
        entries.append(
            {
                "first": pair[0],
                "second": pair[1],
                "boundary_similarity": summarise(ratio, table[:, :2]),
                "kappa": summarise(kappa_fraction, table[:, 2:]),
                "withheld": reasons.get(pair),
            }
        )
    return entries
