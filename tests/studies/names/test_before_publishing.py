"""Every way of publishing points out the names that masking cannot know, and the API can add them."""

from io import StringIO

import pytest
from django.core.management import call_command

from annotate.studies.names import masked
from annotate.transfer.erasure import redact
from tests.support.api import Api
from tests.support.builders import make_member, make_study

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    study = make_study(lengths=[3])
    study.dialogues.update(speakers=["T", "S", "T"], texts=["go on Zebedee", "four", "thank you Zebedee"])
    return study


def test_the_publish_page_and_command_point_to_unmasked_names(study, client):
    client.force_login(make_member(study, "owner"))
    assert "Zebedee" in client.get("/studies/talks/publish/").text
    call_command("publish", "talks", stdout=StringIO(), stderr=(notes := StringIO()))
    assert "Settings, Names" in notes.getvalue()


def test_the_api_adds_a_name_and_shows_its_effect(study):
    api = Api(make_member(study, "owner"))
    assert api.get("names/")["preview"]["suggestions"] == ["Zebedee"]
    preview = api.patch("names/", {"extra_names": ["Zebedee"]})["preview"]
    assert preview["suggestions"] == []
    assert preview["words"][0]["examples"][0] == {"said": "go on Zebedee", "shown": "go on [name]"}
    assert api.patch("names/", {"exempt_names": ["Coach"]})["extra_names"] == ["Zebedee"]


def test_redacting_the_only_titled_mention_unmasks_nothing_and_keeps_no_other_name(study):
    study.dialogues.update(texts=["ask Ms Okafor or Mr Quill", "Okafor said four", "yes"])
    dialogue = study.dialogues.get()
    redact(dialogue, 0)
    study.refresh_from_db()
    assert masked(study, dialogue.speakers, dialogue.texts)[1] == ["[redacted]", "[name] said four", "yes"]
    assert study.extra_names == ["Okafor"]
