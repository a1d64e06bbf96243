"""Submits after a restore of an older backup."""

import re

import pytest
from django.core import signing

from annotate.crowd.tickets import read_ticket
from annotate.models import Response
from annotate.studies.lifecycle import publish
from benchmarks.volunteer_client import VolunteerClient
from tests.support.builders import make_study
from tests.support.volunteer_site import VolunteerSite
from tests.support.volunteers import at_work, open_study, post_form, refusal, reload_work, visitor


def as_of_0_1_0(person):
    """Give the form the ticket that release 0.1.0 would have signed: the first ten fields."""
    fields = dict(person.page.way.fields)
    old = signing.Signer(salt="volunteer ticket").sign_object(read_ticket(fields["ticket"])[:10])
    person.page.way.fields = [("ticket", old)]


def test_someone_who_joined_after_the_backup_keeps_their_work_and_goes_on(tmp_path):
    site = VolunteerSite(tmp_path / "home")
    try:
        site.open_studies(talks={"lengths": [8, 8], "practice": False})
        site.run("backup", tmp_path / "older.zip")
        person = VolunteerClient(site.links["talks"])
        person.next_passage()
        site.stop()
        site.run("restore", tmp_path / "older.zip", "--replace")
        site.serve()
        assert "First Cut" in person.submit([3]).text
        assert person.work(choose=lambda gaps: [3]) == 1
        responses = site.responses("talks")
        assert [response["segments"] for response in responses] == [[3, 5], [3, 5]]
        assert len({response["volunteer"] for response in responses}) == 1
    finally:
        site.stop()


@pytest.mark.django_db
class TestAVolunteerWhoIsMissing:
    def test_comes_back_with_their_recruitment_id_and_can_then_withdraw_for_good(self):
        study = open_study()
        person = visitor(f"{study.volunteer_path}?PROLIFIC_PID=5f1a")
        form = person.next_passage()
        study.volunteers.all().delete()
        assert "restored from a backup" in refusal(reload_work, person, study).text
        person.submit([2])
        assert (study.volunteers.get().recruitment_id, study.passages.get().counted) == ("5f1a", 1)
        post_form(person, f"/v/{study.pk}/withdraw/")
        person.page = form
        assert "You withdrew" in refusal(person.submit, [2]).text
        assert not study.volunteers.exists()

    def test_with_a_ticket_of_0_1_0_may_have_withdrawn_and_stays_away(self):
        study = open_study()
        person = at_work(study)
        as_of_0_1_0(person)
        study.volunteers.all().delete()
        reply = refusal(person.submit, [2])
        assert (reply.status_code, study.volunteers.count()) == (410, 0)
        assert "after a withdrawal, or when a site is restored" in reply.text

    def test_is_not_put_in_another_study_that_got_the_same_ids(self):
        study = open_study()
        person = at_work(study)
        study_id, passage_id = study.pk, study.passages.get().pk
        study.delete()
        publish(other := make_study(pk=study_id))
        other.passages.update(id=passage_id)
        assert refusal(person.submit, [2]).status_code == 410
        assert not other.volunteers.exists()


@pytest.mark.django_db
def test_a_ticket_of_0_1_0_is_accepted():
    person = at_work(open_study())
    as_of_0_1_0(person)
    assert "Saved" in person.submit([2]).text
    assert Response.objects.get().boundaries == "0100000"


@pytest.mark.django_db
@pytest.mark.parametrize("since", ["forgotten", "known", "given the new passage"])
def test_marks_never_land_on_other_text_that_got_the_passages_id(since):
    study = open_study()
    person = at_work(study)
    form = person.page
    study.passages.get().reservations.all().delete()
    study.dialogues.update(texts=["other words"] * 8)
    study.touch()
    if since == "forgotten":
        study.volunteers.all().delete()
    if since == "given the new passage":
        reload_work(person, study)
    person.page = form
    reply = refusal(person.submit, [2])
    assert (reply.status_code, Response.objects.count()) == (410, 0)
    assert "no longer has this passage" in reply.text
    assert not re.search("withdr", reply.text)
