"""After a redaction or a deletion, jobs hold nothing of the text and cannot bring it back."""

import pytest
from django.conf import settings

from annotate.jobs.leases import Lease
from annotate.jobs.tasks import carry_out
from annotate.models import Cut, Derived, FitPart, LlmReply, Remembered
from annotate.results.store import latest
from annotate.runs.status import is_outdated, status
from annotate.transfer.erasure import delete_study, redact
from tests.support.builders import make_study
from tests.support.jobs import (
    add_labels,
    claim_next,
    complete_run,
    drain,
    everything_stored,
    lengths_of,
    queue_run,
)
from tests.support.llm import error

pytestmark = pytest.mark.django_db

SECRET = "talks dialogue 1 line 0"


def test_prompts_fits_reports_and_causes_go_and_boundaries_stay(provider, spy):
    study = make_study(lengths=[8, 8])
    complete_run(study, "llm", model="m")
    complete_run(study, "spy")
    spy.refused.add("d1")
    complete_run(study, "spy", "refusing")
    provider.script = lambda request: error(403, request.transcript)
    complete_run(study, "llm", "forbidden", model="other")
    latest(study, "crowd")
    assert everything_stored().count(SECRET) >= 4

    redact(study.dialogues.get(name="d1"), 0)
    assert SECRET not in everything_stored()
    assert (FitPart.objects.count(), Derived.objects.count(), LlmReply.objects.get().dialogue.name) == (
        0,
        0,
        "d2",
    )
    assert Cut.objects.get(segmentation__name="spy", dialogue__name="d1").scores is None
    assert lengths_of(study, "llm") == {"d1": [3, 3, 2], "d2": [3, 3, 2]}
    assert {run.name for run in study.runs.all() if is_outdated(run)} == {"llm", "spy", "refusing"}
    assert study.runs.get(name="forbidden").result is None


def test_a_repeat_redoes_the_redacted_dialogue_only(provider):
    study = make_study(lengths=[8, 8])
    complete_run(study, "llm", model="m")
    redact(study.dialogues.get(name="d1"), 0)
    provider.script = lambda request: error(400)
    complete_run(study, "llm", model="m")
    assert [request.texts[0] for request in provider.requests[2:]] == ["[redacted]"]
    assert list(lengths_of(study, "llm")) == ["d2"]


def test_deleting_a_study_purges_the_runs_that_remembered_it(spy):
    memory, study = make_study(), make_study("other")
    add_labels(memory, "human", "Ask")
    run = complete_run(study, "spy", labels="human", labels_study="talks")
    delete_study(memory)
    run.refresh_from_db()
    assert (FitPart.objects.count(), Remembered.objects.count(), is_outdated(run)) == (0, 0, True)
    assert lengths_of(study, "spy") == {"d1": [1, 7]}


def test_a_fit_in_flight_cannot_write_back(spy, monkeypatch):
    purged = []
    monkeypatch.setattr("segmentation.embedding.cache.purge", lambda *arguments: purged.append(arguments))
    memory, study = make_study(), make_study("other")
    add_labels(memory, "human", "Ask")
    spy.during["fit"] = lambda: redact(memory.dialogues.get(), 0)
    run = queue_run(study, "spy", labels="human", labels_study="talks")
    drain()
    assert FitPart.objects.count() == 0
    assert "redacted" in status(run).run.cause
    assert purged == [(settings.TURNMARK_CACHE, {SECRET})]


def test_a_reply_in_flight_is_not_stored(provider, monkeypatch):
    study = make_study()
    queue_run(study, "llm", model="m")
    # Between the last look at the lease and the commit, so that only the commit can stop it.
    monkeypatch.setattr(Lease, "check", lambda lease: None)
    monkeypatch.setattr(
        "segmentation.segmenters.llm.segmenter.LlmSegmenter.join",
        lambda *_: redact(study.dialogues.get(), 0) or [False] * 7,
    )
    carry_out(claim_next())
    assert (len(provider.requests), LlmReply.objects.count(), Cut.objects.count()) == (1, 0, 0)
