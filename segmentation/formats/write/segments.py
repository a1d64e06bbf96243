"""CSV with a row for each segment of each segmentation. Indexes count from 0."""

from collections.abc import Iterator
from itertools import accumulate

from metrics.boundaries import to_lengths
from segmentation.formats.write.spreadsheet import csv_header, csv_text
from segmentation.formats.write.study_view import StudyView
from segmentation.records import CROWD


def write(study: StudyView) -> Iterator[bytes]:
    yield csv_header(
        ["dialogue", "segmentation", "origin", "segment", "first", "last", "utterances", "speakers", "text"]
    )
    kinds = {CROWD: CROWD} | {name: origin.kind for name, origin in study.header.segmentations.items()}
    for dialogue in study.dialogues():
        lines = [
            f"{speaker}: {text}" if speaker else text
            for speaker, text in zip(dialogue.speakers, dialogue.texts, strict=True)
        ]
        for name, boundaries in study.crowd(dialogue).segmentations.items():
            lengths = to_lengths(boundaries)
            yield csv_text(
                [
                    dialogue.id,
                    name,
                    kinds[name],
                    number,
                    stop - length,
                    stop - 1,
                    length,
                    len(set(dialogue.speakers[stop - length : stop]) - {""}),
                    _within_a_cell("\n".join(lines[stop - length : stop])),
                ]
                for number, (length, stop) in enumerate(zip(lengths, accumulate(lengths), strict=True))
            ).encode()


def _within_a_cell(text: str) -> str:
    """Shorten text to fit a cell.

    Excel spills anything past 32,767 characters into new rows, where it could start a formula.
    """
    return text if len(text) <= 16_000 else f"{text[:16_000]} […]"
