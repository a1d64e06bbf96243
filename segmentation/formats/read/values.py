"""Checks of single values, shared by the readers."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

from metrics.boundaries import Boundaries, from_lengths
from segmentation.formats import limits
from segmentation.formats.read.source import UNPRINTABLE, Fault, quoted
from segmentation.records import CROWD, UNLABELLED

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
AUTOCORRECTED = str.maketrans("‘’“”–—", "''\"\"--")
NO_LABEL = frozenset({"", "none", "nan", "null", "n/a", "#n/a", "<na>"})
R_MISSING = "NA"
"""Only in capitals: `na` is one of Switchboard's dialogue acts."""
NEEDLESS_POINT = re.compile(r"^([0-9]+)\.0$")


@lru_cache(maxsize=4096)
def fold(label: str) -> str:
    """The same for spellings that differ only in case, spacing or the shape of quotes and dashes.

    Also for `2` and `2.0`: pandas writes the latter in any column that has an empty cell.
    """
    plain = "".join(unicodedata.normalize("NFKC", label).casefold().translate(AUTOCORRECTED).split())
    return NEEDLESS_POINT.sub(r"\1", plain)


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


class Speller:
    """Gives every spelling of a label or a name as the first of its kind in `preferred`."""

    def __init__(self, preferred: Iterable[str]) -> None:
        self.spellings = {fold(label): label for label in reversed(list(preferred))}

    def spell(self, label: str) -> str:
        return self.spellings.get(fold(label), label)


def as_text(value: object, what: str) -> str:
    """Programs write an absent value as null, and an id or a spoken number as a number."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if type(value) in (int, float):
        return str(value).removesuffix(".0")
    raise Fault(f"{what} must be text, not {quoted(value)}.")


def as_name(value: object, what: str, limit: int) -> str:
    return _checked(tidy(as_text(value, what)), what, limit)


def _checked(name: str, what: str, limit: int) -> str:
    if not name.strip():
        raise Fault(f"{what} is missing.")
    if len(name) > limit:
        raise Fault(f"{what} {quoted(name)} is longer than the limit of {limit} characters.")
    if UNPRINTABLE.search(name):
        raise Fault(f"{what} {quoted(name)} holds a control character.")
    return name


def as_id(value: object) -> str:
    """Its spacing is kept, since it may be a file's name. macOS stores an accent apart from its letter."""
    what = "the dialogue id"
    return _checked(unicodedata.normalize("NFC", as_text(value, what)), what, limits.ID_CHARACTERS)


def as_volunteer(value: object) -> str:
    return as_name(value, "the volunteer's name", limits.VOLUNTEER_CHARACTERS)


def as_set_name(value: object, what: str) -> str:
    name = as_name(value, f"the name of a {what}", limits.NAME_CHARACTERS)
    if name == CROWD:
        raise Fault(f"a {what} cannot be named {CROWD!r}, which stands for the volunteers' consensus.")
    return name


def as_label(value: object) -> str:
    return _label(as_text(value, "a label"))


@lru_cache(maxsize=4096)
def _label(text: str) -> str:
    if fold(text) in NO_LABEL or text.strip() == R_MISSING:
        return UNLABELLED
    return as_name(text, "the label", limits.LABEL_CHARACTERS)


def as_list(value: object, what: str) -> list[Any]:
    if not isinstance(value, list):
        raise Fault(f"{what} is missing." if value is None else f"{what} must be a list.")
    return value


def as_mapping(value: object, what: str) -> dict[str, Any]:
    """An absent object is an empty one."""
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise Fault(f"{what} must be an object, as in {{...}}.")
    return value


def as_whole(value: object, what: str) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    elif isinstance(value, str) and re.fullmatch(r"\s*[0-9]{1,9}(\.0)?\s*", value):
        value = int(float(value))
    if type(value) is not int or not 0 <= value < 2**31:
        raise Fault(f"{what} must be a whole number, 0 or more, not {quoted(value)}.")
    return value


def as_boundaries(value: object, what: str, utterances: int | None = None) -> Boundaries:
    """Segment lengths as flags. If `utterances` is given, they must cover exactly that many."""
    lengths = as_list(value, f"the list of segment lengths of {what}")
    if set(map(type, lengths)) != {int}:
        lengths = [as_whole(length, f"a segment length of {what}") for length in lengths]
    if not lengths or min(lengths) < 1:
        raise Fault(f"{what} needs one or more segment lengths, each 1 or more.")
    total = sum(lengths)
    if utterances is not None and total != utterances:
        raise Fault(f"{what} covers {total} utterances, but the dialogue has {utterances}.")
    if total > limits.DIALOGUE_UTTERANCES:
        raise Fault(f"{what} covers more than the limit of {limits.DIALOGUE_UTTERANCES:,} utterances.")
    return from_lengths(lengths)


def check_utterance(speaker: str, text: str) -> None:
    if len(text) > limits.UTTERANCE_CHARACTERS:
        raise Fault(f"an utterance is longer than the limit of {limits.UTTERANCE_CHARACTERS:,} characters.")
    if len(speaker) > limits.SPEAKER_CHARACTERS:
        raise Fault(f"a speaker's name is longer than the limit of {limits.SPEAKER_CHARACTERS:,} characters.")


def check_size(dialogues: int, utterances: int) -> None:
    for count, limit, what in (
        (dialogues, limits.STUDY_DIALOGUES, "dialogues"),
        (utterances, limits.STUDY_UTTERANCES, "utterances"),
    ):
        if count > limit:
            raise Fault(f"the limit for a study is {limit:,} {what}. Divide them among several studies.")


def check_distinct(labels: Collection[str], name: str) -> None:
    """`labels` are the folded spellings in the label set `name`."""
    if len(labels) > limits.SET_LABELS:
        raise Fault(
            f"the label set {name!r} would have more than {limits.SET_LABELS:,} different labels, which is "
            "the limit. Most likely a column of text, notes or ids was read as labels: leave it out, or "
            "give it another header.",
            "labels",
        )


def check_storable(texts: Iterable[str], what: str) -> None:
    if UNSTORABLE.search("".join(texts)):
        raise Fault(f"{what} holds a NUL character or half of a surrogate pair, which cannot be stored.")
