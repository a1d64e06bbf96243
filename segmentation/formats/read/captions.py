"""WebVTT and SubRip captions, as Zoom and Teams write them. Each cue (one timed caption) is an utterance."""

import html
import re

from segmentation.errors import Refusal
from segmentation.formats import limits
from segmentation.formats.read.collector import Collector
from segmentation.formats.read.source import Source, located
from segmentation.formats.read.speakers import split_speakers
from segmentation.formats.read.transcript import assemble, check_length

_STAMP = r"(?:\d+:)?\d{1,2}:\d{1,2}[.,]\d{1,3}"
TIMING = re.compile(rf"{_STAMP}\s*-->\s*{_STAMP}")
BROKEN_TIMING = re.compile(r"\d+:\d[\d:.,]*\s*(-+>|$)|-->")
VOICE = re.compile(r"<v(?:\.[\w.-]+)?\s([^<>]*)>")
# Matches only the formats' own tags, because Zoom does not escape the signs in `x < 5 and y > 3`.
MARKUP = re.compile(
    rf"</?(?:[bicuv]|ruby|rt)(?:\.[\w.-]+)?>|</?(?:font|lang)\b[^<>]*>|<{_STAMP}>|\{{\\an\d\}}"
)
ENTITY = re.compile(r"&#?\w{1,10};")
NOT_A_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)\b")


def fits(source: Source, collector: Collector) -> bool:
    """Recognise WebVTT by its first word, since browsers may save a download as `.txt`."""
    return source.text.lstrip().startswith("WEBVTT")


def read(source: Source, collector: Collector) -> None:
    cues = [(number, " ".join(lines)) for number, lines in _cues(source) if lines]
    said: list[tuple[int, tuple[str, str]]] = []
    if any(VOICE.search(cue) for _, cue in cues):
        for number, cue in cues:
            # Speakers and their words alternate. Any words before the first `<v>` tag have no speaker.
            parts = [_plain(part) for part in ("", *VOICE.split(cue))]
            said += [(number, pair) for pair in zip(parts[::2], parts[1::2], strict=True) if any(pair)]
    else:
        lines = {number: text for number, cue in cues if (text := _plain(cue))}
        said += zip(lines, split_speakers(list(lines.values())), strict=True)
    dialogue = assemble(source, said, collector)
    with located(source.name):
        collector.add(dialogue, source.name)


def _cues(source: Source) -> list[tuple[int, list[str]]]:
    """Each cue's line number and lines of text. A damaged cue is refused, never skipped."""
    source.check_lines(limits.TRANSCRIPT_LINES)
    lines = [line.strip() for line in source.text.split("\n")]
    cues: list[tuple[int, list[str]]] = []
    # Whether the line is inside a block that is not a cue, such as a NOTE.
    aside = False
    for index, line in enumerate(lines):
        opens_block = not index or not lines[index - 1]
        before_timing = index + 1 < len(lines) and TIMING.match(lines[index + 1])
        if TIMING.match(line):
            cues.append((index + 1, []))
            check_length(source, index + 1, len(cues))
            aside = False
        elif opens_block and NOT_A_CUE.match(line) and (source.suffix != ".srt" or not cues):
            aside = True
        elif not line:
            aside = False
        elif aside or (before_timing and (opens_block or line.isdigit())):
            continue
        elif "->" in line and BROKEN_TIMING.match(line):
            raise Refusal(f"{source.line(index + 1)}: the times of this cue cannot be read.")
        elif cues and (not opens_block or not cues[-1][1]):
            cues[-1][1].append(line)
        elif cues and not (index + 1 < len(lines) and "->" in lines[index + 1]):
            raise Refusal(
                f"{source.line(index + 1)}: this text is in no cue, as no line of times precedes it."
            )
    return cues


def _plain(cue: str) -> str:
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), MARKUP.sub("", cue)).strip()
