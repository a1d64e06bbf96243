"""The page on which owners add and exempt names."""

import re

import pytest

from tests.support.builders import make_member, make_study
from tests.support.forms import filled

pytestmark = pytest.mark.django_db

PAGE = "/studies/talks/settings/names/"


@pytest.fixture
def study(client):
    study = make_study(lengths=())
    texts = ["Zoe, ask Kit <b>now", "I asked Kit at Sales", "Thanks Zoe"]
    study.dialogues.create(name="d1", length=3, speakers=["Teacher", "Zoe", "Sales"], texts=texts)
    client.force_login(make_member(study, "owner"))
    return study


def paragraph(page, id):
    found = re.search(rf'id="{id}">(.*?)</p>', page.text)
    return found and found[1]


def counts(page):
    return dict(re.findall(r'<th scope="row" dir="auto">(\w+)</th>\s*<td class="number">(\d+)', page.text))


def test_the_preview_follows_what_the_owner_adds_and_exempts(client, study):
    page = client.get(PAGE)
    assert counts(page) == {"Zoe": "2", "Sales": "1"}
    assert [paragraph(page, id) for id in ("kept", "aliased", "suggestions")] == [
        "Teacher",
        "Sales · Zoe",
        "Kit",
    ]
    page = client.post(PAGE, filled(page, extra_names=" Kit,Kit\r\n\r\n", exempt_names="Sales"), follow=True)
    assert counts(page) == {"Zoe": "2", "Kit": "2"}
    assert (paragraph(page, "kept"), paragraph(page, "suggestions")) == ("Sales · Teacher", None)
    assert "[A], ask [name] &lt;b&gt;now" in page.text
    study.refresh_from_db()
    assert (study.extra_names, study.exempt_names) == (["Kit"], ["Sales"])


def test_a_stale_tab_does_not_undo_another_save(client, study):
    stale = client.get(PAGE)
    client.post(PAGE, filled(stale, extra_names="Kit"))
    client.post(PAGE, filled(stale, exempt_names="Sales"))
    assert "Nothing was saved" in client.post(PAGE, filled(stale, extra_names="Noor")).text
    study.refresh_from_db()
    assert (study.extra_names, study.exempt_names) == (["Kit"], ["Sales"])


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"extra_names": "Kit", "exempt_names": "kit"}, "Take it off one list"),
        ({"extra_names": "x" * 101}, "at most 100 printable"),
        ({"extra_names": "K\x00it"}, "at most 100 printable"),
    ],
)
def test_a_bad_list_is_refused_on_the_form(client, study, typed, cause):
    assert cause in client.post(PAGE, filled(client.get(PAGE), **typed)).text
    study.refresh_from_db()
    assert study.extra_names == []


@pytest.mark.parametrize("role", ["viewer", "expert"])
def test_only_owners_see_it(client, study, role):
    client.force_login(make_member(study, role))
    assert {client.get(PAGE).status_code, client.post(PAGE).status_code} == {403}
