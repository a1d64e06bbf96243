"""A request that fails says what to do next, in the form that its sender can use."""

import re

import pytest
from django.test import Client

from annotate.people.accounts import create_token, first_administrator
from segmentation.errors import Refusal
from tests.support.volunteers import open_study

OVERVIEW = "http://testserver/studies/talks/"


def links(page):
    return re.findall(r'<a class="button[^>]*href="([^"]*)"', page.text)


@pytest.fixture
def owner(db):
    open_study()
    client = Client(raise_request_exception=False, headers={"Host": "testserver"})
    client.force_login(first_administrator())
    return client


@pytest.fixture
def failing(monkeypatch):
    """Makes every page and API operation of a study raise an exception."""

    def fail_with(error):
        def study_for(*arguments):
            raise error

        for module in ("annotate.pages.research.common", "annotate.api.operations"):
            monkeypatch.setattr(f"{module}.study_for", study_for)

    return fail_with


def test_a_refusal_leads_back_and_keeps_the_terminals_advice_to_itself(owner, failing):
    failing(Refusal("That name is taken.", terminal="Pass --replace."))
    page = owner.get("/studies/talks/settings/", headers={"Referer": f"{OVERVIEW}?page=2"})
    assert (page.status_code, links(page)) == (400, ["/studies/talks/?page=2", "/"])
    assert "That name is taken." in page.text
    assert "--replace" not in page.text
    assert owner.get("/api/v1/studies/talks/").json() == {"detail": "That name is taken."}


@pytest.mark.parametrize(
    "referrer", ["", "http://elsewhere.example/x", "http://testserver//elsewhere.example", "http://["]
)
def test_the_way_back_never_leaves_the_site(owner, referrer):
    page = owner.get("/studies/unknown/", headers={"Referer": referrer})
    assert (page.status_code, links(page)) == (404, ["/"])


def test_a_volunteer_is_led_back_to_the_study_and_not_to_the_researchers_pages(owner):
    assert links(owner.get("/v/7/mistyped/")) == ["/v/7/work/"]
    assert links(owner.get("/v/mistyped/")) == []


def test_a_stale_form_and_an_address_opened_the_wrong_way_lead_back(owner):
    strict = Client(enforce_csrf_checks=True, headers={"Host": "testserver"})
    stale = strict.post("/sign-in/", headers={"Referer": "http://testserver/sign-in/"})
    assert (stale.status_code, links(stale)) == (403, ["/sign-in/", "/"])
    wrong = owner.get("/sign-out/")
    assert (wrong.status_code, links(wrong)) == (405, ["/"])


def test_a_crash_claims_nothing_about_what_was_saved(owner, failing):
    failing(KeyError("a bug"))
    page = owner.post("/studies/talks/settings/", headers={"Referer": OVERVIEW})
    assert (page.status_code, links(page)) == (500, ["/studies/talks/", "/"])
    assert "check first whether the change was made" in page.text
    assert "not saved" not in page.text

    token = create_token(first_administrator(), "test")
    reply = owner.get("/api/v1/studies/talks/", headers={"Authorization": f"Bearer {token}"})
    assert reply.status_code == 500
    assert reply.json()["detail"].startswith("Something broke")


def test_a_request_for_another_host_gets_a_detail_from_the_api(db, client):
    reply = client.get("/api/v1/studies/", headers={"Host": "elsewhere.example"})
    assert reply.status_code == 400
    assert "Host" in reply.json()["detail"]
