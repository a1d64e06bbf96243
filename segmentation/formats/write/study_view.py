"""What the writers are given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from metrics.boundaries import Boundaries
from segmentation.aggregators.base import Consensus, ballots, counted
from segmentation.aggregators.plurality import crowd_labels, crowd_roles
from segmentation.records import CROWD, Corpus, Dialogue


class Crowd(NamedTuple):
    votes: list[int]
    viewers: list[int]
    consensus: Consensus
    segmentations: dict[str, Boundaries]
    """The dialogue's own, and the crowd's if every gap has a viewer."""


@dataclass(frozen=True)
class StudyView:
    """A study at one moment, read a dialogue at a time so that its size does not matter."""

    header: Corpus
    dialogues: Callable[[], Iterator[Dialogue]]
    aggregator: str
    consensus: Callable[[Dialogue], Consensus]
    about: Callable[[], dict[str, Any]]
    """Settings and versions, for the archive."""

    def crowd(self, dialogue: Dialogue) -> Crowd:
        tally, consensus = ballots(dialogue), self.consensus(dialogue)
        viewers = tally.viewers.tolist()
        whole = {CROWD: consensus.boundaries} if tally.volunteers and all(viewers) else {}
        return Crowd(tally.votes.tolist(), viewers, consensus, dialogue.segmentations | whole)


def crowd_details(dialogue: Dialogue, consensus: Consensus) -> dict[str, list[Any]]:
    """Whichever the crowd gives of `probabilities` (a gap), `roles` and `labels` (an utterance)."""
    details: dict[str, list[Any]] = {}
    if consensus.probabilities is not None:
        # A gap that nobody saw has NaN, the one value that differs from itself.
        details["probabilities"] = [p if p == p else None for p in consensus.probabilities.round(6).tolist()]
    if any(response.satellites is not None for response in counted(dialogue)):
        details["roles"] = crowd_roles(dialogue)
    if any(response.labels is not None for response in counted(dialogue)):
        details["labels"] = crowd_labels(dialogue)
    return details
