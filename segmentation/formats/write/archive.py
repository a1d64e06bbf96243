"""A snapshot to cite: the data with its settings, versions and checksums, in one zip file."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterable, Iterator

from segmentation.formats.write import segments, study_file, utterances
from segmentation.formats.write.study_view import StudyView

README = """\
A snapshot of a Turnmark study.

study.jsonl     Everything that decides a result. `turnmark import_corpus NAME study.jsonl` rebuilds the
                study, and `turnmark compare NAME` its numbers.
utterances.csv  A row for each utterance, with labels, boundaries and votes.
segments.csv    A row for each segment of each segmentation.
snapshot.json   The study's settings, what volunteers were told, the origin of each segmentation and label
                set, and the software's versions.
SHA256SUMS      Check the files with `sha256sum -c SHA256SUMS`.

Unless `real_speakers` is set in snapshot.json, names are masked. A speaker who has a name is a letter, as is
that name in square brackets where it is said; other masked names are [name]. Dialogues may be numbered.

Cite the checksum of study.jsonl: it is the same for as long as the data, the masked names and the
aggregator are.
"""


class _Pipe(io.RawIOBase):
    """A file that only buffers what is written to it, so that the zip can be yielded piece by piece."""

    def __init__(self) -> None:
        self.written = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.written += data
        return len(data)

    def drain(self) -> bytes:
        data, self.written = bytes(self.written), bytearray()
        return data


def write(study: StudyView) -> Iterator[bytes]:
    about = study.about() | study_file.header(study.header) | {"aggregator": study.aggregator}
    members: dict[str, Iterable[bytes]] = {
        "README.txt": [README.encode()],
        "snapshot.json": [json.dumps(about, ensure_ascii=False, indent=2).encode(), b"\n"],
        "study.jsonl": study_file.write(study),
        "utterances.csv": utterances.write(study),
        "segments.csv": segments.write(study),
    }
    pipe, sums = _Pipe(), []
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, chunks in members.items():
            checksum = hashlib.sha256()
            with archive.open(name, "w", force_zip64=True) as member:
                for chunk in chunks:
                    checksum.update(chunk)
                    member.write(chunk)
                    yield pipe.drain()
            sums.append(f"{checksum.hexdigest()}  {name}\n")
        with archive.open("SHA256SUMS", "w") as member:
            member.write("".join(sums).encode())
    yield pipe.drain()
