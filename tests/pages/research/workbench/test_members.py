import re

import pytest
from django.test import Client
from django.utils import timezone

from annotate.models import MemberInvitation, User
from annotate.people.members import invite
from tests.support.builders import make_member, make_study
from tests.support.site import PASSWORD

NEW_ACCOUNT = {"username": "colleague", "password1": PASSWORD, "password2": PASSWORD}


def test_an_invitation_gives_one_person_one_role_in_one_study(client, owner):
    make_study("other")
    page = client.post("/studies/talks/settings/members/", {"role": "expert"}, follow=True)
    link = re.search(r"/join/[\w-]+/", page.text)[0]
    colleague = Client()
    assert colleague.post(link, NEW_ACCOUNT).url == "/studies/talks/"
    assert list(User.objects.get(username="colleague").memberships.values_list("study__slug", "role")) == [
        ("talks", "expert")
    ]
    assert colleague.get("/studies/other/").status_code == 404
    assert colleague.post("/new/", {"title": "Mine", "unit": "topic"}).status_code == 403
    assert Client().get(link).status_code == 404


def test_an_invitation_cannot_take_over_an_existing_account(study, owner):
    page = Client().post(invite(study, "viewer"), NEW_ACCOUNT | {"username": owner.username})
    assert "already exists" in page.text
    assert MemberInvitation.objects.count() == 1


def test_an_owner_who_opens_their_own_invitation_neither_spends_it_nor_loses_their_role(client, study, owner):
    assert client.post(invite(study, "viewer")).status_code == 400
    assert (study.memberships.get().role, MemberInvitation.objects.count()) == ("owner", 1)


def test_a_used_or_expired_invitation_says_where_to_go(study):
    used, expired, colleague = invite(study, "viewer"), invite(study, "viewer"), Client()
    colleague.post(used, NEW_ACCOUNT)
    MemberInvitation.objects.update(expires_at=timezone.now())
    for link in (used, expired):
        page = Client().get(link)
        assert page.status_code == 404
        assert '<a href="/sign-in/">' in page.text
        assert "ask whoever invited you for a new link" in page.text
    assert "see your studies" in colleague.get(used).text


@pytest.mark.parametrize("action", ["", "remove/"])
def test_the_last_owner_stays(client, study, owner, action):
    address = f"/studies/talks/members/{study.memberships.get().pk}/{action}"
    page = client.post(address, {"role": "viewer"}, follow=True)
    assert "keeps at least one owner" in page.text
    assert study.memberships.get().role == "owner"


def test_a_removed_owner_cannot_return_by_a_link_that_they_made(client, study, owner):
    second = make_member(study, "owner", "second")
    link = invite(study, "owner")
    client.post(f"/studies/talks/members/{second.memberships.get().pk}/remove/")
    client.force_login(second)
    assert client.post(link).status_code == 404
    assert client.get("/studies/talks/").status_code == 404


def test_removing_asks_first_and_says_which_invitations_go(client, study, owner):
    second = make_member(study, "owner", "second").memberships.get()
    invite(study, "viewer")
    address = f"/studies/talks/members/{second.pk}/remove/"
    assert f'href="{address}"' in client.get("/studies/talks/settings/members/").text
    assert "also cancels 1 pending invitation" in client.get(address).text
    assert (study.memberships.count(), MemberInvitation.objects.count()) == (2, 1)
    assert "cancelled 1 pending invitation" in client.post(address, follow=True).text
    assert (study.memberships.count(), MemberInvitation.objects.count()) == (1, 0)


@pytest.mark.parametrize(("role", "left"), [("owner", 0), ("expert", 1)])
def test_a_change_of_role_says_when_it_cancels_invitations(client, study, owner, role, left):
    second = make_member(study, role, "second").memberships.get()
    invite(study, "viewer")
    page = client.post(f"/studies/talks/members/{second.pk}/", {"role": "viewer"}, follow=True)
    assert MemberInvitation.objects.count() == left
    assert ("cancelled 1 pending invitation" in page.text) == (not left)
