"""What volunteers meet while their study is being deleted."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
import requests
from django.db import connection, transaction

from annotate.crowd.preview_links import preview_path
from annotate.crowd.recruiting import add_invitations
from annotate.models import Study
from annotate.transfer.erasure import delete_study
from tests.support.site import wait_until
from tests.support.volunteers import at_work, open_study, refusal, visitor

on_postgresql = pytest.mark.skipif(
    connection.vendor != "postgresql", reason="SQLite has one writer at a time"
)


def in_thread(pool, action):
    def run():
        try:
            return action()
        except requests.HTTPError as error:
            return error.response
        finally:
            connection.close()

    return pool.submit(run)


def next_steps(study):
    """A submit, a reservation and a join, each ready to be sent."""
    marking, between, newcomer = at_work(study), at_work(study), visitor(study.volunteer_path)
    between.submit([])
    newcomer.open()
    return {"submit": lambda: marking.submit([2]), "reserve": between.follow, "join": newcomer.follow}


@pytest.mark.django_db
def test_a_study_that_is_being_deleted_is_gone_from_every_page():
    study = open_study()
    person = at_work(study)
    links = [study.volunteer_path, f"/v/{add_invitations(study, 1)[0].key}/", f"{preview_path(study)}work/"]
    passage = study.passages.get().pk
    Study.objects.update(state=Study.State.DELETING)
    for name in [
        "work",
        f"passage/{passage}",
        f"thanks/{passage}",
        "tutorial",
        "practice",
        "shelf",
        "withdraw",
    ]:
        reply = refusal(person.open, f"/v/{study.pk}/{name}/")
        assert (reply.status_code, "This study has been removed" in reply.text) == (410, True)
    assert [refusal(person.open, link).status_code for link in links] == [404] * 3
    assert "no longer on this site" in refusal(person.submit, [2]).text
    assert not study.responses.exists()


@on_postgresql
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("step", ["submit", "reserve", "join"])
def test_a_step_that_meets_a_deletion_waits_for_it_and_says_so(step):
    def someone_waits():
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted")
            return cursor.fetchone()

    study = open_study((8, 8))
    action = next_steps(study)[step]
    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            delete_study(study)
            outcome = in_thread(pool, action)
            wait_until(lambda: outcome.done() or someone_waits())
        reply = outcome.result()
    assert (reply.status_code, "no longer on this site" in reply.text) == (410, True)


@on_postgresql
@pytest.mark.django_db(transaction=True)
def test_no_step_waits_for_other_changes_to_the_study():
    study = open_study((8, 8))
    steps = next_steps(study)
    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        study.lock()
        study.touch()
        assert [in_thread(pool, step).result(60).status for step in steps.values()] == [200] * 3


@on_postgresql
@pytest.mark.django_db(transaction=True)
def test_deleting_under_load_gives_everyone_a_plain_page():
    study = open_study([6] * 50, responses=50, practice=False)
    busy = Event()

    def keep_joining_and_working():
        while True:
            visitor(study.volunteer_path).work(3)
            busy.set()

    with ThreadPoolExecutor(6) as pool:
        crowd = [in_thread(pool, keep_joining_and_working) for _ in range(6)]
        assert busy.wait(60)
        delete_study(study)
        assert {each.result().status_code for each in crowd} <= {404, 410}
    assert not Study.objects.exists()
