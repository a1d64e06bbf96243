"""A study's consensus under any aggregator, for exports, the API and pages."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from annotate.jobs.derived import Latest, latest
from annotate.models import Study
from annotate.snapshot import consistent, stream_dialogues
from annotate.stamps import stamp
from metrics.boundaries import from_text, to_text
from segmentation import records
from segmentation.aggregators import DEFAULT, FITTED, aggregate, find_aggregator
from segmentation.aggregators.base import Ballots, Consensus, ballots, counted


@dataclass(frozen=True, slots=True)
class Fitted:
    """One dialogue's part of a fit to the whole study."""

    responses: int
    votes: Ballots
    consensus: Consensus


@dataclass(frozen=True, slots=True)
class Shown:
    """What a page can show of one dialogue's consensus at once."""

    consensus: Consensus | None
    """`None` until the worker has first fitted this dialogue."""
    responses: int
    """How many of this dialogue's counted responses it covers."""
    current: bool


def fit_study(study: Study, name: str) -> dict[str, Fitted]:
    """By the dialogue's name."""
    with consistent():
        read = {each.id: (len(counted(each)), ballots(each)) for each in stream_dialogues(study, text=False)}
    found = FITTED[name]([votes for _, votes in read.values()])
    return {key: Fitted(*read[key], consensus) for key, consensus in zip(read, found, strict=True)}


def for_study(study: Study, name: str = DEFAULT) -> Callable[[records.Dialogue], Consensus]:
    """The current consensus of any of the study's dialogues. Call and use it inside one `consistent()`."""
    if name in FITTED:
        found = _fit_for(stamp(study), study, name)
        return lambda dialogue: found[dialogue.id]
    aggregator = find_aggregator(name)
    return lambda dialogue: aggregator([ballots(dialogue)])[0]


@lru_cache(maxsize=2)
def _fit_for(state: Hashable, study: Study, name: str) -> dict[str, Consensus]:
    """Kept until `state` changes, since every page of a list needs the fit to the whole study."""
    return {key: each.consensus for key, each in fit_study(study, name).items()}


def for_page(study: Study, record: records.Dialogue, name: str = DEFAULT) -> Shown:
    """The live consensus or, for a fitted aggregator, the worker's latest.

    It never fits, but it may queue a fit, so do not call it inside `consistent()`.
    """
    if name not in FITTED:
        return Shown(aggregate(name, [record])[0], len(counted(record)), current=True)
    return from_fit(latest(study, name), record)


def from_fit(found: Latest, record: records.Dialogue) -> Shown:
    """One dialogue's part of the fit that the worker stored."""
    stored = found.value.get(record.id) if found.value else None
    if stored is None:
        return Shown(None, 0, current=False)
    # Since the fit, an exclusion or a withdrawal may have left gaps that nobody saw.
    seen = ballots(record).viewers > 0
    probabilities = np.where(seen, np.array(stored["probabilities"].split(), dtype=np.float64), np.nan)
    consensus = Consensus(from_text(stored["boundaries"]) & seen, probabilities)
    return Shown(consensus, stored["responses"], found.current)


def derive_weighted(study: Study, options: dict[str, Any]) -> dict[str, Any]:
    """The fit as the worker stores it. Rows are text, which a page skips far faster than lists."""
    return {
        key: {
            "responses": each.responses,
            "boundaries": to_text(each.consensus.boundaries),
            "probabilities": " ".join(map(str, np.asarray(each.consensus.probabilities).tolist())),
        }
        for key, each in fit_study(study, "weighted").items()
    }
