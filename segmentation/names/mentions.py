"""Finding where an utterance says a name."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from segmentation.names import vocabulary
from segmentation.names.lexicon import Kind, Lexicon
from segmentation.names.speakers import UNSPACED_ROLE
from segmentation.names.spelling import EMAIL, WORD, fold, words_in

_SENTENCE_BREAK = re.compile(r"[.!?:;…\n\"“”«¿¡(\[\]—]|--|\s-")
_KATAKANA = re.compile("[\u30a1-\u30fa\u30fc]{2}")
_HANGUL = re.compile("[\uac00-\ud7af]{2}")
_RUN_TOGETHER = re.compile("[A-Z][a-z]{2,}")
_APOSTROPHES = ("'", "’")


class Mention(NamedTuple):
    start: int
    stop: int
    name: str
    """The name as the lexicon has it, or a whole e-mail address."""


class _Place(NamedTuple):
    """A word in context: the folded words on either side, and the spaces and punctuation in between."""

    previous: str
    before: str
    word: str
    after: str
    following: str


def worth_searching(texts: Sequence[str], lexicon: Lexicon) -> list[int]:
    """The positions of the texts that may say a name. Few do, and this rules out the others quickly."""
    words = set(words_in("\n".join(texts)))
    spellings = {word for word in words if fold(word) in lexicon.forms or _inside(word, 0, lexicon)}
    return [
        at
        for at, text in enumerate(texts)
        if "@" in text
        or (lexicon.unspaced and not text.isascii())
        or (spellings and not spellings.isdisjoint(words_in(text)))
    ]


def find_mentions(text: str, lexicon: Lexicon) -> list[Mention]:
    """The names and e-mail addresses in a text, in order and without overlaps."""
    found = list(_in_words(text, lexicon))
    if lexicon.unspaced and not text.isascii():
        found += [
            Mention(*match.span(), match[0]) for match in lexicon.unspaced.finditer(text) if _alone(match)
        ]
    if "@" in text:
        for address in EMAIL.finditer(text):
            if fold(address[0]) not in lexicon.exempt:
                found = [
                    each for each in found if each.stop <= address.start() or each.start >= address.end()
                ]
                found.append(Mention(*address.span(), fold(address[0])))
    return sorted(found)


def _in_words(text: str, lexicon: Lexicon) -> Iterator[Mention]:
    matches = list(WORD.finditer(text))
    # Padded, so that the first and the last word have neighbours too.
    words = ["", *(fold(match[0]) for match in matches), ""]
    between = WORD.split(text)
    cased = not (text.islower() or text.isupper())
    for at, match in enumerate(matches):
        if words[at + 1] in lexicon.forms:
            name, kind = lexicon.forms[words[at + 1]]
            place = _Place(words[at], between[at], match[0], between[at + 1], words[at + 2])
            if _is_name(place, name, kind, lexicon, cased=cased):
                # Include the `O'` of a name such as O'Neil.
                prefixed = place.previous == "o" and place.before in _APOSTROPHES
                yield Mention(match.start() - 2 if prefixed else match.start(), match.end(), name)
        else:
            yield from _inside(match[0], match.start(), lexicon)


def _inside(word: str, start: int, lexicon: Lexicon) -> list[Mention]:
    """Find names that are run together with another word, as in `Ms SaundersThe area`.

    `start` is the position of `word` in its text.
    """
    if word.islower() or word.istitle() or not word.isascii() or fold(word) in lexicon.exempt:
        return []
    parts = ((part, lexicon.forms.get(fold(part[0]))) for part in _RUN_TOGETHER.finditer(word))
    return [
        Mention(start + part.start(), start + part.end(), form[0])
        for part, form in parts
        if form and form[1] == Kind.NAME
    ]


def _is_name(place: _Place, name: str, kind: Kind, lexicon: Lexicon, *, cased: bool) -> bool:
    """Whether a word that is spelt like a name is used as one here. `cased` means the text has mixed case."""
    previous, before, word, after, following = place
    # The `don` of `don't` is not the name Don.
    if after in _APOSTROPHES and following == "t":
        return False
    capital = cased and word[0].isupper()
    if kind == Kind.NAME:
        return capital or not (cased and previous == "the" and before == " ")
    if fold(word) in vocabulary.COMMON_WORDS and not capital:
        return False
    if previous in vocabulary.PERSONAL_TITLES and before.strip() in ("", ".") and (capital or not cased):
        return True
    if _is_date(place):
        return False
    if capital and previous and not _SENTENCE_BREAK.search(before):
        return True
    if (capital or kind == Kind.BOTH) and _beside_a_name(place, lexicon):
        return True
    if kind == Kind.WORD:
        return False
    if capital:
        telling = vocabulary.AFTER_ANY_WORD | vocabulary.AFTER_THE_WORD.get(fold(word), frozenset())
        return not (after == " " and following in telling)
    if previous in vocabulary.DETERMINERS or previous == "a" or any(map(str.isdigit, before)):
        return False
    return _is_addressed(place) or (not cased and name in vocabulary.MOSTLY_NAMES)


def _is_date(place: _Place) -> bool:
    return fold(place.word) in vocabulary.MONTHS and (
        place.previous in vocabulary.BEFORE_A_MONTH
        or place.after.lstrip(" ")[:1].isdigit()
        or place.before.rstrip(" ")[-1:].isdigit()
    )


def _is_addressed(place: _Place) -> bool:
    """Whether a lower-case word is used to address or quote someone, as in `thanks will` or `mark, go on`."""
    previous, before, _, after, following = place
    opens = not previous or before.strip() != ""
    closes = not following or after.strip() != ""
    if opens and (closes or following in vocabulary.QUESTION_WORDS):
        return True
    if previous in vocabulary.BEFORE_A_NAME or (after in _APOSTROPHES and following == "s"):
        return True
    return following in vocabulary.AFTER_A_NAME and previous not in vocabulary.SUBJECTS


def _beside_a_name(place: _Place, lexicon: Lexicon) -> bool:
    """Whether the word and its neighbour are one person's full name, as in `will smith`."""
    word = fold(place.word)
    return (place.before == " " and (place.previous, word) in lexicon.pairs) or (
        place.after == " " and (word, place.following) in lexicon.pairs
    )


def _alone(match: re.Match[str]) -> bool:
    """In a script without spaces, whether the characters are a name and not part of another word."""
    text, start, stop = match.string, match.start(), match.end()
    if stop - start == 1:
        return bool(UNSPACED_ROLE.match(text, stop)) or text[start - 1 : start] in ("小", "老")
    edges = text[max(0, start - 1) : start + 1], text[stop - 1 : stop + 1]
    return not (any(map(_KATAKANA.fullmatch, edges)) or _HANGUL.fullmatch(edges[0]))
