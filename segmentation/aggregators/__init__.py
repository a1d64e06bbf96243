"""Aggregators turn volunteers' responses into one segmentation, the consensus.

To add one, write its function in a new file here and give it a line in `AGGREGATORS`. `Counting` and
`Fitted` in `base.py` say what the function takes and returns.
"""

from collections.abc import Iterable
from functools import partial

from segmentation.aggregators.base import Aggregator, Consensus, Counting, CountingRule, Fitted, collect_votes
from segmentation.aggregators.majority import majority_boundaries
from segmentation.aggregators.peak import peak_boundaries
from segmentation.aggregators.weighted.fit import weighted_consensus
from segmentation.errors import Refusal
from segmentation.records import Dialogue

AGGREGATORS: dict[str, Aggregator] = {
    "peak": Counting(peak_boundaries),
    "peak-strict": Counting(partial(peak_boundaries, strict=True)),
    "majority": Counting(majority_boundaries, threshold=("half", 0.5)),
    "weighted": Fitted(weighted_consensus),
}

DEFAULT = "peak"
"""The aggregator for a corpus that belongs to no study. A study has its own setting."""


def find_aggregator(name: str) -> Aggregator:
    if name not in AGGREGATORS:
        raise Refusal(f"There is no aggregator {name!r}. Choose from {', '.join(AGGREGATORS)}.")
    return AGGREGATORS[name]


def is_fitted(name: str) -> bool:
    return isinstance(AGGREGATORS.get(name), Fitted)


def counting_rule(name: str) -> tuple[str, CountingRule]:
    """The name and rule of this aggregator or, if it is a fitted one, of the default aggregator."""
    aggregator = find_aggregator(name)
    return (name, aggregator.rule) if isinstance(aggregator, Counting) else counting_rule(DEFAULT)


def aggregate(name: str, dialogues: Iterable[Dialogue]) -> list[Consensus]:
    return find_aggregator(name)([collect_votes(dialogue) for dialogue in dialogues])
