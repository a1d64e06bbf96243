"""How an imported codebook changes the study's codebook."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from segmentation.errors import Refusal
from segmentation.formats import limits
from segmentation.formats.read.values import fold
from segmentation.records import CROWD, Codebook


@dataclass
class Redefined:
    label: str
    old: str
    new: str


@dataclass
class Absent:
    """A label of the study's codebook that the file lacks."""

    label: str
    utterances: int
    """How many utterances have it in the study's label sets."""
    votes: int
    """How many times volunteers gave it to an utterance."""


@dataclass
class CodebookChange:
    added: list[str]
    redefined: list[Redefined]
    absent: list[Absent]
    removes: bool
    """Whether the absent labels are removed. Otherwise they stay."""

    def apply(self, held: Codebook, offered: Codebook) -> Codebook:
        """The study's new codebook, from the one that it has (`held`) and the imported one (`offered`)."""
        if self.removes or not self.absent:
            codebook = offered
        else:
            spelt = {fold(label): label for label in held}
            codebook = held | {spelt.get(fold(label), label): text for label, text in offered.items()}
        if len(codebook) > limits.CODEBOOK_LABELS:
            raise Refusal(
                f"The codebook would have {len(codebook):,} labels, and the limit is "
                f"{limits.CODEBOOK_LABELS}. Remove labels from the study's codebook or from the file."
            )
        return codebook


def compare_codebooks(
    held: Codebook,
    offered: Codebook,
    stored: Mapping[str, Counter[str | None]],
    *,
    replace: bool,
    published: bool,
) -> CodebookChange:
    """Compare the study's codebook (`held`) with the imported one (`offered`).

    Labels that the imported one lacks are removed if `replace` is set, or if the study is a draft and none of
    them is in use. `stored` counts the labels in each of the study's label sets.
    """
    utterances, votes = Counter[str](), Counter[str]()
    for name, counts in stored.items():
        totals = votes if name == CROWD else utterances
        for label, count in counts.items():
            totals[fold(label or "")] += count
    known = {fold(label): label for label in held}
    definitions = {fold(label): text for label, text in offered.items()}
    absent = [
        Absent(label, utterances[key], votes[key]) for key, label in known.items() if key not in definitions
    ]
    return CodebookChange(
        added=[label for label in offered if fold(label) not in known],
        redefined=[
            Redefined(label, held[label], definitions[key])
            for key, label in known.items()
            if definitions.get(key, held[label]) != held[label]
        ],
        absent=absent,
        removes=replace or not (published or any(each.utterances or each.votes for each in absent)),
    )
