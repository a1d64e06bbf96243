"""Give stored rows the values that keep their results as they were."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db import migrations
from django.db.models import F, Max, Q

BATCH = 500
# A copy of `segmentation.words`, so that later changes there cannot alter or break this migration.
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


def keep_the_peak_rule(apps: Any, editor: Any) -> None:
    studies = apps.get_model("annotate", "Study").objects.using(editor.connection.alias)
    studies.filter(stop_when_settled=False).exclude(unit="exchange").update(aggregator="peak")


def count_words(apps: Any, editor: Any) -> None:
    alias = editor.connection.alias
    passages = apps.get_model("annotate", "Passage").objects.using(alias)
    ranges = defaultdict(list)
    for pk, dialogue, start, stop in passages.values_list("pk", "dialogue", "start", "stop").iterator():
        ranges[dialogue].append((pk, start, stop))
    published = apps.get_model("annotate", "Dialogue").objects.using(alias).exclude(study__published_at=None)
    by_size = defaultdict(list)
    for dialogue, texts in published.values_list("pk", "texts").iterator(50):
        words = [len(text.split()) + len(UNSPACED.findall(text)) // 2 for text in texts]
        for pk, start, stop in ranges[dialogue]:
            by_size[sum(words[start:stop])].append(pk)
    for size, ids in by_size.items():
        _update(passages, ids, words=size)


def remember_finished(apps: Any, editor: Any) -> None:
    """Find the passages that had all their responses, live or imported, just before some exclusion."""
    alias = editor.connection.alias
    passages = apps.get_model("annotate", "Passage").objects.using(alias)
    responses = apps.get_model("annotate", "Response").objects.using(alias)
    exclusions = apps.get_model("annotate", "Exclusion").objects.using(alias).filter(volunteer__excluded=True)
    excluded_at = dict(exclusions.values_list("volunteer").annotate(Max("created_at")))
    # Anyone else who is excluded was imported so, and never counted.
    once_counted = responses.filter(
        Q(volunteer__excluded=False) | Q(volunteer__in=exclusions.values("volunteer"))
    )
    affected = responses.filter(volunteer__in=exclusions.values("volunteer")).values("dialogue")
    given = defaultdict(list)
    for row in once_counted.filter(dialogue__in=affected).values_list(
        "dialogue", "volunteer", "start", "stop", "created_at", named=True
    ):
        given[row.dialogue].append(row)

    finished = []
    short = passages.filter(dialogue__in=affected, counted__gt=0, counted__lt=F("study__responses_wanted"))
    for pk, dialogue, start, stop, wanted in short.values_list(
        "pk", "dialogue", "start", "stop", "study__responses_wanted"
    ):
        own = [row for row in given[dialogue] if row.start < stop - 1 and row.stop - 1 > start]
        moments = {excluded_at[row.volunteer] for row in own if row.volunteer in excluded_at}
        if any(_fewest_viewers(_counting(own, excluded_at, at), start, stop) >= wanted for at in moments):
            finished.append(pk)
    _update(passages, finished, once_finished=True)


def _counting(responses: Iterable[Any], excluded_at: dict[int, datetime], moment: datetime) -> list[Any]:
    return [row for row in responses if row.created_at <= moment <= excluded_at.get(row.volunteer, moment)]


def _fewest_viewers(responses: list[Any], start: int, stop: int) -> int:
    """The number only falls where a response ends, so only those gaps and the first are looked at."""
    gaps = {start} | {row.stop - 1 for row in responses if row.stop < stop}
    return min(len({row.volunteer for row in responses if row.start <= gap < row.stop - 1}) for gap in gaps)


def _update(rows: Any, ids: list[int], **values: object) -> None:
    for first in range(0, len(ids), BATCH):
        rows.filter(pk__in=ids[first : first + BATCH]).update(**values)


def assume_results_were_seen(apps: Any, editor: Any) -> None:
    """Nothing recorded who looked at results, so whoever could have is taken to have."""
    alias = editor.connection.alias
    exposure = apps.get_model("annotate", "Exposure")
    users = apps.get_model("annotate", "User").objects.using(alias)
    studies = apps.get_model("annotate", "Study").objects.using(alias)
    rows = []
    for study in studies.annotate(last=Max("dialogues", default=0)):
        members = study.memberships.exclude(role="expert") if study.blind_experts else study.memberships.all()
        sighted = users.filter(Q(is_superuser=True) | Q(pk__in=members.values("user")))
        rows += [exposure(user=user, study=study, last_dialogue=study.last) for user in sighted]
    cuts = apps.get_model("annotate", "Cut").objects.using(alias).exclude(segmentation__author=None)
    for user, study, dialogue in set(cuts.values_list("segmentation__author", "dialogue__study", "dialogue")):
        rows.append(exposure(user_id=user, study_id=study, dialogue_id=dialogue))
    exposure.objects.using(alias).bulk_create(rows, 500)


def note_the_demo(apps: Any, editor: Any) -> None:
    alias = editor.connection.alias
    if apps.get_model("annotate", "Study").objects.using(alias).filter(slug="demo", demo=True).exists():
        apps.get_model("annotate", "Site").objects.using(alias).update(demo_added=True)


def drop_stored_results(apps: Any, editor: Any) -> None:
    """They may name volunteers who have withdrawn. Each is computed again when it is next wanted."""
    apps.get_model("annotate", "Derived").objects.using(editor.connection.alias).all().delete()


class Migration(migrations.Migration):
    dependencies = [("annotate", "0002_choices_and_erasure")]

    operations = [
        migrations.RunPython(keep_the_peak_rule),
        migrations.RunPython(count_words),
        migrations.RunPython(remember_finished),
        migrations.RunPython(assume_results_were_seen),
        migrations.RunPython(note_the_demo),
        migrations.RunPython(drop_stored_results),
    ]
