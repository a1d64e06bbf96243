"""JSON for the segeval package: each coder's segment lengths for each item, with no text."""

import json
from collections.abc import Iterable, Iterator

from metrics.boundaries import Boundaries, to_lengths
from segmentation.aggregators.base import counted
from segmentation.formats.write.study_view import StudyView
from segmentation.records import Dialogue

Items = dict[str, dict[str, Boundaries]]
"""Boundaries by item, then by coder."""


def write_responses(study: StudyView) -> Iterator[bytes]:
    """Each volunteer as a coder. segeval cannot express a gap that was not seen, so a response to part of a
    dialogue goes under an item of its own, named after that range.
    """

    return _write(map(_responses_by_range, study.dialogues()))


def write_segmentations(study: StudyView) -> Iterator[bytes]:
    """Each segmentation as a coder, the crowd's included."""
    return _write({dialogue.id: study.crowd(dialogue).segmentations} for dialogue in study.dialogues())


def _responses_by_range(dialogue: Dialogue) -> Items:
    items: Items = {}
    for response in counted(dialogue):
        whole = (response.start, response.stop) == (0, len(dialogue))
        item = dialogue.id if whole else f"{dialogue.id} [{response.start}-{response.stop - 1}]"
        items.setdefault(item, {})[response.volunteer] = response.boundaries
    return items


def _write(dialogues: Iterable[Items]) -> Iterator[bytes]:
    yield b'{"segmentation_type": "linear", "items": {'
    separator = "\n"
    for items in dialogues:
        for item, coders in items.items():
            if masses := {coder: to_lengths(boundaries) for coder, boundaries in coders.items()}:
                yield f"{separator}{json.dumps(item)}: {json.dumps(masses)}".encode()
                separator = ",\n"
    yield b"\n}}\n"
