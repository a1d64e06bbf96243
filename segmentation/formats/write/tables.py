"""Flat CSV for spreadsheets, R and pandas. Indexes count from 0, and an empty cell is unknown."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, repeat

import numpy as np

from metrics.boundaries import Boundaries, to_lengths
from segmentation.formats.write.spreadsheet import BYTE_ORDER_MARK, csv_text
from segmentation.formats.write.study_view import StudyView, crowd_details
from segmentation.records import CROWD, Dialogue, Labels

NO_LABEL = "None"


def _header(*names: str) -> bytes:
    return (BYTE_ORDER_MARK + csv_text([names])).encode()


def _labels(labels: Labels) -> list[str | None]:
    return [NO_LABEL if label == "" else label for label in labels]


def _openings(boundaries: Boundaries | None) -> list[int | None]:
    """No gap lies before the first utterance."""
    return [] if boundaries is None else [None, *boundaries.astype(np.uint8).tolist()]


def write_utterances(study: StudyView) -> Iterator[bytes]:
    label_sets, segmentations = study.header.label_sets, study.header.segmentations
    yield _header(
        *("dialogue", "utterance", "speaker", "text"),
        *(f"label:{name}" for name in label_sets),
        *(f"boundary:{name}" for name in segmentations),
        *("votes", "viewers", f"boundary:{CROWD}", "crowd_probability", "crowd_role", f"label:{CROWD}"),
    )
    for dialogue in study.dialogues():
        columns: list[Sequence[object]] = [
            *([dialogue.id] * len(dialogue), range(len(dialogue)), dialogue.speakers, dialogue.texts),
            *(_labels(dialogue.labels.get(name, [])) for name in label_sets),
            *(_openings(dialogue.segmentations.get(name)) for name in segmentations),
            *_crowd_columns(dialogue, study),
        ]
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
        _labels(details.get("labels", [])),
    ]


def write_segments(study: StudyView) -> Iterator[bytes]:
    yield _header(
        "dialogue", "segmentation", "origin", "segment", "first", "last", "utterances", "speakers", "text"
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
                    *(dialogue.id, name, kinds[name], number, stop - length, stop - 1, length),
                    len(set(dialogue.speakers[stop - length : stop]) - {""}),
                    _within_a_cell("\n".join(lines[stop - length : stop])),
                ]
                for number, (length, stop) in enumerate(zip(lengths, accumulate(lengths), strict=True))
            ).encode()


def _within_a_cell(text: str) -> str:
    """Excel spills what passes 32,767 characters into new rows, where it could start a formula."""
    return text if len(text) <= 16_000 else f"{text[:16_000]} […]"


def write_votes(study: StudyView) -> Iterator[bytes]:
    """A row for each utterance of each response. There can be millions, so cells are rendered once each."""
    yield _header(
        *("dialogue", "response", "volunteer", "excluded", "simulated", "seconds"),
        *("utterance", "boundary", "counted", "role", "label", "set_aside"),
    )
    cell = lru_cache(maxsize=1024)(lambda value: "" if value is None else csv_text([[value]]).rstrip())
    for dialogue in study.dialogues():
        seen: defaultdict[str, Boundaries] = defaultdict(np.zeros(len(dialogue) - 1, dtype=np.bool_).copy)
        for number, response in enumerate(dialogue.responses):
            who = [response.volunteer, int(response.excluded), int(response.simulated), response.seconds]
            start = csv_text([[dialogue.id, number, *who]]).rstrip()
            # One person counts once a gap: where their responses overlap, the earliest stands.
            gaps = seen[response.volunteer][response.start : response.stop - 1]
            codes = response.boundaries * 2 + (~gaps & response.counts)
            gaps[:] = True
            marks = [",", *(("0,0", "0,1", "1,0", "1,1")[code] for code in codes.tolist())]
            flags = [] if response.satellites is None else response.satellites.tolist()
            roles = chain(('"satellite"' if flag else '"nucleus"' for flag in flags), repeat(""))
            labels = chain(map(cell, _labels(response.labels or [])), repeat(""))
            rows = zip(range(response.start, response.stop), marks, roles, labels, strict=False)
            end = f"{int(response.set_aside)}\r\n"
            yield "".join(
                [f"{start},{index},{mark},{role},{label},{end}" for index, mark, role, label in rows]
            ).encode()
