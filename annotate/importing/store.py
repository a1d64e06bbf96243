"""Writing a plan. Volunteers wait meanwhile, so every value is made ready before the transaction."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import connection
from django.db.models import F, Model

from annotate.importing.plan import Plan
from annotate.models import (
    Cut,
    Dialogue,
    Exclusion,
    Labelling,
    LabelSet,
    Response,
    Segmentation,
    Study,
    Volunteer,
)
from annotate.models.studies import new_key
from annotate.passages import add_passages, recount
from metrics.boundaries import to_text

Row = tuple[Any, ...]


@dataclass
class Rows:
    """A plan as table rows, with names where the keys that are not yet known will go."""

    dialogues: list[Row]
    volunteers: list[Row]
    cuts: list[Row]
    labellings: list[Row]
    responses: list[Row]


def prepare(plan: Plan) -> Rows:
    rows = Rows(
        [(d.id, len(d), d.unfinished, json.dumps(d.speakers), json.dumps(d.texts)) for d in plan.new],
        [(name, new_key(), each.excluded, each.simulated) for name, each in plan.volunteers.items()],
        *([], [], []),
    )
    for dialogue in plan.dialogues:
        for name, boundaries in dialogue.segmentations.items():
            rows.cuts.append((dialogue.id, name, to_text(boundaries), dialogue.derived_from.get(name, "")))
        rows.labellings += [
            (dialogue.id, name, json.dumps(labels)) for name, labels in dialogue.labels.items()
        ]
        rows.responses += [
            (
                *(dialogue.id, each.volunteer, each.start, each.stop, to_text(each.boundaries)),
                "" if each.satellites is None else to_text(each.satellites),
                None if each.labels is None else json.dumps(each.labels),
                *(each.seconds, each.wording, each.set_aside),
            )
            for each in dialogue.responses
        ]
    return rows


def write(study: Study, plan: Plan, rows: Rows) -> None:
    """Call it in a transaction, with the study as the plan found it."""
    _insert(Dialogue, ("name", "length", "unfinished", "speakers", "texts"), rows.dialogues, study=study)
    _insert(
        Volunteer,
        ("pseudonym", "secret", "excluded", "simulated"),
        rows.volunteers,
        study=study,
        imported=True,
    )
    for model, origins in ((Segmentation, plan.segmentations), (LabelSet, plan.label_sets)):
        named = [(name, origin.kind, json.dumps(origin.details)) for name, origin in origins.items()]
        _insert(model, ("name", "kind", "details"), named, study=study)

    dialogues = dict(study.dialogues.values_list("name", "pk"))
    volunteers = dict(study.volunteers.filter(imported=True).values_list("pseudonym", "pk"))
    segmentations = dict(study.segmentations.values_list("name", "pk"))
    label_sets = dict(study.label_sets.values_list("name", "pk"))

    def keyed(prepared: list[Row], owners: dict[str, int]) -> Iterable[Row]:
        return ((dialogues[row[0]], owners[row[1]], *row[2:]) for row in prepared)

    _extend(plan, dialogues)
    _insert(Cut, ("dialogue", "segmentation", "boundaries", "derived_from"), keyed(rows.cuts, segmentations))
    _insert(Labelling, ("dialogue", "label_set", "labels"), keyed(rows.labellings, label_sets))
    marks = ("start", "stop", "boundaries", "satellites", "labels", "seconds", "wording_version", "set_aside")
    _insert(Response, ("dialogue", "volunteer", *marks), keyed(rows.responses, volunteers), study=study)
    excluded = [(volunteers[name],) for name, each in plan.volunteers.items() if each.excluded]
    _insert(Exclusion, ("volunteer",), excluded, excluded=True, reason="Excluded in the imported file.")

    if study.published_at:
        # Passages without text were never served. Those of a dialogue that now has text are cut anew.
        study.passages.filter(
            blank=True, dialogue__in=[dialogues[d.id] for d in plan.extended if d.texts]
        ).delete()
        add_passages(study)
        recount(study, [dialogues[d.id] for d in plan.dialogues if d.responses or d.texts])


def _extend(plan: Plan, keys: dict[str, int]) -> None:
    """Fill in what stored dialogues lacked."""
    rated = {name for dialogue in plan.extended for name in dialogue.labels}
    for name in rated - plan.label_sets.keys():
        # The plan's list holds every stored label, and more of the utterances that were not rated.
        completed = [keys[dialogue.id] for dialogue in plan.extended if name in dialogue.labels]
        Labelling.objects.filter(dialogue__in=completed, label_set__name=name).delete()
    for unfinished in (True, False):
        answered = [
            keys[each.id] for each in plan.extended if each.responses and each.unfinished is unfinished
        ]
        Dialogue.objects.filter(pk__in=answered, unfinished=not unfinished).update(unfinished=unfinished)
    for dialogue in plan.extended:
        words = {"speakers": dialogue.speakers, "texts": dialogue.texts}
        if filled := {name: values for name, values in words.items() if values}:
            Dialogue.objects.filter(pk=keys[dialogue.id]).update(revision=F("revision") + 1, **filled)


def _insert(model: type[Model], names: Sequence[str], rows: Iterable[Row], **shared: object) -> None:
    """`bulk_create` without an instance for each row, which would hold the lock several times as long.

    `rows` hold database values for the fields in `names`. Every other field is the same in all rows.
    """
    fields = {field.name: field for field in model._meta.concrete_fields if not field.primary_key}
    given = [fields.pop(name) for name in names]
    template = model(**shared)
    rest = tuple(
        field.get_db_prep_save(field.pre_save(template, True), connection) for field in fields.values()
    )
    columns = [connection.ops.quote_name(str(field.column)) for field in (*given, *fields.values())]
    places = ", ".join(["%s"] * len(columns))
    statement = f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) VALUES ({places})"
    with connection.cursor() as cursor:
        cursor.executemany(statement, [row + rest for row in rows])
