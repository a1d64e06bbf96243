"""A study as plain data: what readers produce, and what methods and exports consume."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from segmentation.origins import Origin

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from metrics.boundaries import Boundaries

Unit = Literal["exchange", "topic", "move"]
UNITS: tuple[Unit, ...] = ("exchange", "topic", "move")

CROWD = "crowd"
"""The reserved name of the consensus, and of the label set that volunteers' labels make."""

UNLABELLED = ""
Labels = list[str | None]
"""One entry an utterance: its label, `UNLABELLED` (rated, and none applies) or `None` (not rated)."""

Codebook = dict[str, str]
"""Each label with its definition, in the researcher's order."""


@dataclass(slots=True)
class Response:
    """One volunteer's marks on the utterances from `start` up to `stop`."""

    volunteer: str
    start: int
    boundaries: Boundaries
    satellites: NDArray[np.bool_] | None = None
    """A flag for each utterance from `start`, or `None` if roles were not marked. It is one short of
    the range where the last utterance opens the next passage, which then owns its role."""
    labels: Labels | None = None
    """The label of each utterance's segment, from `start`; one short likewise."""
    seconds: float | None = None
    wording: int | None = None
    """The version of the instructions and consent text that was shown."""
    excluded: bool = False
    simulated: bool = False
    set_aside: bool = False
    """It came faster than anyone reads, and waits for an owner to take it in."""

    @property
    def counts(self) -> bool:
        return not (self.excluded or self.set_aside)

    @property
    def stop(self) -> int:
        return self.start + len(self.boundaries) + 1


@dataclass(slots=True)
class Dialogue:
    id: str
    speakers: list[str]
    texts: list[str]
    labels: dict[str, Labels] = field(default_factory=dict)
    segmentations: dict[str, Boundaries] = field(default_factory=dict)
    """By name. Never holds `CROWD`, which is derived from `responses`."""
    derived_from: dict[str, str] = field(default_factory=dict)
    """For a segmentation that was adjudicated on this dialogue, the name of its starting point."""
    responses: list[Response] = field(default_factory=list)
    """In order of arrival, excluded ones too."""
    unfinished: bool = False
    """The crowd has not had enough responses here to be scored."""

    def __len__(self) -> int:
        return len(self.texts)


@dataclass(slots=True)
class Corpus:
    dialogues: list[Dialogue] = field(default_factory=list)
    unit: Unit | None = None
    """`None` only for files that do not say."""
    codebook: Codebook = field(default_factory=dict)
    segmentations: dict[str, Origin] = field(default_factory=dict)
    label_sets: dict[str, Origin] = field(default_factory=dict)
    aggregator: str | None = None
    reference: str | None = None
    """The study's choice of each, or `None` where it leaves that to the default."""
