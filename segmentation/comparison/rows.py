"""From each dialogue's tallies to the study's scores: intervals, chance levels, ranks and the paired test."""

from collections import defaultdict

import numpy as np

from metrics.arrays import Counts, Floats
from metrics.uncertainty import Formula, difference, estimate, interval, paired_p, resample
from segmentation.comparison.measures import (
    DESCRIPTIONS,
    GOLD_FREE,
    HIGHER,
    MEASURES,
    SCORES,
    Measure,
    summarise,
)
from segmentation.comparison.results import Estimate, PairedScore, PairedTest, Scores, Withheld
from segmentation.comparison.scoring import Tallies


def keep_common(tallied: list[Tallies]) -> None:
    """Cut each measure down to the dialogues that all segmentations with that measure have in common."""
    for key in MEASURES:
        covers = [set(each.by_measure[key]) for each in tallied if each.by_measure[key]]
        common = set.intersection(*covers) if covers else set()
        for each in tallied:
            each.by_measure[key] = {name: row for name, row in each.by_measure[key].items() if name in common}


def make_row(tallies: Tallies) -> Scores:
    """One segmentation's scores. Its ranks are left empty, for `rank` to fill in."""
    own, chance, distance = {}, {}, {}
    for key, measure in SCORES.items():
        own[key], chance[key], distance[key] = _score_and_chance(measure, tallies.stack(key))
    for key, measure in DESCRIPTIONS.items():
        own[key] = summarise(measure.formula, tallies.stack(key))
    return Scores(
        name=tallies.name,
        dialogues=own["segments"].dialogues,
        covered={key: each.dialogues for key, each in own.items()},
        intervals={key: each.interval for key, each in own.items()},
        chance={key: each.value for key, each in chance.items()},
        chance_intervals={key: each.interval for key, each in chance.items()},
        distance={key: each.value for key, each in distance.items()},
        distance_intervals={key: each.interval for key, each in distance.items()},
        ranks=dict.fromkeys(SCORES),
        withheld=[Withheld(against, reason, count) for (against, reason), count in tallies.withheld.items()],
        **{key: each.value for key, each in own.items()},
    )


def _score_and_chance(measure: Measure, table: Floats) -> list[Estimate]:
    """The score, its chance level and the distance between them, all from the same bootstrap samples."""
    if not len(table):
        return [summarise(measure.formula, table)] * 3
    own, chance = np.split(np.arange(table.shape[1]), 2)
    resampled = resample(table)
    parts: list[tuple[Formula, Counts]] = [
        (measure.formula, own),
        (measure.formula, chance),
        (difference(measure.formula), _better_first(measure, table)),
    ]
    return [
        Estimate(
            estimate(formula, table[:, part]), interval(formula, resampled[part], len(table)), len(table)
        )
        for formula, part in parts
    ]


def _better_first(measure: Measure, table: Floats) -> Counts:
    """The order of the table's columns in which a `difference` above 0 means better than chance."""
    own, chance = np.split(np.arange(table.shape[1]), 2)
    return np.concatenate((own, chance) if measure.better == HIGHER else (chance, own))


def rank(rows: list[Scores], tallied: list[Tallies], reference: str) -> bool:
    """Fill in the rows' ranks, and return whether every row that has a score could be ranked.

    Scores from different dialogues cannot be compared, so for each measure only the largest group of rows
    that cover exactly the same dialogues is ranked.
    """
    complete = True
    for key, measure in SCORES.items():
        groups: defaultdict[frozenset[str], list[tuple[float, Scores]]] = defaultdict(list)
        for row, tallies in zip(rows, tallied, strict=True):
            # Shorter segments always look better on a gold-free score, so the distance from chance is ranked.
            value, sign = (
                (row.distance[key], HIGHER) if key in GOLD_FREE else (row.value(key), measure.better)
            )
            if value is not None and (key in GOLD_FREE or row.name != reference):
                groups[frozenset(tallies.by_measure[key])].append((round(sign * value, 12), row))
        complete &= len(groups) < 2
        largest = max(groups, key=lambda cover: (len(groups[cover]), len(cover)), default=frozenset())
        if len(group := groups[largest]) > 1:
            for merit, row in group:
                row.ranks[key] = 1 + sum(other > merit for other, _ in group)
    return complete


def paired_test(first: Tallies, second: Tallies) -> PairedTest:
    return PairedTest(first.name, second.name, {key: _paired_score(first, second, key) for key in SCORES})


def _paired_score(first: Tallies, second: Tallies, key: str) -> PairedScore | None:
    """Tested on the dialogues that both cover. A gold-free score is tested by its distance from chance."""
    both = [name for name in first.by_measure[key] if name in second.by_measure[key]]
    if not both:
        return None
    left, right, formula = first.stack(key, both), second.stack(key, both), SCORES[key].formula
    if key in GOLD_FREE:
        part, formula = _better_first(SCORES[key], left), difference(formula)
    else:
        part = np.arange(left.shape[1] // 2)
    left, right = left.take(part, axis=1), right.take(part, axis=1)
    apart = summarise(difference(formula), np.hstack([left, right]))
    return PairedScore(
        first=estimate(formula, left),
        second=estimate(formula, right),
        difference=apart.value,
        interval=apart.interval,
        p=paired_p(formula, left, right),
        dialogues=len(both),
    )
