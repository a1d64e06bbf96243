"""Forms that arrive twice, in turn or at the same moment, and colleagues who act at the same moment."""

import re
from datetime import timedelta
from functools import partial

import pytest
from django.apps import apps
from django.core import serializers
from django.db.models import F

from annotate.models import Invitation, MemberInvitation, Membership, Receipt, Study, Token, User
from annotate.pages.research import resending
from annotate.people.accounts import password_link, user_for_token
from annotate.people.members import invite
from annotate.site.throttle import Limit
from annotate.studies.lifecycle import publish, update_study
from tests.support.api import Api
from tests.support.builders import make_member, make_study
from tests.support.forms import at_once, browser_of, filled, twin
from tests.support.site import PASSWORD

pytestmark = pytest.mark.django_db(transaction=True)

STUDY = "/studies/talks/"
NEW_PASSWORD = {"new_password1": PASSWORD, "new_password2": PASSWORD}
NEW_ACCOUNT = {"username": "colleague", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture(autouse=True)
def fresh_limit(monkeypatch):
    monkeypatch.setattr(resending, "SIGN_IN_RECEIPTS", Limit(burst=30, hourly=120))


@pytest.fixture
def tab(owner):
    User.objects.update(may_create_studies=True)
    return browser_of(owner)


def send_twice(tab, address, page=None, **typed):
    """Send a form twice at once, and then once more. The result is the page that the last copy leads to."""
    fields = filled(tab.get(page or address), **typed)
    answers = at_once(*(partial(twin(tab).post, address, fields) for _ in range(2)))
    answers.append(tab.post(address, fields))
    assert [(each.status_code, each.get("Location")) for each in answers] == [(302, answers[0].url)] * 3
    return tab.get(answers[0].url)


def everything_stored():
    rows = [row for model in apps.get_models() for row in model.objects.all()]
    decoded = [row.get_decoded() for row in rows if hasattr(row, "get_decoded")]
    answers = [bytes(each.answer) for each in Receipt.objects.all()]
    return f"{serializers.serialize('json', rows)} {decoded} {answers}"


def test_creating_and_deleting_a_study_both_show_their_success(tab):
    page = send_twice(tab, "/new/", title="授業", unit="topic")
    made = Study.objects.get(title="授業")
    assert page.request["PATH_INFO"] == f"/studies/{made.slug}/data/"
    update_study(made, title="Confidential")
    page = send_twice(tab, f"/studies/{made.slug}/delete/", confirm=made.slug)
    assert page.text.count("Confidential was deleted") == 1
    assert "Confidential" not in everything_stored()


def test_one_token_is_made_and_only_its_own_browser_is_shown_it(tab, owner):
    page = send_twice(tab, "/account/", name="notebook")
    token, address = re.search(r"tm_[\w-]+", page.text)[0], page.wsgi_request.get_full_path()
    assert token in tab.get(address).text
    assert (Token.objects.count(), user_for_token(token)) == (1, owner)
    assert token.removeprefix("tm_") not in everything_stored()
    assert 'id="token"' not in browser_of(owner).get(address).text
    send_twice(tab, f"/account/tokens/{Token.objects.get().pk}/revoke/", "/account/")
    assert (Token.objects.count(), token in tab.get(address).text) == (0, False)


def test_one_colleague_is_invited_joins_and_is_removed(tab, study):
    members = f"{STUDY}settings/members/"
    link = re.search(r"/join/([\w-]+)/", send_twice(tab, members, role="expert").text)
    assert MemberInvitation.objects.count() == 1
    assert link[1] not in everything_stored()
    assert send_twice(browser_of(), link[0], **NEW_ACCOUNT).context["user"].username == "colleague"
    page = send_twice(tab, f"{STUDY}members/{study.memberships.get(role='expert').pk}/remove/")
    assert "colleague was removed" in page.text


def test_invitations_and_a_new_link_are_made_once(tab):
    recruiting = f"{STUDY}settings/recruiting/"
    send_twice(tab, f"{STUDY}invitations/", recruiting, count=3)
    assert Invitation.objects.count() == 3
    send_twice(tab, f"{STUDY}invitations/{Invitation.objects.first().pk}/revoke/", recruiting)
    fields = filled(tab.get(recruiting))
    shown = tab.post(f"{STUDY}link/replace/", fields, follow=True).text
    tab.post(f"{STUDY}link/replace/", fields)
    assert Study.objects.get().key in shown


def test_setting_and_changing_a_password_leave_the_user_signed_in(owner):
    tab = browser_of()
    assert send_twice(tab, tab.get(password_link(owner)).url, **NEW_PASSWORD).context["user"] == owner
    changed = dict.fromkeys(NEW_PASSWORD, f"{PASSWORD} again")
    page = send_twice(tab, "/account/password/", old_password=PASSWORD, **changed)
    assert "Your password was changed" in page.text


def test_signing_in_twice_works_with_the_new_cookies_but_not_much_later(owner):
    owner.set_password(PASSWORD)
    owner.save()
    tab = browser_of()
    fields = filled(tab.get("/sign-in/"), username=owner.username, password=PASSWORD)
    late = twin(tab)
    assert [tab.post("/sign-in/", fields).get("Location") for _ in range(2)] == ["/", "/"]
    assert browser_of().post("/sign-in/", fields).status_code == 403
    Receipt.objects.update(created_at=F("created_at") - timedelta(minutes=5))
    assert not late.post("/sign-in/", fields, follow=True).context["user"].is_authenticated


def test_a_refused_form_can_be_sent_again_and_a_late_copy_says_that_it_did_nothing(tab, study):
    fields = filled(tab.get(f"{STUDY}settings/"))
    assert tab.post(f"{STUDY}pause/", fields).status_code == 400
    publish(study)
    for action, state in [("pause", "paused"), ("close", "closed"), ("pause", "paused")]:
        tab.post(f"{STUDY}{action}/", fields)
        assert Study.objects.get().state == state
    Receipt.objects.update(created_at=F("created_at") - timedelta(minutes=5))
    assert "nothing was done a second time" in tab.post(f"{STUDY}pause/", fields, follow=True).text


def test_a_copy_stops_waiting_for_a_slow_first_one(tab, monkeypatch):
    fields = filled(tab.get("/account/"), name="notebook")
    tab.post("/account/", fields)
    Receipt.objects.update(answer=None)
    monkeypatch.setattr(resending, "PATIENCE_SECONDS", 0.2)
    assert "Still working" in tab.post("/account/", fields).text
    assert Token.objects.count() == 1


def test_a_form_whose_first_copy_was_cut_off_can_be_sent_again(tab):
    fields = filled(tab.get("/account/"), name="notebook")
    tab.post("/account/", fields)
    Token.objects.all().delete()
    Receipt.objects.update(answer=None, created_at=F("created_at") - timedelta(hours=1))
    assert (tab.post("/account/", fields).status_code, Token.objects.count()) == (302, 1)


def test_two_tabs_that_publish_at_once_make_one_set_of_passages(owner):
    study = make_study("long", lengths=[200] * 10)
    Membership.objects.create(study=study, user=owner, role="owner")
    address, tabs = "/studies/long/publish/", [browser_of(owner), browser_of(owner)]
    answers = at_once(*(partial(tab.post, address, filled(tab.get(address))) for tab in tabs))
    assert [each.status_code for each in answers] == [302, 302]
    assert study.passages.count() == 30


def test_two_owners_who_patch_the_wording_at_once_keep_both_edits(study, owner):
    first, second = Api(owner), Api(make_member(study, "owner", "second"))
    assert first.get("wording/")["version"] == 1
    for attempt in map(str, range(8)):
        at_once(
            partial(first.patch, "wording/", {"instructions": attempt}),
            partial(second.patch, "wording/", {"consent": attempt}),
        )
        assert first.get("wording/").items() >= {"instructions": attempt, "consent": attempt}.items()


def test_two_owners_who_remove_each_other_at_once_leave_one(db):
    for attempt in range(5):
        study = make_study(f"pair-{attempt}")
        pair = [make_member(study, "owner", f"{name}-{attempt}") for name in ("ada", "ben")]
        at_once(
            *(
                partial(
                    Api(user).client.delete, f"/api/v1/studies/{study}/members/{other.memberships.get().pk}/"
                )
                for user, other in (pair, pair[::-1])
            )
        )
        assert study.memberships.count() == 1


def test_two_people_who_accept_one_invitation_at_once_make_one_account(study):
    link, tabs = invite(study, "viewer"), {name: browser_of() for name in ("ada", "ben")}
    answers = at_once(
        *(
            partial(tab.post, link, filled(tab.get(link), **NEW_ACCOUNT | {"username": name}))
            for name, tab in tabs.items()
        )
    )
    assert sorted(each.status_code for each in answers) == [302, 404]
    assert User.objects.count() == 1
