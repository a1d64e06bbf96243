"""Give stored rows the values that keep their results as they were."""

from typing import Any

from django.db import migrations
from django.db.models import Count, F, Max, Q

from segmentation.words import count_words


def keep_the_peak_rule(apps: Any, editor: Any) -> None:
    studies = apps.get_model("annotate", "Study").objects.using(editor.connection.alias)
    studies.filter(stop_when_settled=False).exclude(unit="exchange").update(aggregator="peak")


def describe_passages(apps: Any, editor: Any) -> None:
    alias = editor.connection.alias
    passages = apps.get_model("annotate", "Passage").objects.using(alias)
    published = apps.get_model("annotate", "Dialogue").objects.using(alias).exclude(study__published_at=None)
    for dialogue in published.only("texts").prefetch_related("passages").iterator(200):
        words = list(map(count_words, dialogue.texts))
        for passage in dialogue.passages.all():
            passages.filter(pk=passage.pk).update(words=sum(words[passage.start : passage.stop]))
    # These had all their responses, and lost some to an exclusion.
    wanted = F("study__responses_wanted")
    reopened = passages.annotate(given=Count("responses")).filter(
        given__gte=wanted, counted__range=(1, wanted - 1)
    )
    for pk in list(reopened.values_list("pk", flat=True)):
        passages.filter(pk=pk).update(once_finished=True)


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
        migrations.RunPython(describe_passages),
        migrations.RunPython(assume_results_were_seen),
        migrations.RunPython(note_the_demo),
        migrations.RunPython(drop_stored_results),
    ]
