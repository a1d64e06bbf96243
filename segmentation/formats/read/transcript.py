"""Plain transcripts: `Speaker: text`, a line an utterance, with lines of `=====` as boundaries."""

import re

import numpy as np

from segmentation.errors import Refusal
from segmentation.formats import limits
from segmentation.formats.read.collector import Collector
from segmentation.formats.read.source import Source, located
from segmentation.formats.read.speakers import split_speakers, under_headings
from segmentation.formats.read.values import as_id, check_utterance
from segmentation.records import Dialogue

RULE = re.compile(r"(?:= ?){3,}")
TITLED_RULE = re.compile(r"={3,}[^=]+={3,}")
_TIME = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?"
LEADING_TIME = re.compile(
    rf"^(?:\[{_TIME}\]|\({_TIME}\)|\d{{1,2}}:\d\d:\d\d(?:[.,]\d+)?(?=\s+[^:]{{1,80}}: ))\s*"
)


def read(source: Source, collector: Collector) -> None:
    source.check_lines(limits.TRANSCRIPT_LINES)
    lines: dict[int, str] = {}
    rules = []
    for number, written in enumerate(source.text.split("\n"), 1):
        line = LEADING_TIME.sub("", written.strip())
        if RULE.fullmatch(line):
            rules.append(number)
        elif TITLED_RULE.fullmatch(line):
            # A line such as `=== Title ===` is a boundary, unless it comes before the first utterance.
            if lines:
                rules.append(number)
        elif line:
            lines[number] = line
            check_length(source, number, len(lines))
    said = under_headings(lines) or dict(zip(lines, split_speakers(list(lines.values())), strict=True))
    dialogue = assemble(source, list(said.items()), collector)
    if rules:
        openings = np.searchsorted(list(said), rules)
        dialogue.segmentations["expert"] = np.isin(np.arange(1, len(dialogue)), openings)
    with located(source.name):
        collector.add(dialogue, source.name)


def check_length(source: Source, number: int, utterances: int) -> None:
    if utterances > limits.DIALOGUE_UTTERANCES:
        limit = limits.DIALOGUE_UTTERANCES
        raise Refusal(f"{source.line(number)}: the limit for a dialogue is {limit:,} utterances.")


def assemble(source: Source, said: list[tuple[int, tuple[str, str]]], collector: Collector) -> Dialogue:
    """The file's one dialogue, from each utterance's line number, speaker and text."""
    if not said:
        raise Refusal(f"{source.name}: the file has no utterances.")
    for number, (speaker, text) in said:
        with located(source.line(number)):
            check_utterance(speaker, text)
    unnamed = [number for number, (speaker, _) in said if not speaker]
    if unnamed:
        collector.report.notes.append(
            f"{len(unnamed)} of its {len(said)} utterances name no speaker, first on line {unnamed[0]}."
        )
    with located(source.name):
        return Dialogue(
            as_id(source.stem), [speaker for _, (speaker, _) in said], [text for _, (_, text) in said]
        )
