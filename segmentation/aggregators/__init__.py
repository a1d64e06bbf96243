"""Rules that turn volunteers' responses into one segmentation."""

from collections.abc import Iterable
from functools import partial

from segmentation.aggregators.base import Aggregator, Consensus, CountingRule, ballots
from segmentation.aggregators.majority import majority_boundaries
from segmentation.aggregators.peak import peak_boundaries
from segmentation.aggregators.weighted.fit import weighted_consensus
from segmentation.errors import Refusal
from segmentation.records import Dialogue

DEFAULT = "peak"
"""For a corpus that belongs to no study. A study has its own setting."""
COUNTING: dict[str, CountingRule] = {
    "peak": peak_boundaries,
    "peak-strict": partial(peak_boundaries, strict=True),
    "majority": majority_boundaries,
}
FITTED: dict[str, Aggregator] = {"weighted": weighted_consensus}
"""These learn from the whole study, and so must be given all of it."""


def _by_dialogue(rule: CountingRule) -> Aggregator:
    return lambda study: [Consensus(rule(each.votes, each.viewers)) for each in study]


AGGREGATORS: dict[str, Aggregator] = {name: _by_dialogue(rule) for name, rule in COUNTING.items()} | FITTED


def find_aggregator(name: str) -> Aggregator:
    if name not in AGGREGATORS:
        raise Refusal(f"There is no aggregator {name!r}. Choose from {', '.join(AGGREGATORS)}.")
    return AGGREGATORS[name]


def aggregate(name: str, dialogues: Iterable[Dialogue]) -> list[Consensus]:
    return find_aggregator(name)([ballots(dialogue) for dialogue in dialogues])
