"""Volunteers one by one beside the group that they make: Midgley 2009, Table 2 and Figures 3 and 6."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

from metrics.boundaries import Boundaries
from metrics.windows import window_diff, window_diffs
from segmentation.comparison import circular
from segmentation.comparison.crowd.responses import Stack
from segmentation.comparison.inputs import Item, Material
from segmentation.comparison.measures import Json, mean
from segmentation.records import CROWD
from segmentation.segmenters import SEGMENTERS
from segmentation.segmenters.base import Context, Fit

BINS = 20
BASELINES = ("no-boundaries", "random", "last-in-turn", "trigger")
READING_BASELINES = BASELINES[2:]


def beside_group(study: list[tuple[Item, list[Stack]]], reference: str) -> Json:
    """`study` holds the dialogues on which the crowd may be scored against `reference`."""
    rows, spread = [], []
    for item, stacks in study:
        scores = _score_responses(item, stacks, reference)
        spread += [own for each in scores.values() for own, _ in each]
        if scores:
            rows.append(_row(item, scores, with_group=reference != CROWD))
    # The nudge keeps a score such as 0.15, which has no exact float, out of the bin below.
    bins = np.minimum(np.array(spread) * BINS + 1e-9, BINS - 1).astype(np.intp)
    return {
        "dialogues": rows,
        "overall": {
            key: mean(row[key] for row in rows) for key in ("mean", "best", "worst", "group", "beat_group")
        },
        "spread": np.bincount(bins, minlength=BINS).tolist(),
    }


def _score_responses(item: Item, stacks: list[Stack], reference: str) -> dict[str, list[tuple[float, float]]]:
    """By volunteer, each response's WindowDiff and the group's on the same range, with the same k."""
    scores = defaultdict(list)
    for stack in stacks:
        truth = item.cuts[reference][stack.gaps]
        group = float(window_diffs(truth, item.cuts[CROWD][stack.gaps]))
        own = window_diffs(stack.others if reference == CROWD else truth, stack.marks)
        scored = stack.counted & (stack.other_viewers > 0 if reference == CROWD else True)
        for row in np.flatnonzero(scored):
            scores[stack.responses[row].volunteer].append((float(own[row]), group))
    return scores


def _row(item: Item, scores: dict[str, list[tuple[float, float]]], *, with_group: bool) -> Json:
    own, group = ([fmean(pair[side] for pair in each) for each in scores.values()] for side in (0, 1))
    beat = sum(one < theirs - 1e-12 for one, theirs in zip(own, group, strict=True))
    return {
        "id": item.dialogue.id,
        "volunteers": len(own),
        "fewest_viewers": item.fewest_viewers,
        "mean": fmean(own),
        "best": min(own),
        "worst": max(own),
        "group": fmean(group) if with_group else None,
        "beat_group": beat if with_group else None,
    }


def beside_baselines(material: Material, items: list[Item]) -> list[Json]:
    """WindowDiff on `items` of the crowd, the four baselines, and whatever else covers them all fairly.

    A baseline that the study has not run takes moments, so it is run here.
    """
    if not items:
        return []
    reference = material.reference
    cuts = {
        name: [item.cuts[name] for item in items]
        for name in material.names
        if name != reference
        and all(
            name in item.cuts and not circular.between(material.corpus, item.dialogue, name, reference)
            for item in items
        )
    }
    has_text = all(any(item.dialogue.texts) for item in items)
    for name in BASELINES:
        if name not in cuts and name != reference and (has_text or name not in READING_BASELINES):
            cuts[name] = _run_baseline(name, items, reference)
    return [
        {"name": name, "baseline": name in BASELINES}
        | mean(window_diff(item.cuts[reference], cut) for item, cut in zip(items, each, strict=True))
        for name, each in cuts.items()
    ]


def _run_baseline(name: str, items: list[Item], reference: str) -> list[Boundaries]:
    method = SEGMENTERS[name]
    parameters = method.parameters_class.model_validate({"like": reference} if name == "random" else {})
    segmenter = method(parameters, Context("exchange", {}, Path()))
    return [
        segmenter.cut(replace(item.dialogue, id=item.public_id, segmentations=item.cuts), Fit()).boundaries
        for item in items
    ]
