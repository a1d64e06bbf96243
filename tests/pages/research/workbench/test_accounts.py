import hashlib
import re

import pytest
from django.test import Client

from annotate.models import Token, User
from annotate.people.accounts import first_administrator, password_link, user_for_token
from tests.support.site import PASSWORD

pytestmark = pytest.mark.django_db


def test_the_first_administrator_has_no_password_and_the_link_works_once(client):
    administrator = first_administrator()
    assert not administrator.has_usable_password()
    link = password_link(administrator)
    form = client.get(link).url
    assert client.post(form, {"new_password1": PASSWORD, "new_password2": PASSWORD}).url == "/"
    assert client.get("/").status_code == 200
    assert "This link is spent" in Client().get(link).text


def test_wrong_passwords_are_throttled_without_locking_out_another_network(client):
    User.objects.create_user("throttled", password=PASSWORD)

    def attempt(password, address, name="throttled"):
        return client.post("/sign-in/", {"username": name, "password": password}, REMOTE_ADDR=address)

    assert [attempt("wrong", "192.0.2.1").status_code for _ in range(6)] == [200] * 5 + [429]
    assert attempt(PASSWORD, "192.0.2.1").status_code == 429
    assert attempt(PASSWORD, "192.0.2.1", " ｔhrottled").status_code == 429
    assert attempt(PASSWORD, "192.0.2.2").status_code == 302


def test_a_token_is_shown_once_kept_hashed_and_can_be_revoked(client, owner):
    token = re.search(r"tm_[\w-]+", client.post("/account/", {"name": "notebook"}, follow=True).text)[0]
    stored = Token.objects.get()
    assert stored.digest == hashlib.sha256(token.encode()).hexdigest()
    assert token not in client.get("/account/").text
    assert user_for_token(token) == owner

    other = Client()
    other.force_login(User.objects.create_user("other"))
    assert other.post(f"/account/tokens/{stored.pk}/revoke/").status_code == 404
    client.post(f"/account/tokens/{stored.pk}/revoke/")
    assert user_for_token(token) is None
