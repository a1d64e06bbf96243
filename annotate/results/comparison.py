"""Comparing a study's segmentations and analysing its crowd, from one consistent snapshot."""

from typing import Any

from annotate.models import Study
from annotate.runs.status import is_outdated
from annotate.studies.snapshot import consistent, load_corpus
from segmentation.comparison.crowd.analysis import analyse
from segmentation.comparison.inputs import gather
from segmentation.comparison.options import CrowdOptions, Options
from segmentation.comparison.study import compare


def compare_study(study: Study, options: Options) -> dict[str, Any]:
    """What `compare --json` prints."""
    with consistent():
        # Only the crowd analysis reads the text, to run the baselines.
        corpus = load_corpus(study, text=options.crowd_analysis)
        outdated = [run.name for run in study.runs.order_by("pk") if is_outdated(run)]
    result = compare(corpus, options)
    if outdated:
        result["notes"].append(f"Outdated, since what they read has changed: {', '.join(outdated)}.")
    return {"study": study.slug, **result}


def derive_comparison(study: Study, options: dict[str, Any]) -> dict[str, Any]:
    return compare_study(study, Options(**options))


def derive_crowd(study: Study, options: dict[str, Any]) -> dict[str, Any]:
    return analyse(gather(load_corpus(study), CrowdOptions(**options)))
