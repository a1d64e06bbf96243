"""The label sets that gold-free scores read, and the dialogues on which they can be read."""

from dataclasses import dataclass

from metrics.goldfree import Labelled, encode
from segmentation.aggregators.plurality import crowd_labels
from segmentation.comparison.inputs import PreparedDialogue, PreparedStudy, check_name
from segmentation.comparison.options import Options
from segmentation.records import CROWD, UNLABELLED, Corpus, Labels


@dataclass(frozen=True)
class LabelSet:
    name: str
    usable: dict[str, Labels]
    """The labels by dialogue id, for the dialogues that have enough of them to be scored."""
    labels: frozenset[str]
    """Every label that the set uses anywhere in the study."""

    def count_left_out(self, dialogues: list[PreparedDialogue]) -> int:
        return sum(dialogue.record.id not in self.usable for dialogue in dialogues)


@dataclass(frozen=True)
class ChosenLabels:
    """The label set that gold-free scores read, and a second one to compare it with in `human_ai_js`."""

    first: LabelSet | None
    second: LabelSet | None
    classes: int
    """The number of labels, and one more for "unlabelled". Entropy is scaled by it."""
    released: bool
    """Whether to score as the paper's released script does, and not by the paper's formulas."""

    def encode(self, dialogue: PreparedDialogue) -> tuple[Labelled | None, Labelled | None]:
        first, second = (
            each.usable.get(dialogue.record.id) if each else None for each in (self.first, self.second)
        )
        if not first:
            return None, None
        encoded = encode(first, second) if second else encode(first)
        return encoded[0], encoded[1] if second else None


def label_names(corpus: Corpus) -> list[str]:
    names = sorted({*corpus.label_sets, *(name for dialogue in corpus.dialogues for name in dialogue.labels)})
    if any(response.labels for dialogue in corpus.dialogues for response in dialogue.responses):
        names.append(CROWD)
    return list(dict.fromkeys(names))


def choose_labels(study: PreparedStudy, options: Options) -> ChosenLabels:
    known = label_names(study.corpus)
    for asked in filter(None, (options.labels, options.second_labels)):
        check_name(asked, known, "label set")
    # A study file or a run may spell them `Human` and `AI`. The lower-case name sorts last, and so wins.
    folded = {name.lower(): name for name in known}
    usual = [folded[name] for name in ("human", "ai") if name in folded]
    first = options.labels or next(iter(usual + known), None)
    released = options.convention == "released-code"
    if first is None:
        return ChosenLabels(None, None, 1 + len(study.corpus.codebook), released)
    scored = _collect(study, first, released)
    if options.second_labels:
        other: LabelSet | None = _collect(study, options.second_labels, released)
    else:
        # The default second set is never the first one again, since that would score a perfect 0.
        names = [name for name in known if name != first and (name == folded.get("ai") or not usual)]
        candidates = (_collect(study, name, released) for name in names)
        other = next((each for each in candidates if _same_scheme(scored, each)), None)
    return ChosenLabels(scored, other, 1 + (len(study.corpus.codebook) or len(scored.labels)), released)


def _same_scheme(first: LabelSet, second: LabelSet) -> bool:
    """Whether they share half of the smaller set's labels.

    One shared label is not enough, since unrelated coding schemes often both have one such as "None".
    """
    shared = len(first.labels & second.labels)
    return shared > 0 and 2 * shared >= min(len(first.labels), len(second.labels))


def _collect(study: PreparedStudy, name: str, keep_unlabelled: bool) -> LabelSet:
    origin = study.corpus.label_sets.get(name)
    # Where an imported set has nothing for a dialogue, no label applies there. Where a model's run has
    # nothing, the model has not rated the dialogue.
    by_run = origin is not None and origin.method is not None
    usable, used = {}, set[str | None]()
    for dialogue in study.dialogues:
        if name == CROWD:
            labels = crowd_labels(dialogue.record) if CROWD in dialogue.segmentations else None
        else:
            labels = dialogue.record.labels.get(name)
            if labels is None and not by_run:
                labels = [UNLABELLED] * len(dialogue.record)
        if labels is not None:
            distinct = set(labels)
            used |= distinct
            half_rated = 2 * labels.count(None) <= len(labels)
            if half_rated and (keep_unlabelled or any(distinct)):
                usable[dialogue.record.id] = labels
    return LabelSet(name, usable, frozenset(filter(None, used)))
