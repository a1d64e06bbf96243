"""Work in hand is never lost, and never counted twice."""

from datetime import timedelta

import pytest
from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone

from annotate.crowd.recruiting import replace_link
from annotate.models import Award, Passage, Reservation, Response, Study
from annotate.studies.lifecycle import set_wording, suspend, update_study
from annotate.studies.snapshot import load_dialogue
from benchmarks.volunteer_client import Page
from segmentation.aggregators.plurality import crowd_labels, crowd_roles
from tests.support.volunteers import (
    at_work,
    let_reservations_run_out,
    open_study,
    post_form,
    refusal,
    reload_work,
    skip,
)

pytestmark = pytest.mark.django_db
CODEBOOK = [["Ask", "Wants to know"], ['<Tell> & "more"', "Informs"]]


def send(person, **fields):
    way = person.page.way
    return person.django.post(way.url, {"ticket": dict(way.fields)["ticket"], **fields})


def fill_its_place(study, person):
    let_reservations_run_out()
    at_work(study).submit([])


def skip_in_another_tab(study, person):
    page = person.page
    skip(person)
    person.page = page


MISHAPS = {
    "its place was filled": fill_its_place,
    "skipped in another tab": skip_in_another_tab,
    "paused": lambda study, person: suspend(study, Study.State.PAUSED),
    "closed": lambda study, person: suspend(study, Study.State.CLOSED),
    "link replaced": lambda study, person: replace_link(study),
    "invitations only": lambda study, person: update_study(study, invitations_only=True),
    "new consent": lambda study, person: set_wording(study, instructions="New.", consent="New."),
    "satellites now required": lambda study, person: update_study(study, satellites="required"),
    "cookies cleared": lambda study, person: person.django.cookies.clear(),
    "restored from an older backup": lambda study, person: Reservation.objects.all().delete(),
}


@pytest.mark.parametrize("script", [False, True])
@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_submit_is_kept_whatever_happened_meanwhile(mishap, script):
    study = open_study(responses=1)
    person = at_work(study)
    MISHAPS[mishap](study, person)
    assert "Saved" in person.submit([2, 7], like_the_script=script).text
    response = Response.objects.last()
    assert (response.boundaries, response.wording_version) == ("0100001", 1)
    assert Passage.objects.get().counted == Response.objects.count()


def test_the_passage_in_hand_outlasts_a_pause_only_while_it_is_reserved():
    study = open_study()
    person = at_work(study)
    address = person.page.way.url
    suspend(study, Study.State.PAUSED)
    assert reload_work(person, study).is_passage
    let_reservations_run_out()
    assert not reload_work(person, study).way
    assert not person.open(address).way


def test_a_repeated_submit_succeeds_and_stores_nothing():
    study = open_study()
    person = at_work(study)
    form = person.page
    first = person.submit([2])
    person.page = form
    assert person.submit([2]).text == first.text
    assert Response.objects.get().boundaries == "0100000"
    assert (Passage.objects.get().counted, Award.objects.count()) == (1, 1)


@pytest.mark.parametrize("script", [False, True])
@pytest.mark.parametrize("other", [{"boundary": 5}, {"satellite": 1}, {"label0": "="}])
def test_a_second_submit_with_other_marks_says_that_the_first_was_kept(other, script):
    person = at_work(open_study((8, 8), satellites="optional", ask_labels=True, codebook=CODEBOOK))
    way = person.page.way

    def submit(marks):
        headers = {"Accept": "application/json"} if script else {}
        answer = person.django.post(way.url, {**dict(way.fields), **marks}, headers=headers)
        return person.open(answer.json()["next"] if script else answer.url).text

    first = {"boundary": 2, "satellite": 3, "label0": "=Ask"}
    assert "Saved" in submit(first)
    assert "Saved" in submit(first)
    told = submit(first | other)
    assert "Your first marks were kept" in told
    assert "Saved" not in told
    stored = Response.objects.values_list("boundaries", "satellites", "labels").get()
    assert stored == ("0100000", "00010000", ["Ask"] * 2 + [None] * 6)
    assert person.follow().is_passage


def test_marks_sent_after_the_browser_passed_to_someone_else_are_saved_for_their_maker():
    study = open_study()
    computer = at_work(study)
    form = computer.page
    post_form(computer, f"/v/{study.pk}/leave/")
    computer.open()
    computer.next_passage()
    computer.page = form
    assert "Saved. Thank you!" in computer.submit([2]).text
    assert Response.objects.get().volunteer == study.volunteers.earliest("pk")


def test_no_boundary_is_a_response():
    at_work(open_study()).submit([])
    assert Response.objects.get().boundaries == "0000000"


@pytest.mark.parametrize("mark", ["0", "8", "-1", "x", "", "2.0", "9" * 5000])
def test_a_mark_outside_the_passage_is_refused(mark):
    answer = send(at_work(open_study()), boundary=["2", mark])
    assert (answer.status_code, Response.objects.count()) == (400, 0)


def test_a_ticket_is_good_for_its_own_passage_only():
    study = open_study((8, 8))
    person = at_work(study)
    ticket = dict(person.page.way.fields)["ticket"]
    elsewhere = f"/v/{study.pk}/passage/{study.passages.get(rank=2).pk}/"
    assert person.django.post(elsewhere, {"ticket": ticket}).status_code == 400
    assert send(person, ticket=ticket + "x").status_code == 400
    assert person.django.post(person.page.way.url).status_code == 400
    assert not Response.objects.exists()


def test_a_stale_tab_cannot_undo_a_withdrawal():
    study = open_study()
    person = at_work(study)
    form = person.page
    post_form(person, f"/v/{study.pk}/withdraw/")
    person.page = form
    reply = refusal(person.submit, [2])
    assert (reply.status_code, "You withdrew" in reply.text) == (410, True)
    assert not Response.objects.exists()


@pytest.mark.parametrize("failure", [OperationalError("database or disk is full"), InterfaceError("closed")])
@pytest.mark.parametrize("at", ["", "INSERT INTO annotate_award"])
def test_when_the_database_fails_the_page_keeps_the_marks_for_another_try(failure, at):
    def failing(execute, sql, *rest):
        if at in sql and "SAVEPOINT" not in sql:
            raise failure
        return execute(sql, *rest)

    person = at_work(open_study())
    with connection.execute_wrapper(failing):
        for_script = refusal(lambda: person.submit([2, 5], like_the_script=True))
        reply = refusal(person.submit, [2, 5])
    assert (for_script.status_code, reply.status_code) == (503, 503)
    assert "cannot store" in for_script.json()["error"]
    assert (Response.objects.count(), Passage.objects.get().counted) == (0, 0)
    person.page = Page(reply.url, 503, reply.text)
    person.follow()
    assert Response.objects.get().boundaries == "0100100"


@pytest.mark.parametrize(
    ("reported", "kept"), [("42.04", 42), ("9999", 300), ("", 300), ("nan", 300), ("-1", 300), ("inf", 300)]
)
def test_time_on_task_is_the_browsers_if_the_servers_clock_allows_it(reported, kept, monkeypatch):
    person = at_work(open_study())
    later = Reservation.objects.get().shown_at + timedelta(minutes=5)
    monkeypatch.setattr(timezone, "now", lambda: later)
    send(person, seconds=reported)
    assert Response.objects.get().seconds == kept


class TestRolesAndLabels:
    def test_the_shared_utterance_belongs_to_the_later_passage(self):
        study = open_study(
            (17,), 1, passage_length=10, satellites="optional", ask_labels=True, codebook=CODEBOOK
        )
        person = at_work(study)
        assert 'name="satellite" value="8"' not in person.page.text
        assert 'name="label8"' not in person.page.text
        send(person, boundary=[3, 8], satellite=[1, 7], label0="=Ask", label3="=", label5="=Ask")
        reload_work(person, study)
        send(person, boundary=[15], satellite=[8, 16], label8="=" + CODEBOOK[1][0])
        first, second = Response.objects.order_by("start")
        assert (first.satellites, second.satellites) == ("01000001", "100000001")
        record = load_dialogue(study.dialogues.get())
        assert [index for index, role in enumerate(crowd_roles(record)) if role != "nucleus"] == [1, 7, 8, 16]
        assert crowd_labels(record) == ["Ask"] * 3 + [""] * 5 + [CODEBOOK[1][0]] * 7 + [None] * 2

    @pytest.mark.parametrize(("mode", "stored"), [("off", ""), ("optional", ""), ("required", "00000000")])
    def test_no_satellites_is_an_answer_only_where_it_was_confirmed(self, mode, stored):
        at_work(open_study(satellites=mode)).submit([])
        assert Response.objects.get().satellites == stored

    def test_what_was_not_asked_is_not_stored(self):
        person = at_work(open_study(codebook=CODEBOOK))
        assert 'name="satellite"' not in person.page.text
        send(person, satellite=[1], no_satellites="yes", label0="=Ask")
        assert Response.objects.values_list("satellites", "labels").get() == ("", None)

    def test_labels_are_read_against_the_codebook_that_was_shown(self):
        study = open_study(ask_labels=True, codebook=CODEBOOK)
        person = at_work(study)
        update_study(study, codebook=[["Other", ""]])
        send(person, boundary=[6], label0="=Ask", label6="=Other")
        assert Response.objects.get().labels == ["Ask"] * 6 + [None] * 2
