import pytest
from django.core.management import call_command

from annotate.models import Study
from annotate.studies.codebooks import set_codebook
from annotate.studies.lifecycle import create_study, publish, set_wording, update_study, volunteer_hours
from segmentation.errors import Refusal
from tests.support.builders import add_response, make_study

pytestmark = pytest.mark.django_db


def test_a_new_study_is_closed_and_hides_speakers():
    study = create_study("talks")
    assert (study.state, study.real_speakers, study.responses_wanted) == ("draft", False, 10)


@pytest.mark.parametrize("slug", ["", "two words", "a/b", "x" * 61, "talks"])
def test_a_bad_or_taken_short_name_is_refused(slug):
    create_study("talks")
    with pytest.raises(Refusal):
        create_study(slug)
    assert Study.objects.count() == 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"responses_wanted": 0}, "greater than or equal to 1"),
        ({"unit": "topic", "satellites": "required"}, "Only exchanges"),
        ({"ask_labels": True}, "codebook"),
        ({"stop_when_settled": True, "responses_minimum": 11}, "minimum"),
        ({"completion_code": "C1", "passage_cap": 2, "completion_passages": 3}, "completion code"),
    ],
)
def test_contradictory_settings_are_refused_and_change_nothing(changes, cause):
    study = make_study()
    with pytest.raises(Refusal, match=cause):
        update_study(study, title="Changed", **changes)
    assert study.title == Study.objects.get().title == "talks"


@pytest.mark.parametrize("label", ["ask", "ASK ", "", "None", "N/A", "null"])
@pytest.mark.parametrize("definition", ["A question.", "Another."])
def test_a_codebook_holds_no_label_that_an_import_would_drop(label, definition):
    with pytest.raises(Refusal, match=r"twice|no label"):
        set_codebook(make_study(), [("Ask", "A question."), (label, definition), ("Tell", "")])
    assert Study.objects.get().codebook == []


def test_passages_and_the_unit_freeze_once_work_depends_on_them():
    study = make_study()
    publish(study)
    with pytest.raises(Refusal, match="froze"):
        update_study(study, passage_length=20)
    add_response(study.dialogues.get(), "v", [8], passage=study.passages.get())
    with pytest.raises(Refusal, match="unit"):
        update_study(study, unit="topic")


def test_only_a_real_edit_makes_a_new_version_of_the_wording():
    study = make_study()
    for consent in ("I agree", "I agree", "I consent"):
        set_wording(study, instructions="", consent=consent)
    assert list(study.wordings.order_by("version").values_list("consent", flat=True)) == [
        "",
        "I agree",
        "I consent",
    ]
    assert Study.objects.get().wording.version == 3


def test_a_study_without_text_is_not_published():
    study = make_study()
    study.dialogues.update(texts=[""] * 8)
    with pytest.raises(Refusal, match="no dialogue with text"):
        publish(study)
    assert (Study.objects.get().state, study.passages.count()) == ("draft", 0)


def test_volunteer_hours_count_every_passage():
    assert volunteer_hours(make_study(lengths=[90, 1]), 10) == 1


def test_publish_prints_the_link_last_and_says_when_it_is_local(capsys):
    study = make_study()
    call_command("publish", "talks", "--responses", "4")
    printed = capsys.readouterr()
    assert printed.out == f"http://127.0.0.1:8000/v/{study.key}/\n"
    assert "this machine only" in printed.err
    assert Study.objects.get().responses_wanted == 4
