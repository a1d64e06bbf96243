"""The JSON from which `static/js/peaks.js` draws a dialogue's chart of votes.

Lists of votes, viewers and scores have an entry for each utterance, which describes the gap before it. A
boundary is given as the index of the utterance that follows it.
"""

from typing import Any

import numpy as np

from annotate.models import Dialogue
from annotate.results.vote_chart import Sheet
from metrics.boundaries import Boundaries
from segmentation.aggregators import FITTED
from segmentation.aggregators.peak import peak_boundaries
from segmentation.aggregators.plurality import crowd_labels, crowd_roles
from segmentation.records import CROWD


def page_state(dialogue: Dialogue, sheet: Sheet) -> dict[str, Any]:
    record, consensus, reference = sheet.record, sheet.shown.consensus, sheet.ringed(None)
    return {
        "version": sheet.version,
        "length": len(record),
        "aggregator": sheet.aggregator,
        "votes": [0, *sheet.votes.tolist()],
        "viewers": [0, *sheet.viewers.tolist()],
        "evenViewers": sheet.even_viewers,
        "threshold": dict(zip(("name", "share"), sheet.threshold, strict=True)),
        "counted": sheet.responses,
        "shortfall": sheet.shortfall,
        "whyNoVotes": sheet.why_no_votes,
        "crowd": _openers(consensus.boundaries) if consensus else None,
        "fit": _fit(sheet) if sheet.aggregator in FITTED else None,
        "reference": reference.name if reference else "",
        "tracks": [
            {
                "name": track.name,
                "model": track.model,
                "note": track.note,
                "cuts": _openers(track.boundaries),
                "scores": _rounded(track.scores),
                "curve": track.curve if track.scores else "",
            }
            for track in sheet.tracks
        ],
        "responses": [
            {
                "volunteer": response.volunteer,
                "start": response.start,
                "stop": response.stop,
                "cuts": _openers(response.boundaries, response.start),
                "excluded": response.excluded,
                "setAside": response.set_aside and not response.excluded,
            }
            for response in record.responses
        ],
        "simulated": any(response.simulated and response.counts for response in record.responses),
        "satellites": [index for index, role in enumerate(crowd_roles(record)) if role == "satellite"],
        "labelSets": _label_sets(sheet),
        "redacted": {index: record.texts[index] for index in dialogue.redacted},
    }


def _fit(sheet: Sheet) -> dict[str, Any]:
    """How current a fitted consensus is, its probabilities, and where it differs from the peak rule."""
    fit: dict[str, Any] = {"covers": sheet.shown.responses, "current": sheet.shown.current, "differs": []}
    if consensus := sheet.shown.consensus:
        fit["differs"] = _openers(consensus.boundaries != peak_boundaries(sheet.votes, sheet.viewers))
        if consensus.probabilities is not None:
            fit["probabilities"] = _rounded(consensus.probabilities.tolist())
    return fit


def _label_sets(sheet: Sheet) -> list[dict[str, Any]]:
    named, voted = dict(sheet.record.labels), crowd_labels(sheet.record)
    if any(label is not None for label in voted):
        named[CROWD] = voted
    return [
        {"name": name, "model": name in sheet.model_labelled, "labels": labels}
        for name, labels in named.items()
    ]


def _openers(boundaries: Boundaries, start: int = 0) -> list[int]:
    """The index of the utterance after each boundary."""
    openers: list[int] = (np.flatnonzero(boundaries) + start + 1).tolist()
    return openers


def _rounded(values: list[float] | None) -> list[float | None] | None:
    if values is None:
        return None
    return [None, *(None if np.isnan(value) else round(value, 3) for value in values)]
