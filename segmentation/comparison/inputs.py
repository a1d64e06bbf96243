"""What there is to compare: each dialogue's segmentations, with the crowd's where it may be scored."""

import zlib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from metrics.boundaries import Boundaries
from segmentation.aggregators import DEFAULT, find_aggregator
from segmentation.aggregators.base import Ballots, ballots
from segmentation.comparison.measures import Json
from segmentation.comparison.options import CrowdOptions
from segmentation.errors import Refusal
from segmentation.names.ids import public_ids
from segmentation.origins import Origin
from segmentation.records import CROWD, Corpus, Dialogue
from segmentation.reference import default_reference


@dataclass(frozen=True, slots=True)
class Item:
    dialogue: Dialogue
    ballots: Ballots
    fewest_viewers: int
    cuts: dict[str, Boundaries]
    """Holds `CROWD` only if the dialogue has had enough responses and every gap has a viewer."""
    public_id: str
    """Its id in the snapshot to cite. Random draws go by it, so that the snapshot gives the same numbers."""

    @property
    def seed(self) -> int:
        return zlib.crc32(self.public_id.encode())


@dataclass(frozen=True)
class Material:
    corpus: Corpus
    items: list[Item]
    """In order of dialogue id, so that resampling does not depend on the order of import."""
    names: list[str]
    reference: str
    aggregator: str

    @property
    def utterances(self) -> int:
        return sum(len(item.dialogue) for item in self.items)

    def describe_crowd(self, items: list[Item]) -> Json | None:
        """What the crowd's figures on `items` rest on, and how many of the study's dialogues lack one."""
        if CROWD not in self.names:
            return None
        viewers = [item.fewest_viewers for item in items if CROWD in item.cuts]
        others = [item.dialogue for item in self.items if CROWD not in item.cuts]
        unfinished = sum(dialogue.unfinished for dialogue in others)
        responses = [response for item in self.items for response in item.dialogue.responses]
        return {
            "excluded_volunteers": len({each.volunteer for each in responses if each.excluded}),
            "set_aside_responses": sum(each.set_aside and not each.excluded for each in responses),
            "simulated_responses": sum(each.simulated and each.counts for each in responses),
            "dialogues": len(viewers),
            "fewest_viewers": min(viewers, default=None),
            "unfinished": unfinished,
            "unseen": len(others) - unfinished,
        }


def gather(corpus: Corpus, options: CrowdOptions) -> Material:
    rule = options.aggregator or corpus.aggregator or DEFAULT
    aggregator = find_aggregator(rule)
    found = (name for dialogue in corpus.dialogues for name in dialogue.segmentations)
    names = list(dict.fromkeys([*corpus.segmentations, *found]))
    # A segmentation of unknown origin is not taken for a person's.
    origins = {name: corpus.segmentations.get(name, Origin("model")) for name in names}
    reference = options.reference or corpus.reference or default_reference(origins, own_work(corpus))
    if any(dialogue.responses for dialogue in corpus.dialogues):
        names.insert(0, CROWD)
    if reference != CROWD:
        check_name(reference, names, "segmentation")

    # Aggregated in the study's own order, so that a fitted crowd is the very one that exports hold.
    votes = [ballots(dialogue) for dialogue in corpus.dialogues]
    public = public_ids(dialogue.id for dialogue in corpus.dialogues)
    items = []
    for dialogue, cast, consensus in zip(corpus.dialogues, votes, aggregator(votes), strict=True):
        fewest = int(cast.viewers.min(initial=len(cast.volunteers)))
        crowd = {CROWD: consensus.boundaries} if fewest and not dialogue.unfinished else {}
        items.append(Item(dialogue, cast, fewest, dialogue.segmentations | crowd, public[dialogue.id]))
    items.sort(key=lambda item: item.dialogue.id)
    return Material(corpus, items, names, reference, rule)


def own_work(corpus: Corpus) -> Counter[str]:
    """How many dialogues each segmentation has, less those adjudicated from another one."""
    return Counter(
        name for each in corpus.dialogues for name in each.segmentations if name not in each.derived_from
    )


def check_name(name: str, known: Collection[str], kind: str) -> None:
    if name not in known:
        choices = f"Choose from {', '.join(known)}." if known else "The study has none yet."
        raise Refusal(f"There is no {kind} named {name!r}. {choices}")
