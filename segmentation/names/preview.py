"""What masking does to a study, for its owner to check."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from segmentation.names.lexicon import Lexicon, Transcript
from segmentation.names.masking import Masker
from segmentation.names.mentions import find_mentions, worth_searching
from segmentation.names.speakers import name_words
from segmentation.names.spelling import fold
from segmentation.names.vocabulary import ALSO_WORDS, COMMON_WORDS

EXAMPLES = 2
CONTEXT = 60
"""Characters on each side of a word, in an example."""
SUGGESTIONS = 200

# A word that follows another with only a space or a comma between, and so does not open a sentence.
_INSIDE_A_SENTENCE = re.compile(r" (?:(?<=\w )|(?<=\w, )) *([^\W\d_]{3,})")
# `Im` and `Youre`, as transcripts without punctuation write them.
_CONTRACTION = re.compile(
    r"(?:i|you|we|they|he|she|it|that|there|here|what|who)(?:ll|ve|re|d|s)|(?:do|does|did|ca|wo|is|are|was)nt"
)


@dataclass(frozen=True)
class Example:
    said: str
    shown: str


@dataclass
class MaskedWord:
    word: str
    count: int = 0
    examples: list[Example] = field(default_factory=list)


@dataclass(frozen=True)
class Preview:
    utterances: int
    """How many utterances have a masked word."""
    words: list[MaskedWord]
    """The masked words, commonest first."""
    aliased_speakers: list[str]
    kept_speakers: list[str]
    suggestions: list[str]
    """Words that are written like names and are not masked, the commonest first."""


def preview(lexicon: Lexicon, transcripts: Iterable[Transcript], suggestions: list[str]) -> Preview:
    words: dict[str, MaskedWord] = {}
    aliased: set[str] = set()
    utterances = 0
    for speakers, texts in transcripts:
        masker = Masker(lexicon, speakers)
        aliased.update(masker.aliases)
        for text in (texts[at] for at in worth_searching(texts, lexicon)):
            mentions = find_mentions(text, lexicon)
            utterances += bool(mentions)
            for start, stop, _ in mentions:
                # Each spelling gets its own row, so that the owner sees a wrongly masked `mark` apart from
                # the name Mark.
                entry = words.setdefault(text[start:stop], MaskedWord(text[start:stop]))
                entry.count += 1
                if len(entry.examples) < EXAMPLES:
                    said = _around(text, start, stop)
                    entry.examples.append(Example(said, masker.text(said)))
    return Preview(
        utterances,
        sorted(words.values(), key=lambda entry: (-entry.count, entry.word)),
        sorted(aliased),
        sorted(lexicon.labels - aliased - {""}),
        suggestions,
    )


def _around(text: str, start: int, stop: int) -> str:
    """The word with its context, cut at spaces where there are any."""
    before, after = text[max(0, start - CONTEXT) : start], text[stop : stop + CONTEXT]
    if start > CONTEXT:
        before = "… " + before.split(" ", 1)[-1]
    if stop + CONTEXT < len(text):
        after = after.rsplit(" ", 1)[0] + " …"
    return before + text[start:stop] + after


def suggest(lexicon: Lexicon, transcripts: Iterable[Transcript]) -> list[str]:
    """Words that are capitalised like names but are not masked, commonest first."""
    inside: Counter[str] = Counter()
    for _, texts in transcripts:
        inside.update(_INSIDE_A_SENTENCE.findall("\n".join(texts)))
    found = [
        word
        for word, count in inside.most_common()
        if word.istitle() and (count > inside[word.lower()] or (count > 2 and fold(word) in ALSO_WORDS))
    ]
    known = {*lexicon.forms, *lexicon.exempt, *COMMON_WORDS}
    # Do not suggest `Marias` as well as Maria, since adding Maria masks both.
    known.update(fold(word) + "s" for word in found)
    fresh = (word for word in found if fold(word) not in known and not _CONTRACTION.fullmatch(fold(word)))
    return [word for word in fresh if name_words(word)][:SUGGESTIONS]
