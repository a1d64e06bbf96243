"""The utterances that an encoder reads, which are those with text.

A blank one would look like a change of topic on both of its sides. It stays with the segment before it.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmentation.embedding.encoder import Encoder, Vectors
from segmentation.embedding.sentences import SentenceEncoder
from segmentation.errors import Refusal
from segmentation.records import Dialogue
from segmentation.segmenters.base import P, Segmenter
from segmentation.segmenters.fitted_scores import content_key

GROUP_UTTERANCES = 40_000
"""About the most that are fitted together, which bounds memory. Quality levels off far below it."""


class TextSegmenter(Segmenter[P]):
    """A method that is fitted to what the whole study says."""

    fitted = True

    @cached_property
    def encoder(self) -> Encoder:
        return SentenceEncoder()

    def prepare(self, dialogues: Sequence[Dialogue]) -> None:
        self.encoder.fill(spoken_texts(*dialogues), self.context.cache, self.context.advance)


def spoken_texts(*dialogues: Dialogue) -> list[str]:
    return [text for dialogue in dialogues for text in dialogue.texts if text.strip()]


def required_texts(dialogues: Sequence[Dialogue]) -> list[str]:
    if texts := spoken_texts(*dialogues):
        return texts
    raise Refusal("This method reads what was said, and no utterance in this study has any text.")


def on_all_gaps(dialogue: Dialogue, values: NDArray[Any]) -> NDArray[Any]:
    """Spread values over the dialogue's gaps from those between utterances with text; the rest get 0."""
    spoken = np.flatnonzero([bool(text.strip()) for text in dialogue.texts])
    spread = np.zeros(len(dialogue) - 1, dtype=values.dtype)
    spread[spoken[1:] - 1] = values
    return spread


def embedded_groups(
    dialogues: Sequence[Dialogue], encoder: Encoder, folder: Path, advance: Callable[[float], None]
) -> Iterator[tuple[list[Dialogue], list[Vectors]]]:
    """The study in even groups, with each dialogue's vectors. The order of import makes no difference."""
    texts = required_texts(dialogues)
    encoder.fill(texts, folder, lambda done: advance(done / 2))
    encoder.release()
    nothing = encoder.embed(texts[:1], folder)[:0]
    ordered = sorted(dialogues, key=content_key)
    sizes = np.array([len(dialogue) for dialogue in ordered])
    count = -(-sizes.sum() // GROUP_UTTERANCES)
    places = (sizes.cumsum() - sizes) * count // sizes.sum()
    for place in np.unique(places):
        advance(float(0.5 + place / count / 2))
        group = [ordered[index] for index in np.flatnonzero(places == place)]
        yield group, [encoder.embed(said, folder) if (said := spoken_texts(d)) else nothing for d in group]
