"""The label sets that gold-free scores read, and the dialogues on which they can be read."""

from dataclasses import dataclass

from metrics.goldfree import Labelled, encode
from segmentation.aggregators.plurality import crowd_labels
from segmentation.comparison.inputs import Item, Material, check_name
from segmentation.comparison.options import Options
from segmentation.records import CROWD, UNLABELLED, Corpus, Labels


@dataclass(frozen=True)
class LabelSet:
    name: str
    usable: dict[str, Labels]
    """By dialogue id, without those that are left out."""
    labels: frozenset[str]
    """Those that it uses anywhere in the study."""


@dataclass(frozen=True)
class Reading:
    first: LabelSet | None
    second: LabelSet | None
    classes: int
    released: bool

    def encode(self, item: Item) -> tuple[Labelled | None, Labelled | None]:
        first, second = (each and each.usable.get(item.dialogue.id) for each in (self.first, self.second))
        if not first:
            return None, None
        encoded = encode(first, second) if second else encode(first)
        return encoded[0], encoded[1] if second else None


def label_names(corpus: Corpus) -> list[str]:
    names = sorted({*corpus.label_sets, *(name for dialogue in corpus.dialogues for name in dialogue.labels)})
    if any(response.labels for dialogue in corpus.dialogues for response in dialogue.responses):
        names.append(CROWD)
    return list(dict.fromkeys(names))


def read_labels(material: Material, options: Options) -> Reading:
    known = label_names(material.corpus)
    for asked in filter(None, (options.labels, options.second_labels)):
        check_name(asked, known, "label set")
    # A study file or a run may spell them `Human` and `AI`. The lower-case name sorts last, and so wins.
    folded = {name.lower(): name for name in known}
    usual = [folded[name] for name in ("human", "ai") if name in folded]
    first = options.labels or next(iter(usual + known), None)
    released = options.convention == "released-code"
    if first is None:
        return Reading(None, None, 1 + len(material.corpus.codebook), released)
    scored = _collect(material, first, released)
    if options.second_labels:
        other: LabelSet | None = _collect(material, options.second_labels, released)
    else:
        # Unless that is asked for, a label set is not set against itself, which would score a perfect 0.
        names = [name for name in known if name != first and (name == folded.get("ai") or not usual)]
        candidates = (_collect(material, name, released) for name in names)
        other = next((each for each in candidates if _same_scheme(scored, each)), None)
    return Reading(scored, other, 1 + (len(material.corpus.codebook) or len(scored.labels)), released)


def _same_scheme(first: LabelSet, second: LabelSet) -> bool:
    """They share half of the smaller set's labels. Unrelated schemes often share one, such as "None"."""
    shared = len(first.labels & second.labels)
    return shared > 0 and 2 * shared >= min(len(first.labels), len(second.labels))


def _collect(material: Material, name: str, keep_unlabelled: bool) -> LabelSet:
    origin = material.corpus.label_sets.get(name)
    # A file says "no label" by silence. A run that has no result for a dialogue has not rated it.
    by_run = origin is not None and origin.method is not None
    usable, used = {}, set[str | None]()
    for item in material.items:
        if name == CROWD:
            labels = crowd_labels(item.dialogue) if CROWD in item.cuts else None
        else:
            labels = item.dialogue.labels.get(name)
            if labels is None and not by_run:
                labels = [UNLABELLED] * len(item.dialogue)
        if labels is not None:
            distinct = set(labels)
            used |= distinct
            half_rated = 2 * labels.count(None) <= len(labels)
            if half_rated and (keep_unlabelled or any(distinct)):
                usable[item.dialogue.id] = labels
    return LabelSet(name, usable, frozenset(filter(None, used)))
