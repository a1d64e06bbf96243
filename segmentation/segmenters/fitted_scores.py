"""Methods that learn from the whole study score every gap in their fit, and keep only those scores.

A worker that cuts from such a fit needs no model and no other dialogue, and nothing in it is text.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segmentation.errors import Refusal
from segmentation.records import Dialogue
from segmentation.segmenters.base import Fit

Columns = Mapping[str, NDArray[Any]]
"""What is kept of one dialogue: arrays of one length, by name."""


def content_key(dialogue: Dialogue) -> int:
    """Equal for copies of a dialogue, whatever their ids, so that none is learned from its own copy."""
    return _key(dialogue.texts)


def store(kept: Sequence[tuple[Dialogue, Columns]], report: dict[str, Any]) -> Fit:
    names = list(kept[0][1])
    arrays = {name: np.concatenate([columns[name] for _, columns in kept]) for name in names}
    arrays["dialogues"] = np.array([_key([each.id, each.texts]) for each, _ in kept], dtype=np.int64)
    arrays["edges"] = np.cumsum([0, *(len(columns[names[0]]) for _, columns in kept)])
    return Fit(arrays, report)


def stored(dialogue: Dialogue, fit: Fit, *names: str) -> list[NDArray[Any]]:
    places = np.flatnonzero(fit.arrays["dialogues"] == _key([dialogue.id, dialogue.texts]))
    if not len(places):
        raise Refusal("This dialogue was added or changed after the method was fitted. Run it again.")
    start, stop = fit.arrays["edges"][places[0] : places[0] + 2]
    return [fit.arrays[name][start:stop] for name in names]


def _key(value: object) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(value).encode()).digest()[:8], signed=True)
