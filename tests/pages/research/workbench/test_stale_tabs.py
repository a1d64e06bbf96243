"""A settings page that was opened before another save."""

import pytest

from annotate.models import Study
from annotate.studies.codebooks import set_codebook
from annotate.studies.lifecycle import set_wording, update_study
from tests.support.forms import filled

SETTINGS = "/studies/talks/settings/"


@pytest.mark.parametrize(
    ("address", "elsewhere", "typed"),
    [
        (SETTINGS, {"description": "Two\nlines"}, {"title": "Mine"}),
        (f"{SETTINGS}task/", {"practice": False}, {"responses_wanted": 4}),
        (f"{SETTINGS}privacy/", {"invitations_only": True}, {"passage_cap": 5}),
        (f"{SETTINGS}results/", {"aggregator": "majority"}, {"reference": "crowd"}),
        (f"{SETTINGS}recruiting/", {"completion_code": "C0DE"}, {"completion_passages": 2}),
        ("/studies/talks/publish/", {"responses_wanted": 20}, {}),
    ],
)
def test_changes_to_different_fields_merge(client, study, owner, address, elsewhere, typed):
    update_study(study, description="An old\ndescription ")
    tab = client.get(address)
    update_study(study, **elsewhere)
    assert client.post(address, filled(tab, **typed)).status_code == 302
    assert Study.objects.values(*elsewhere, *typed).get() == elsewhere | typed


def test_a_field_changed_on_both_sides_is_replaced_only_once_both_values_were_shown(client, study, owner):
    tab = client.get(SETTINGS)
    update_study(study, title="Theirs", unit="topic")
    page = client.post(SETTINGS, filled(tab, title="Mine", description="Typed"))
    assert "The saved value is now: Theirs" in page.text
    assert Study.objects.values_list("title", "description").get() == ("Theirs", "")
    client.post(SETTINGS, filled(page))
    assert Study.objects.values_list("title", "description", "unit").get() == ("Mine", "Typed", "topic")


def test_a_stale_tab_keeps_the_newer_consent_text(client, study, owner):
    address = f"{SETTINGS}wording/"
    tab = client.get(address)
    set_wording(study, consent="I agree.")
    client.post(address, filled(tab, instructions="Cut."))
    page = client.post(address, filled(tab, consent="I consent."))
    assert "The saved value is now: I agree." in page.text
    assert filled(page)["consent"] == "I consent."
    assert Study.objects.values_list("wording__instructions", "wording__consent").get() == (
        "Cut.",
        "I agree.",
    )


def test_a_stale_codebook_replaces_a_newer_one_only_once_both_were_shown(client, study, owner):
    address = f"{SETTINGS}codebook/"
    set_codebook(study, [("Ask", "A question,\nof any kind.")])
    tab = client.get(address)
    newer = [["Ask", "A question."], ["Tell", ""], ["Greet", "Says hello."]]
    set_codebook(study, newer)
    assert client.post(address, filled(tab)).status_code == 302
    page = client.post(address, filled(tab, **{"form-1-label": "Tell"}))
    assert "Says hello." in page.text
    assert Study.objects.get().codebook == newer
    client.post(address, filled(page))
    assert [label for label, _ in Study.objects.get().codebook] == ["Ask", "Tell"]
