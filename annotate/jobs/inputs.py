"""What a run reads: frozen when it starts, and fingerprinted so that a later change shows."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Sum, TextField
from django.db.models.functions import Cast

from annotate.access import Right, rights_in
from annotate.jobs.methods import Method
from annotate.models import Cut, Dialogue, Labelling, Study, User
from annotate.passages import unfinished
from annotate.snapshot import stream_dialogues
from metrics.boundaries import to_text
from segmentation import records
from segmentation.aggregators import DEFAULT, aggregate
from segmentation.aggregators.base import ballots
from segmentation.errors import Refusal
from segmentation.segmenters.base import Inputs


@dataclass(frozen=True)
class Fingerprints:
    whole: str
    dialogues: dict[int, str]


def find_memory(study: Study, needs: Inputs, user: User | None) -> Study | None:
    """The study whose labels the method reads. The terminal, which has no user, may read any."""
    if not needs.labels:
        return None
    memory = Study.objects.filter(slug=needs.labels_study or study.slug).first()
    if memory is None or (user and Right.RESULTS not in rights_in(user, memory)):
        raise Refusal(f"There is no study named {needs.labels_study!r} whose labels you may read.")
    names = list(memory.label_sets.order_by("pk").values_list("name", flat=True))
    if needs.labels not in names:
        known = ", ".join(names) or "none"
        raise Refusal(f"{memory.slug} has no label set named {needs.labels!r}. Its label sets: {known}.")
    return memory


def fingerprints(study: Study, method: Method, memory: Study | None) -> Fingerprints:
    """Cheap enough for a page: it reads no transcript and builds no consensus."""
    needs = method.inputs()
    given = _crowd_state(study) if needs.segmentation == records.CROWD else _cuts(study, needs.segmentation)
    revisions = study.dialogues.order_by("pk").values_list("pk", "revision")
    dialogues = {pk: _digest([revision, given.get(pk)]) for pk, revision in revisions}
    labellings = Labelling.objects.filter(label_set__study=memory, label_set__name=needs.labels)
    remembered = labellings.order_by("dialogue").values_list(
        "dialogue", "dialogue__revision", Cast("labels", TextField())
    )
    shared = [method.fitted and study.unit, needs.codebook and study.codebook, memory and list(remembered)]
    return Fingerprints(_digest([shared, list(dialogues.items())]), dialogues)


def freeze_segmentation(study: Study, name: str | None) -> dict[int, str]:
    """The flags of each dialogue that has the segmentation. The crowd's count once it is complete."""
    if name is None:
        return {}
    if name != records.CROWD:
        if found := _cuts(study, name):
            return found
        known = ", ".join([*study.segmentations.order_by("pk").values_list("name", flat=True), records.CROWD])
        raise Refusal(f"{study.slug} has no segmentation named {name!r}. Its segmentations: {known}.")
    ids = dict(study.dialogues.values_list("name", "pk"))
    found = {
        ids[dialogue.id]: to_text(aggregate(DEFAULT, [dialogue])[0].boundaries)
        for dialogue in stream_dialogues(study, text=False)
        if dialogue.responses and not dialogue.unfinished and ballots(dialogue).viewers.all()
    }
    if not found:
        raise Refusal(f"The crowd has not finished any dialogue of {study.slug} yet.")
    return found


def freeze_memory(memory: Study | None, name: str | None) -> dict[int, records.Labels]:
    labellings = Labelling.objects.filter(label_set__study=memory, label_set__name=name)
    return dict(labellings.values_list("dialogue", "labels"))


def load_texts(ids: Iterable[int]) -> dict[int, records.Dialogue]:
    """Dialogues with nothing but their words, so that a method can read only what it declared."""
    rows = Dialogue.objects.filter(pk__in=ids).order_by("pk").values_list("pk", "name", "speakers", "texts")
    return {pk: records.Dialogue(name, speakers, texts) for pk, name, speakers, texts in rows}


def _cuts(study: Study, name: str | None) -> dict[int, str]:
    cuts = Cut.objects.filter(segmentation__study=study, segmentation__name=name)
    return dict(cuts.values_list("dialogue", "boundaries"))


def _crowd_state(study: Study) -> dict[int, Any]:
    """Responses are never edited, so their number and the sum of their ids stand for them."""
    if study.published_at:
        short = set(unfinished(study, study.passages.all()).values_list("dialogue", flat=True))
    else:
        short = set(study.dialogues.filter(unfinished=True).values_list("pk", flat=True))
    counted = study.responses.counted().values_list("dialogue")
    rows = counted.annotate(count=Count("pk"), total=Sum("pk"))
    return {pk: [count, int(total)] for pk, count, total in rows if pk not in short}


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
