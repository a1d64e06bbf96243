"""What the parts of the crowd benchmark share: the methods that it compares, and their scores."""

import subprocess
import sys
import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from benchmarks.measure import WORKSPACE
from metrics import kappa, window_diff
from metrics.boundaries import Boundaries
from segmentation.aggregators import AGGREGATORS
from segmentation.aggregators.base import Consensus, StudyRule, Votes

FIRST_SEED = 100
"""The aggregators' constants were tuned on lower seeds, so the benchmark starts here."""

# Installed without their dependencies. The methods used here do not need transformers, and crowd-kit must
# run on the same NumPy as Turnmark.
CROWD_KIT = ("crowd-kit==1.4.2", "pandas==2.3.3", "pytz", "tzdata")


def install_crowd_kit() -> None:
    folder = WORKSPACE / "crowd-kit"
    if not (folder / "crowdkit").is_dir():
        pip = (sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
        subprocess.run([*pip, "--no-deps", "--target", folder, *CROWD_KIT], check=True)
    sys.path.append(str(folder))


def crowd_kit(method: str, study: Sequence[Votes], **settings: Any) -> list[Consensus]:
    """Each gap is a task with two labels, and a volunteer is the same worker throughout the study."""
    import pandas as pd
    from crowdkit import aggregation

    edges = np.cumsum([0, *(each.seen.shape[1] for each in study)])
    frames = []
    for each, start in zip(study, edges, strict=False):
        rows, gaps = np.nonzero(each.seen)
        workers, labels = np.array(each.volunteers)[rows], each.marked[rows, gaps].astype(int)
        frames.append(pd.DataFrame({"task": gaps + start, "worker": workers, "label": labels}))
    with warnings.catch_warnings(action="ignore"):
        found = getattr(aggregation, method)(**settings).fit_predict(pd.concat(frames, ignore_index=True))
    return [Consensus(each) for each in np.split(found.sort_index().to_numpy() == 1, edges[1:-1])]


METHODS: dict[str, StudyRule] = {
    **AGGREGATORS,
    "Dawid-Skene": partial(crowd_kit, "DawidSkene"),
    "MACE": partial(crowd_kit, "MACE", n_restarts=2),
}


def cut(method: str, study: Sequence[Votes]) -> list[Boundaries]:
    return [each.boundaries for each in METHODS[method](study)]


def to_votes(marks: Mapping[str, Boundaries]) -> Votes:
    marked = np.array(list(marks.values()))
    return Votes(list(marks), marked, np.ones_like(marked))


def pooled_kappa(references: Sequence[Boundaries], found: Sequence[Boundaries]) -> float | None:
    return kappa(np.concatenate(references), np.concatenate(found))


def against_truth(truths: Sequence[Boundaries], found: Sequence[Boundaries]) -> tuple[Any, Any]:
    """Kappa and WindowDiff."""
    return pooled_kappa(truths, found), np.array(list(map(window_diff, truths, found))).mean()


def cell(scores: Sequence[Any]) -> str:
    """The mean of each kind of score over the trials."""
    return " / ".join(f"{score:.3f}" for score in np.atleast_1d(np.mean(scores, axis=0)))
