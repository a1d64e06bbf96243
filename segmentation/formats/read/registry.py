"""From files and folders to one corpus."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from segmentation.errors import Refusal
from segmentation.formats import limits
from segmentation.formats.read import (
    boundary_indices,
    captions,
    dial_id,
    json_values,
    segeval,
    study_file,
    table,
    transcript,
)
from segmentation.formats.read.collector import Choices, FileReport, Reading
from segmentation.formats.read.grid import WORKBOOK_SUFFIXES
from segmentation.formats.read.headers import key
from segmentation.formats.read.source import JSON_SUFFIXES, Source, located, printable, quoted


class Reader(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[Source, Reading], None]
    fits: Callable[[Source, Reading], bool] = lambda source, reading: True


class JsonReader(NamedTuple):
    name: str
    fits: Callable[[dict[str, Any]], bool]
    read: Callable[[object, Source, str, Reading], None]


JSON_READERS = [
    JsonReader("boundary_indices results", boundary_indices.fits, boundary_indices.read),
    JsonReader("dial_id JSON", dial_id.fits, dial_id.read),
    JsonReader("segeval JSON", segeval.fits, segeval.read),
    JsonReader("study file", study_file.fits, study_file.read),
]


def _json_reader(source: Source) -> JsonReader:
    line, first = next(json_values.values(source), (1, None))
    for reader in JSON_READERS:
        if isinstance(first, dict) and reader.fits(first):
            return reader
    if first is None:
        raise Refusal(f"{source.name}: the file has no dialogues.")
    raise Refusal(
        f"{source.line(line)}: it is JSON of an unknown kind. A dialogue needs 'id' or 'dial_id', and "
        "'utterances'; a segeval file needs 'items'."
    )


def _read_json(source: Source, reading: Reading) -> None:
    reader = _json_reader(source)
    reading.report.format = reader.name
    for line, value in json_values.values(source):
        with located(source.line(line)):
            reader.read(value, source, source.line(line), reading)
    if not reading.report.dialogues:
        raise Refusal(f"{source.name}: the file has no dialogues.")


READERS = [
    Reader("JSON", JSON_SUFFIXES, _read_json),
    Reader("workbook", WORKBOOK_SUFFIXES, table.read),
    Reader("table", (".csv", ".tsv", ".tab"), table.read),
    Reader("captions", (".vtt", ".srt"), captions.read),
    Reader("captions", (".txt",), captions.read, lambda source, reading: captions.fits(source)),
    Reader("table", (".txt",), table.read, table.is_delimited),
    Reader("transcript", (".txt",), transcript.read),
]
SUFFIXES = sorted({suffix for reader in READERS for suffix in reader.suffixes})
NOT_DATA = ("readme", "license", "licence")


def read_paths(paths: Iterable[Path | str], choices: Choices | None = None) -> Reading:
    """Read files and folders that stand alone. `read_into` adds to what a study has."""
    reading = Reading(choices or Choices())
    read_into(reading, paths)
    return reading


def read_into(reading: Reading, paths: Iterable[Path | str], root: Path | None = None) -> None:
    """Read all of `paths`, or refuse. Messages name a file from `root`, if that is given."""
    sources = _sources([Path(path) for path in paths], root, reading)
    # Results refer to dialogues, so they come after the files that may hold those.
    results = []
    for source in sources:
        # A copy is read, so that no file's content is held beyond its turn.
        opened = replace(source)
        if source.suffix in JSON_SUFFIXES and _json_reader(opened).read is boundary_indices.read:
            results.append(source)
        else:
            _read(opened, reading)
    for source in results:
        _read(replace(source), reading)

    seen = set(map(key, reading.headers))
    for header in (*reading.choices.columns.values(), *(reading.choices.labels or [])):
        if header and key(header) not in seen:
            known = ", ".join(map(quoted, reading.headers)) or "none, as no file is a table"
            raise Refusal(f"No table has a column headed {quoted(header)}. The headers are: {known}.")


def _read(source: Source, reading: Reading) -> None:
    reader = next(each for each in READERS if source.suffix in each.suffixes and each.fits(source, reading))
    reading.files.append(FileReport(source.name, reader.name))
    reader.read(source, reading)


def _sources(paths: list[Path], root: Path | None, reading: Reading) -> list[Source]:
    def name(path: Path) -> str:
        return printable(str(path.relative_to(root) if root else path))

    sources: list[Source] = []
    size = 0
    for path in paths:
        count = len(sources)
        try:
            for file in _walk(path) if path.is_dir() else [path]:
                if file != path and (file.suffix.lower() not in SUFFIXES or file.stem.lower() in NOT_DATA):
                    reading.skipped.append(name(file))
                    continue
                size += file.stat().st_size
                if file.suffix.lower() not in SUFFIXES or not file.is_file():
                    raise Refusal(f"{name(file)}: only files that end in {', '.join(SUFFIXES)} are read.")
                sources.append(Source(file, name(file), reading.choices.encoding))
                check_totals(len(sources), size)
        except OSError as error:
            raise Refusal(f"{name(path)}: it cannot be read ({error.strerror}).") from None
        if len(sources) == count:
            folder = "The upload" if path == root else f"{name(path)}: the folder"
            raise Refusal(f"{folder} has no file that ends in {', '.join(SUFFIXES)}.")
    return sources


def check_totals(files: int, size: int) -> None:
    if files > limits.FILES or size > limits.IMPORT_BYTES:
        raise Refusal(
            f"The limit for one import is {limits.FILES:,} files and "
            f"{limits.IMPORT_BYTES // limits.MEGABYTE:,} MB."
        )


def _walk(folder: Path) -> Iterator[Path]:
    """A folder's files at any depth, without those that Excel and operating systems leave behind."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$", "__MACOSX")):
            continue
        if not path.is_dir():
            yield path
        elif not path.is_symlink():
            yield from _walk(path)
