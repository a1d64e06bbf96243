"""A study's consensus under any aggregator, for exports, the API and pages."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotate.models import Study
from annotate.results.store import Latest, current_value, latest
from annotate.studies.snapshot import consistent, stream_dialogues
from metrics.boundaries import from_text, to_text
from segmentation import records
from segmentation.aggregators import FITTED, aggregate, find_aggregator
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
    """`None` in a large study, until the worker has first fitted this dialogue."""
    responses: int
    """How many of this dialogue's counted responses it covers."""
    current: bool
    fit_stamp: str = ""
    """The state of the study that a fitted consensus is of."""


def fit_study(study: Study, name: str) -> dict[str, Fitted]:
    """By the dialogue's name."""
    with consistent():
        read = {each.id: (len(counted(each)), ballots(each)) for each in stream_dialogues(study, text=False)}
    found = FITTED[name]([votes for _, votes in read.values()])
    return {key: Fitted(*read[key], consensus) for key, consensus in zip(read, found, strict=True)}


def choose_aggregator(study: Study, name: str | None = None) -> str:
    """The aggregator that a request names, or else the study's. An unknown one is refused."""
    chosen = name or study.aggregator_in_use
    find_aggregator(chosen)
    return chosen


def for_study(study: Study, name: str = "") -> Callable[[records.Dialogue], Consensus]:
    """The current consensus of any of the study's dialogues. Call and use it inside one `consistent()`."""
    name = choose_aggregator(study, name)
    if name in FITTED:
        fit = current_value(study, name)
        return lambda dialogue: _read(fit[dialogue.id])
    return lambda dialogue: aggregate(name, [dialogue])[0]


def for_page(study: Study, record: records.Dialogue, name: str = "") -> Shown:
    """The current consensus or, where fitting the study would take long, the worker's latest.

    It may store or queue a fit, so do not call it inside `consistent()`.
    """
    name = choose_aggregator(study, name)
    if name not in FITTED:
        return Shown(aggregate(name, [record])[0], len(counted(record)), current=True)
    return from_fit(latest(study, name), record)


def from_fit(found: Latest, record: records.Dialogue) -> Shown:
    """One dialogue's part of a stored fit."""
    stored = found.value.get(record.id) if found.value else None
    # An import can replace a dialogue that nobody has marked by one of another length.
    if stored is None or len(stored["boundaries"]) != len(record) - 1:
        return Shown(None, 0, current=False)
    # Since the fit, an exclusion may have left gaps that nobody saw.
    fitted, seen = _read(stored), ballots(record).viewers > 0
    consensus = Consensus(fitted.boundaries & seen, np.where(seen, np.asarray(fitted.probabilities), np.nan))
    return Shown(consensus, stored["responses"], found.current, found.stamp)


def _read(stored: dict[str, Any]) -> Consensus:
    probabilities = np.array(stored["probabilities"].split(), dtype=np.float64)
    return Consensus(from_text(stored["boundaries"]), probabilities)


def shortfall(study: Study) -> str:
    """What pages call a dialogue that lacks the responses to be scored. A closed study gets no more."""
    return "too few viewers" if study.state == Study.State.CLOSED else "provisional"


def derive_weighted(study: Study, options: dict[str, Any]) -> dict[str, Any]:
    """The fit as it is stored. Rows are text, which a page skips far faster than lists."""
    return {
        key: {
            "responses": each.responses,
            "boundaries": to_text(each.consensus.boundaries),
            "probabilities": " ".join(map(str, np.asarray(each.consensus.probabilities).tolist())),
        }
        for key, each in fit_study(study, "weighted").items()
    }
