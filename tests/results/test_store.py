import threading

import pytest

from annotate.jobs.tasks import carry_out
from annotate.jobs.worker import Worker
from annotate.results import store
from annotate.results.derivations import DERIVATIONS
from annotate.results.store import StoredResult, keep_settling, latest
from annotate.runs.attending import AttendingWorker
from annotate.studies.lifecycle import publish
from segmentation.errors import Refusal
from tests.support.builders import add_response, make_study
from tests.support.jobs import claim_next, drain, queue_run
from tests.support.results import large
from tests.support.site import wait_until

__all__ = ["large"]

pytestmark = pytest.mark.django_db


def count(study, options):
    if options.get("refuse"):
        raise Refusal("Not like that.")
    return {"z": study.responses.count() / options.get("by", 1), "a": None}


@pytest.fixture(autouse=True)
def counting(monkeypatch, large):
    monkeypatch.setitem(DERIVATIONS, "count", f"{__name__}.count")


def test_a_page_gets_the_last_value_while_one_job_refreshes_it():
    study = make_study()
    assert latest(study, "count") == latest(study, "count", {}) == StoredResult(None, 0, current=False)
    assert study.jobs.count() == 1
    drain()
    assert latest(study, "count") == StoredResult({"z": 0, "a": None}, 0, current=True)
    assert study.jobs.count() == 0

    add_response(study.dialogues.get(), "v1", [8])
    assert latest(study, "count") == StoredResult({"z": 0, "a": None}, 0, current=False)
    drain()
    found = latest(study, "count")
    assert (list(found.value.items()), found.responses, found.current) == ([("z", 1), ("a", None)], 1, True)
    study.touch()
    assert not latest(study, "count").current


def test_each_set_of_options_has_its_own_value_and_old_ones_go(monkeypatch):
    monkeypatch.setattr(store, "KEPT_PER_STUDY", 2)
    study = make_study()
    add_response(study.dialogues.get(), "v1", [8])
    for by in (1, 2, 4, 5, 8):
        latest(study, "count", {"by": by})
        drain()
        assert latest(study, "count", {"by": by}).value["z"] == 1 / by
    assert study.derived.count() == 3


@pytest.mark.parametrize(
    ("options", "error"), [({"refuse": True}, "Not like that."), ({"by": 0}, "ZeroDivision")]
)
def test_a_failure_is_shown_and_not_queued_again_at_once(options, error):
    study = make_study()
    latest(study, "count", options)
    drain()
    found = latest(study, "count", options)
    assert (found.value, found.current, study.jobs.count()) == (None, True, 0)
    assert error in found.error


def test_a_value_computed_before_a_change_is_not_current(monkeypatch):
    study = make_study()
    latest(study, "count")
    monkeypatch.setattr(f"{__name__}.count", lambda *_: study.touch())
    carry_out(claim_next())
    assert not latest(study, "count").current


def test_settling_is_queued_without_a_page():
    publish(make_study("plain"))
    study = make_study(stop_when_settled=True)
    publish(study)
    keep_settling()
    assert claim_next().job.study == study
    assert claim_next() is None


@pytest.mark.django_db(transaction=True)
def test_a_long_fit_does_not_starve_a_page(spy):
    study = make_study()
    answered = threading.Event()
    spy.during["fit"] = lambda: answered.wait(120)
    queue_run(study, "spy")
    queue_run(study, "spy", "second")

    class InThisProcess(AttendingWorker):
        """Takes the jobs that a site's worker takes, but knows the test's method and result."""

        takeable = Worker.takeable

    with InThisProcess([]) as worker:
        wait_until(lambda: worker.offer() or spy.fits)
        wait_until(lambda: worker.offer() or latest(study, "count").current)
        assert (len(spy.fits), spy.cuts) == (1, [])
        answered.set()
        wait_until(lambda: worker.offer() or not study.jobs.exists())
