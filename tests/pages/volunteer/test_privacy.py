import re

import pytest
from django.apps import apps

from annotate.crowd.preview_links import preview_path
from annotate.crowd.recruiting import replace_link
from annotate.studies.lifecycle import publish, set_wording, update_study
from annotate.transfer.erasure import redact
from tests.support.builders import add_cut, add_response, make_study
from tests.support.volunteers import at_work, open_study, refusal, reload_work, visitor

pytestmark = pytest.mark.django_db
PAGES = ["work", "tutorial", "practice", "consent", "shelf", "leave", "withdraw"]


def every_page(person, study):
    passage = study.passages.get(rank=1).pk
    for name in [*PAGES, f"passage/{passage}", f"thanks/{passage}"]:
        yield person.django.get(f"/v/{study.pk}/{name}/", follow=True)


def test_every_page_is_private():
    study = open_study()
    person = at_work(study)
    for answer in [*every_page(person, study), visitor("").django.get(study.volunteer_path)]:
        assert answer.status_code == 200
        assert answer["Cache-Control"] == "no-store"
        assert answer["Referrer-Policy"] == "same-origin"
        assert "noindex" in answer["X-Robots-Tag"]
    cookie = person.django.cookies[f"volunteer{study.pk}"]
    assert (cookie["httponly"], cookie["samesite"], cookie["path"]) == (True, "Lax", "/v/")


def test_without_this_studys_own_cookie_nothing_is_shown():
    study, other = open_study(title="Secret title"), open_study(slug="other")
    own = at_work(study).django.cookies[f"volunteer{study.pk}"].value
    foreign = at_work(other).django.cookies[f"volunteer{other.pk}"].value
    for cookie in ["", foreign, own[:-2], own.rpartition(".")[0]]:
        stranger = visitor("")
        stranger.django.cookies[f"volunteer{study.pk}"] = cookie
        for answer in every_page(stranger, study):
            assert answer.status_code == 403
            assert "Secret title" not in answer.text


def test_a_replaced_link_shows_no_transcript_and_never_the_new_key():
    study = open_study()
    person = at_work(study)
    replace_link(study)
    assert refusal(person.open).status_code == 404
    for answer in every_page(person, study):
        assert "line 0" not in answer.text
        assert study.key not in answer.text
    assert person.open(study.volunteer_path).is_passage


def test_speakers_keep_their_alias_from_passage_to_passage_and_nothing_else_shows():
    study = make_study(lengths=(150,))
    dialogue = study.dialogues.get()
    dialogue.name, dialogue.speakers = "Benson.Fall", ["Zoe"] * 70 + ["Quentin"] * 80
    dialogue.save()
    add_cut(dialogue, "expert", [50, 100])
    add_response(dialogue, "earlier", [20, 130])
    publish(study)
    person = at_work(study)
    first = person.page.text
    person.submit([])
    second = person.next_passage().text
    assert not re.search("Zoe|Quentin|Benson| checked", first + second)
    assert set(re.findall(r"</span>(\w)</b>", second)) == {"B"}
    update_study(study, real_speakers=True)
    assert "Quentin" in reload_work(person, study).text


def test_no_name_reaches_a_volunteer_or_the_preview_and_roles_stay():
    study = make_study(lengths=(40,), passage_length=10)
    study.dialogues.update(
        speakers=["Teacher", "Zoe Okafor", "Quentin", "Teacher"] * 10,
        texts=["Zoe, what next?", "Ask Quentin or Bartholomew.", "I agree with Okafor.", "Good."] * 10,
    )
    publish(study)
    person = visitor(study.volunteer_path)
    pages = [visitor(preview_path(study)).next_passage().text]
    while person.next_passage():
        pages.append(person.page.text)
        person.submit([])
    assert len(pages) == 5
    for page in pages:
        assert not re.search("Zoe|Okafor|Quentin", page)
        assert all(
            part in page for part in ("<bdi>Teacher</bdi>", "[A], what next?", "Ask [B] or Bartholomew.")
        )

    update_study(study, extra_names=["Bartholomew"])
    assert "Bartholomew" not in at_work(study).page.text


def test_a_redaction_shows_at_once():
    study = open_study()
    person = at_work(study)
    redact(study.dialogues.get(), 3)
    assert "line 3<" in person.page.text
    assert "line 3<" not in reload_work(person, study).text


def test_everyones_text_stays_text():
    bad = '<img src=x>"{{ ticket }}%(number)d'
    study = make_study(title=bad, description=bad, real_speakers=True, ask_labels=True, codebook=[[bad, bad]])
    study.dialogues.update(speakers=[bad] * 8, texts=[bad] * 8)
    set_wording(study, instructions=bad, consent=bad)
    publish(study)
    person = visitor(study.volunteer_path)
    for page in (person.open(), person.follow(), person.next_passage()):
        assert "<img src=x" not in page.text
        assert "&lt;img src=x&gt;&quot;{{ ticket }}%(number)d" in page.text


def test_no_table_holds_the_network_address():
    at_work(open_study(), address="203.0.113.77").work()
    assert "203.0.113" not in str([list(model.objects.values()) for model in apps.get_models()])
