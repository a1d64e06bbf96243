"""JSON for the segeval package: each coder's segment lengths for each item, with no text."""

import json
from collections.abc import Callable, Iterable, Iterator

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

    def items(dialogue: Dialogue) -> Items:
        found: Items = {}
        for response in counted(dialogue):
            whole = (response.start, response.stop) == (0, len(dialogue))
            item = dialogue.id if whole else f"{dialogue.id} [{response.start}-{response.stop - 1}]"
            found.setdefault(item, {})[response.volunteer] = response.boundaries
        return found

    return _write(study.dialogues(), items)


def write_segmentations(study: StudyView) -> Iterator[bytes]:
    """Each segmentation as a coder, the crowd's included."""

    def items(dialogue: Dialogue) -> Items:
        coders = study.crowd(dialogue).segmentations
        return {dialogue.id: coders} if coders else {}

    return _write(study.dialogues(), items)


def _write(dialogues: Iterable[Dialogue], items: Callable[[Dialogue], Items]) -> Iterator[bytes]:
    yield b'{"segmentation_type": "linear", "items": {'
    separator = "\n"
    for dialogue in dialogues:
        for item, coders in items(dialogue).items():
            masses = {coder: to_lengths(boundaries) for coder, boundaries in coders.items()}
            yield f"{separator}{json.dumps(item)}: {json.dumps(masses)}".encode()
            separator = ",\n"
    yield b"\n}}\n"
