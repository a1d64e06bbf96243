"""Finding the names in a speaker's label. `Ms. Lee` has one, and `Student 2` has none."""

import re
from collections.abc import Collection, Iterator

from segmentation.names.spelling import EMAIL, UNSPACED_RUN, WORD, fold
from segmentation.names.vocabulary import ROLE_CODES, ROLES, TITLES, UNSPACED_ROLES

UNSPACED_ROLE = re.compile("|".join(sorted(UNSPACED_ROLES, key=len, reverse=True)))
_ASIDE = re.compile(r"[(\[（]([^()\[\]（）]*)[)\]）]")
_JOINED = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]{2,})+")
_CAMEL_CASE = re.compile(r"([A-Z][a-z]{2,})([A-Z][a-z]{2,})")
_HAN_OR_HANGUL = re.compile("[\u3005\u3400-\u9fff\uac00-\ud7af]{3,4}")
_LONG_NUMBER = re.compile(r"(?:\d[ ()-]{0,2}){6}")


def name_words(label: str) -> list[str]:
    """The words that may be somebody's name, as the label spells them."""
    label = EMAIL.sub(r"\1", label)
    asides = []
    while found := _ASIDE.findall(label):
        asides += found
        label = _ASIDE.sub(" ", label)
    words = list(_candidates(label))
    named = bool(words)
    for aside in asides:
        # If there is a name outside the brackets, what is inside is usually a remark or a job title.
        inside = WORD.findall(aside)
        short_name = len(inside) <= 2 and aside.istitle() and "," not in aside
        if not named or short_name or not inside or fold(inside[0]) in TITLES:
            words += _candidates(aside)
    return words


def identifies(label: str, exempt: Collection[str]) -> bool:
    """Whether the label could tell who spoke: it holds a name, an address or a telephone number."""
    if fold(label.strip()) in exempt:
        return False
    if EMAIL.search(label) or _LONG_NUMBER.search(label):
        return True
    return any(key(word) not in exempt for word in name_words(label))


def key(word: str) -> str:
    """The form under which a word is stored in the lexicon."""
    return word if not word.isascii() and UNSPACED_RUN.match(word) else fold(word)


def _candidates(text: str) -> Iterator[str]:
    for word in WORD.findall(text):
        if _could_be_name(word):
            yield word
            if halves := _CAMEL_CASE.fullmatch(word):
                yield from filter(_could_be_name, halves.groups())
    # Transcripts without punctuation write O'Neil as ONeil, and Jo-Anne as JoAnne.
    for joined in _JOINED.findall(text):
        pieces = WORD.findall(joined)
        if any(map(_could_be_name, pieces)):
            yield "".join(pieces)
    for run in UNSPACED_RUN.findall(UNSPACED_ROLE.sub(" ", text)):
        yield run
        # In Chinese and Korean, family and given names are written as one word, but are also used separately.
        if _HAN_OR_HANGUL.fullmatch(run):
            yield from (run[:2], run[-2:])
            if len(run) == 3:
                yield run[0]


def _could_be_name(word: str) -> bool:
    folded = fold(word)
    if len(folded) < 2 or folded in ROLES or (folded.endswith("s") and folded[:-1] in ROLES):
        return False
    return not (folded in ROLE_CODES and (word.isupper() or folded == "ss"))
