"""CSV with a row for each utterance of each response. Indexes count from 0, and an empty cell is unknown."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, repeat

import numpy as np

from metrics.boundaries import Boundaries
from segmentation.formats.write.spreadsheet import csv_header, csv_text, label_cells
from segmentation.formats.write.study_view import StudyView

COLUMNS = (
    "dialogue",
    "response",
    "volunteer",
    "excluded",
    "simulated",
    "seconds",
    "utterance",
    "boundary",
    "counted",
    "role",
    "label",
    "set_aside",
)


def write(study: StudyView) -> Iterator[bytes]:
    """There can be millions of rows, so they are joined from cells that are each formatted only once."""
    yield csv_header(COLUMNS)
    cell = lru_cache(maxsize=1024)(lambda value: "" if value is None else csv_text([[value]]).rstrip())
    for dialogue in study.dialogues():
        seen: defaultdict[str, Boundaries] = defaultdict(np.zeros(len(dialogue) - 1, dtype=np.bool_).copy)
        for number, response in enumerate(dialogue.responses):
            first_cells = [
                dialogue.id,
                number,
                response.volunteer,
                int(response.excluded),
                int(response.simulated),
                response.seconds,
            ]
            start = csv_text([first_cells]).rstrip()
            # A volunteer counts once at each gap: where their responses overlap, the earliest is counted.
            gaps = seen[response.volunteer][response.start : response.stop - 1]
            # The cells `boundary` and `counted` as a two-bit number, which indexes their four spellings.
            codes = response.boundaries * 2 + (~gaps & response.counts)
            gaps[:] = True
            marks = [",", *(("0,0", "0,1", "1,0", "1,1")[code] for code in codes.tolist())]
            flags = [] if response.satellites is None else response.satellites.tolist()
            roles = chain(('"satellite"' if flag else '"nucleus"' for flag in flags), repeat(""))
            labels = chain(map(cell, label_cells(response.labels or [])), repeat(""))
            rows = zip(range(response.start, response.stop), marks, roles, labels, strict=False)
            end = f"{int(response.set_aside)}\r\n"
            yield "".join(
                [f"{start},{index},{mark},{role},{label},{end}" for index, mark, role, label in rows]
            ).encode()
