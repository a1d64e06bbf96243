"""CSV with a row for each utterance. Indexes count from 0, and an empty cell is unknown."""

from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np

from metrics.boundaries import Boundaries
from segmentation.formats.write.spreadsheet import csv_header, csv_text, label_cells
from segmentation.formats.write.study_view import StudyView, crowd_details
from segmentation.records import CROWD, Dialogue


def write(study: StudyView) -> Iterator[bytes]:
    label_sets, segmentations = study.header.label_sets, study.header.segmentations
    yield csv_header(
        ["dialogue", "utterance", "speaker", "text"]
        + [f"label:{name}" for name in label_sets]
        + [f"boundary:{name}" for name in segmentations]
        + ["votes", "viewers", f"boundary:{CROWD}", "crowd_probability", "crowd_role", f"label:{CROWD}"]
    )
    for dialogue in study.dialogues():
        columns: list[Sequence[object]] = [
            [dialogue.id] * len(dialogue),
            range(len(dialogue)),
            dialogue.speakers,
            dialogue.texts,
            *(label_cells(dialogue.labels.get(name, [])) for name in label_sets),
            *(_openings(dialogue.segmentations.get(name)) for name in segmentations),
            *_crowd_columns(dialogue, study),
        ]
        # An empty list stands for a column that this dialogue lacks, and gives empty cells.
        yield csv_text(zip(*(column or repeat(None) for column in columns), strict=False)).encode()


def _crowd_columns(dialogue: Dialogue, study: StudyView) -> list[Sequence[object]]:
    crowd = study.crowd(dialogue)
    consensus, viewers = crowd.consensus, [None, *crowd.viewers]
    details = crowd_details(dialogue, consensus)
    return [
        [None, *crowd.votes],
        viewers,
        [flag if seen else None for flag, seen in zip(_openings(consensus.boundaries), viewers, strict=True)],
        [None, *details["probabilities"]] if "probabilities" in details else [],
        details.get("roles", []),
        label_cells(details.get("labels", [])),
    ]


def _openings(boundaries: Boundaries | None) -> list[int | None]:
    """For each utterance, 1 if it opens a segment and otherwise 0.

    The first has `None`: no gap precedes it.
    """
    return [] if boundaries is None else [None, *boundaries.astype(np.uint8).tolist()]
