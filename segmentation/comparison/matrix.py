"""How far each segmentation agrees with each other one, by boundary similarity and kappa, both symmetric."""

from itertools import combinations

import numpy as np

from metrics.agreement import confusion, kappa_fraction
from metrics.arrays import Floats, columns
from metrics.matching import boundary_similarities
from metrics.uncertainty import ratio
from segmentation.comparison import circular
from segmentation.comparison.inputs import PreparedDialogue, PreparedStudy
from segmentation.comparison.measures import summarise
from segmentation.comparison.results import PairAgreement


def agreement_matrix(
    study: PreparedStudy, names: list[str], dialogues: list[PreparedDialogue]
) -> list[PairAgreement]:
    """One entry a pair, on the dialogues that both cover and on which the pair is not circular."""
    tallies: dict[tuple[str, str], list[Floats]] = {pair: [] for pair in combinations(names, 2)}
    reasons = {}
    for dialogue in dialogues:
        pairs = []
        for pair in combinations([name for name in names if name in dialogue.segmentations], 2):
            if reason := circular.between(study.corpus, dialogue.record, *pair):
                reasons[pair] = reason
            else:
                pairs.append(pair)
        if pairs:
            left, right = (
                np.array([dialogue.segmentations[name] for name in side]) for side in zip(*pairs, strict=True)
            )
            rows = columns(boundary_similarities(left, right), 1, *confusion(left, right))
            for pair, row in zip(pairs, rows, strict=True):
                tallies[pair].append(row)

    tables = {pair: np.array(rows).reshape(-1, 6) for pair, rows in tallies.items()}
    return [
        PairAgreement(
            first,
            second,
            boundary_similarity=summarise(ratio, table[:, :2]),
            kappa=summarise(kappa_fraction, table[:, 2:]),
            withheld=reasons.get((first, second)),
        )
        for (first, second), table in tables.items()
    ]
