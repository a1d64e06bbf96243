"""Finding the speaker in `Speaker: text`, where the words may hold colons of their own."""

import re
from collections import Counter
from itertools import pairwise

# A name and a colon at the start of a line. The colons in `3:4`, `http://` and `:)` do not match.
PREFIX = re.compile(r"([^:：?!\"“]{1,80}?)\s*(?::\s+|:$|：\s*|:(?=[^\W\d_]{2}|I\b))")
# A line that holds only a speaker: `Ann:` or, as transcription services write it, `Ann   0:03`.
HEADING = re.compile(r"([^:：?!\"“]{1,80}?)(?:\s?[:：]|(?:\s{2,40}|\t)\d{1,2}:\d\d(?::\d\d)?)")
ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
MOST_WORDS = 6


def split_speakers(lines: list[str]) -> list[tuple[str, str]]:
    """Each line's speaker and text.

    If fewer than half of the lines name a speaker, all speakers are empty.
    """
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
    """Each utterance's speaker and text by line number, for a transcript with speakers on lines of their own.

    Returns `None` for any other transcript.
    """
    matches = {number: match for number, line in lines.items() if (match := HEADING.fullmatch(line))}
    uses = Counter(match[1] for match in matches.values())
    names = {number: match[1] for number, match in matches.items() if _is_name(match[1], uses[match[1]])}
    words = [line for number, line in lines.items() if number not in names]
    if len(names) < 2 or min(lines) not in names or not words or any(who for who, _ in split_speakers(words)):
        return None
    said, speaker = {}, ""
    # A name with no words under it is an empty utterance. The first line, which is a name, is repeated at the
    # end so that this also holds for a name on the last line.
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
    # A prefix that occurs once and reads like a sentence, as in `Number four: add them`, is not a name.
    sentence = len(words) > 1 and words[-1].islower() and (len(words) > 2 or not words[0].islower())
    return uses > 1 or not sentence
