"""The crowd's role and label for each utterance: the most frequent answer, or unknown on a tie.

The study's aggregator only decides boundaries, and plays no part here.
"""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from segmentation.aggregators.base import counted
from segmentation.records import Dialogue, Labels, Response

Role = Literal["nucleus", "satellite"]
ROLES: tuple[Role, ...] = ("nucleus", "satellite")
NO_ANSWER = -1


def crowd_roles(dialogue: Dialogue) -> list[Role | None]:
    answers = [(each, each.satellites) for each in counted(dialogue) if each.satellites is not None]
    return [None if code == NO_ANSWER else ROLES[code] for code in _winners(len(dialogue), answers, 2)]


def crowd_labels(dialogue: Dialogue) -> Labels:
    """A vote that no label applies is a vote like any other. An utterance that nobody rated is `None`."""
    given = [(each, each.labels) for each in counted(dialogue) if each.labels is not None]
    names = sorted({label for _, labels in given for label in labels if label is not None})
    codes = {name: code for code, name in enumerate([None, *names], NO_ANSWER)}
    answers = [(each, np.array([codes[label] for label in labels], dtype=np.int32)) for each, labels in given]
    winners = _winners(len(dialogue), answers, len(names))
    return [None if code == NO_ANSWER else names[code] for code in winners]


def _winners(
    length: int, answers: Sequence[tuple[Response, NDArray[np.bool_ | np.int32]]], choices: int
) -> Iterable[int]:
    """Each utterance's most frequent answer. Where a volunteer answered twice, the earlier one is used."""
    if not answers or not choices:
        return [NO_ANSWER] * length
    rows = {name: row for row, name in enumerate({response.volunteer for response, _ in answers})}
    table = np.full((len(rows), length), NO_ANSWER, dtype=np.int32)
    for response, codes in reversed(answers):
        place = table[rows[response.volunteer], response.start : response.start + len(codes)]
        np.copyto(place, codes, where=codes != NO_ANSWER)
    # Only the pairs of utterance and answer that occur are counted, since labels can be thousands.
    given = table != NO_ANSWER
    pairs, tally = np.unique(np.nonzero(given)[1] * choices + table[given], return_counts=True)
    utterances, answered = np.divmod(pairs, choices)
    most = np.zeros(length, dtype=tally.dtype)
    np.maximum.at(most, utterances, tally)
    leading = tally == most[utterances]
    best = np.full(length, NO_ANSWER)
    best[utterances[leading]] = answered[leading]
    clear = np.bincount(utterances[leading], minlength=length) == 1
    winners: list[int] = np.where(clear, best, NO_ANSWER).tolist()
    return winners
