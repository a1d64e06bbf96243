"""Finding the speaker in `Speaker: text`, where the words may hold colons of their own."""

import re
from collections import Counter
from itertools import pairwise

# Not the colon of `3:4`, `http://` or `:)`.
PREFIX = re.compile(r"([^:：?!\"“]{1,80}?)\s*(?::\s+|:$|：\s*|:(?=[^\W\d_]{2}|I\b))")
# `Ann:` or, as transcription services write it, `Ann   0:03`.
HEADING = re.compile(r"([^:：?!\"“]{1,80}?)(?:\s?[:：]|(?:\s{2,40}|\t)\d{1,2}:\d\d(?::\d\d)?)")
ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
MOST_WORDS = 6


def split_speakers(lines: list[str]) -> list[tuple[str, str]]:
    """Each line's speaker and text. Unless half of the lines name a speaker, none is taken to."""
    matches = [PREFIX.match(line) for line in lines]
    uses = Counter(match[1] for match in matches if match)
    named = [match if match and _is_name(match[1], uses[match[1]]) else None for match in matches]
    if 2 * sum(map(bool, named)) < len(lines):
        return [("", line) for line in lines]
    return [
        (match[1], line[match.end() :]) if match else ("", line)
        for match, line in zip(named, lines, strict=True)
    ]


def under_headings(lines: dict[int, str]) -> dict[int, tuple[str, str]] | None:
    """Each utterance's speaker and text by line number, if speakers stand on lines of their own."""
    matches = {number: match for number, line in lines.items() if (match := HEADING.fullmatch(line))}
    uses = Counter(match[1] for match in matches.values())
    names = {number: match[1] for number, match in matches.items() if _is_name(match[1], uses[match[1]])}
    words = [line for number, line in lines.items() if number not in names]
    if len(names) < 2 or min(lines) not in names or not words or any(who for who, _ in split_speakers(words)):
        return None
    said, speaker = {}, ""
    # The first line is a name, so it stands in for one after the last.
    for number, following in pairwise([*lines, min(lines)]):
        speaker = names.get(number, speaker)
        if number not in names:
            said[number] = speaker, lines[number]
        elif following in names:
            said[number] = speaker, ""
    return said


def _is_name(prefix: str, uses: int) -> bool:
    words = ASIDE.sub("", prefix).split()
    if len(words) > MOST_WORDS:
        return False
    # What occurs once and reads like a sentence, as `Number four` does, is the start of the words.
    sentence = len(words) > 1 and words[-1].islower() and (len(words) > 2 or not words[0].islower())
    return uses > 1 or not sentence
