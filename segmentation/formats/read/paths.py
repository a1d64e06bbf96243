"""Reading the files and folders of one import into one corpus."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from segmentation.errors import Refusal
from segmentation.formats import limits
from segmentation.formats.read.collector import Choices, Collector, FileReport
from segmentation.formats.read.headers import key
from segmentation.formats.read.registry import SUFFIXES, JsonReader, Reader, find_reader
from segmentation.formats.read.source import Source, printable, quoted

NOT_DATA = ("readme", "license", "licence")
"""Files with these names are skipped in a folder, whatever their suffix."""


def read_paths(paths: Iterable[Path | str], choices: Choices | None = None) -> Collector:
    """Read files and folders on their own, without a study to add them to."""
    collector = Collector(choices or Choices())
    read_into(collector, paths)
    return collector


def read_into(collector: Collector, paths: Iterable[Path | str], root: Path | None = None) -> None:
    """Read all of `paths`, or raise `Refusal`. Messages give paths relative to `root`, if that is set."""
    sources = _sources([Path(path) for path in paths], root, collector)
    postponed = []
    for source in sources:
        # A `Source` caches the file's content. Reading a copy frees that content before the next file.
        opened = replace(source)
        reader = find_reader(opened, collector)
        if reader.needs_dialogues:
            postponed.append((reader, source))
        else:
            _read(reader, opened, collector)
    for reader, source in postponed:
        _read(reader, replace(source), collector)

    seen = set(map(key, collector.headers))
    for header in (*collector.choices.columns.values(), *(collector.choices.labels or [])):
        if header and key(header) not in seen:
            known = ", ".join(map(quoted, collector.headers)) or "none, as no file is a table"
            raise Refusal(f"No table has a column headed {quoted(header)}. The headers are: {known}.")


def _read(reader: Reader | JsonReader, source: Source, collector: Collector) -> None:
    collector.files.append(FileReport(source.name, reader.name))
    reader.read(source, collector)


def _sources(paths: list[Path], root: Path | None, collector: Collector) -> list[Source]:
    def name(path: Path) -> str:
        return printable(str(path.relative_to(root) if root else path))

    sources: list[Source] = []
    size = 0
    for path in paths:
        count = len(sources)
        try:
            for file in _walk(path) if path.is_dir() else [path]:
                if file != path and (file.suffix.lower() not in SUFFIXES or file.stem.lower() in NOT_DATA):
                    collector.skipped.append(name(file))
                    continue
                size += file.stat().st_size
                if file.suffix.lower() not in SUFFIXES or not file.is_file():
                    raise Refusal(f"{name(file)}: only files that end in {', '.join(SUFFIXES)} are read.")
                sources.append(Source(file, name(file), collector.choices.encoding))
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
