"""Volunteers at work while the study is changed in every way at once. PostgreSQL is the real test."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event

import pytest
import requests
from django.db import connection

from annotate.crowd.exclusions import set_all_excluded, take_in
from annotate.crowd.settling import derive_settling
from annotate.crowd.withdrawal import withdraw
from annotate.models import Response, Study, Volunteer
from annotate.models.studies import StudyDeleted
from annotate.studies.lifecycle import publish, suspend
from annotate.transfer.caretaking import Caretaker
from annotate.transfer.erasure import delete_study
from tests.support.site import wait_until
from tests.support.volunteers import open_study, visitor

pytestmark = pytest.mark.django_db(transaction=True)

WITHDRAWALS = 6


def current():
    if study := Study.objects.first():
        return study
    raise StudyDeleted


def someone():
    return Volunteer.objects.filter(passages_done__gt=0).order_by("?")[:1]


def close_and_reopen():
    suspend(current(), Study.State.CLOSED)
    publish(current())


CHANGES = [
    lambda: set_all_excluded(current(), [each.pk for each in someone()], random.random() < 0.6, None),
    lambda: [withdraw(each) for each in someone() if Response.objects.count() > 30],
    lambda: take_in(current()),
    lambda: derive_settling(current(), {}),
    close_and_reopen,
]


@pytest.mark.parametrize("ending", ["stop", "delete"])
def test_every_change_succeeds_and_the_counts_end_right(ending):
    study = open_study([6] * 8, responses=200, stop_when_settled=True, practice=False)
    stop, refusals = Event(), Counter()

    def volunteer():
        try:
            # Not a loopback address, so all but the first of these hasty responses are set aside.
            visitor(study.volunteer_path, "192.0.2.1").work(4)
        except requests.HTTPError as error:
            refusals[error.response.status_code] += 1

    def repeat(action, pause):
        try:
            with suppress(StudyDeleted):
                while not stop.wait(pause):
                    action()
        finally:
            connection.close()

    with ThreadPoolExecutor(12) as pool:
        tasks = [pool.submit(repeat, volunteer, 0) for _ in range(4)]
        tasks += [pool.submit(repeat, change, 0.1) for change in CHANGES]
        tasks.append(pool.submit(repeat, Caretaker().finish_deletions, 0.01))
        try:
            wait_until(lambda: study.withdrawals.count() >= WITHDRAWALS or any(each.done() for each in tasks))
            if ending == "delete":
                delete_study(current())
        finally:
            stop.set()
        for task in tasks:
            task.result()

    assert set(refusals) <= {403, 404, 410}
    if ending == "delete":
        assert not Study.objects.exists()
        return
    rows = Response.objects.values_list("passage", "set_aside", "volunteer__excluded")
    counting = Counter(passage for passage, set_aside, excluded in rows if not set_aside and not excluded)
    assert counting
    assert Counter(dict(study.passages.values_list("pk", "counted"))) == counting
