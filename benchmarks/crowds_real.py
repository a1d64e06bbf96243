"""The aggregators on people's segmentations, scored against coders who were left out."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from benchmarks.crowds_methods import FIRST_SEED, METHODS, cell, cut, pooled_kappa, to_votes
from benchmarks.measure import CORPORA, print_table
from metrics import boundary_similarity
from metrics.boundaries import Boundaries, from_lengths
from segmentation.aggregators import AGGREGATORS

Item = dict[str, Boundaries]
DRAWS = 40
STORY_RUNS = [*((name, 5) for name in METHODS), *((name, 10) for name in AGGREGATORS)]


def read(name: str) -> list[Item]:
    items = json.loads((CORPORA / f"{name}.json").read_text())["items"].values()
    return [{coder: from_lengths(lengths) for coder, lengths in item.items()} for item in items]


def panel(items: Sequence[Item], coders: Sequence[str]) -> list[Any]:
    return [to_votes({coder: item[coder] for coder in coders}) for item in items]


def agreement(references: Sequence[Boundaries], found: Sequence[Boundaries]) -> tuple[Any, Any]:
    """Kappa and boundary similarity."""
    return pooled_kappa(references, found), np.mean(list(map(boundary_similarity, references, found)))


def against_each(items: Sequence[Item], coders: Sequence[str], found: Sequence[Boundaries]) -> Any:
    return np.mean([agreement([item[coder] for item in items], found) for coder in coders], axis=0)


def stories() -> None:
    """Each draw takes ten coders, of whom a method gets five or all, and leaves the others out."""
    views = ("all three stories", "third story", "against their peaks")
    for name in ("stories-read", "stories-heard"):
        items, random = read(name), np.random.default_rng(FIRST_SEED)
        scores: defaultdict[tuple[str, int], list[Any]] = defaultdict(list)
        for _ in range(DRAWS):
            coders = random.permutation(list(items[0])).tolist()
            others = coders[10:]
            their_peaks = cut("peak", panel(items, others))
            for method, size in STORY_RUNS:
                found = cut(method, panel(items, coders[:size]))
                whole, third = against_each(items, others, found), against_each(items[2:], others, found[2:])
                scores[method, size].append((whole, third, agreement(their_peaks, found)))
        rows = [(*run, *map(cell, zip(*trials, strict=True))) for run, trials in scores.items()]
        print_table(f"{name}: kappa / boundary similarity", ("method", "responses", *views), rows)


def small_panels() -> None:
    """Each coder in turn is the reference for the others. Moonstone's two groups share no chapter."""
    groups: defaultdict[tuple[str, ...], list[Item]] = defaultdict(list)
    for name in ("moonstone", "stargazer"):
        for item in read(name):
            groups[name, *item].append(item)

    def left_out(method: str, coders: Sequence[str], items: list[Item]) -> str:
        panels = {coder: panel(items, [other for other in coders if other != coder]) for coder in coders}
        return cell([against_each(items, [coder], cut(method, rest)) for coder, rest in panels.items()])

    header = ("method", *(f"{name}, {len(coders) - 1} responses" for name, *coders in groups))
    rows = [(method, *(left_out(method, key[1:], groups[key]) for key in groups)) for method in METHODS]
    print_table("Small panels: kappa / boundary similarity", header, rows)
