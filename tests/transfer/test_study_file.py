"""The study file holds all that decides a result, with the codebook and full origins on one line only."""

import csv
import io
import json
from pathlib import Path

import pytest

from annotate.models import Study
from annotate.studies.lifecycle import create_study, update_study
from segmentation.errors import Refusal
from tests.support.files import command, entry, exported

pytestmark = pytest.mark.django_db

RELEASED = Path(__file__).parents[1] / "site/released/0.1.0.json"
MODEL = {"kind": "model", "method": "llm", "parameters": {"prompt": "Cut it. " * 100}}


def voted(name="d1", **keys):
    """One of three votes is a peak, but no majority."""
    votes = [{"volunteer": f"v{n}", "segments": each} for n, each in enumerate(([2, 2], [4], [4]))]
    return entry(name, segmentations={"expert": [2, 2], "gpt": [4]}, responses=votes, **keys)


def choices(slug):
    study = Study.objects.get(slug=slug)
    return study.aggregator_in_use, study.reference


@pytest.mark.parametrize("exists", [False, True])
def test_a_new_or_empty_study_takes_the_aggregator_and_the_reference(add, exists):
    add([voted(), voted("d2")], slug="first")
    update_study(Study.objects.get(), aggregator="majority", reference="gpt")
    if exists:
        create_study("second")
    add(exported("first", "--aggregator", "peak"), slug="second")
    assert choices("second") == ("majority", "gpt")
    assert exported("second") == exported("first")
    first, second = (json.loads(command("compare", slug, "--json"))["rows"] for slug in ("first", "second"))
    assert first == second


def test_a_study_with_dialogues_keeps_its_own_choices(add):
    add([voted()])
    report = add([voted("d2", aggregator="majority", reference="gpt")])
    assert choices("talks") == ("peak", "")
    assert "the study's stays peak" in report


def test_choices_that_cannot_be_followed_are_named(add):
    with pytest.raises(Refusal, match=r"line 1: the aggregator must be one of peak, .* not 'mean'"):
        add([voted(aggregator="mean")])
    report = add([voted(reference="gone"), voted("d2", reference="gpt")])
    assert "name 'gone' as the reference, but do not hold it" in report
    assert "an earlier dialogue names 'gone'" in report
    assert choices("talks") == ("peak", "")


@pytest.mark.parametrize("unit", ["exchange", "topic"])
def test_a_released_study_file_keeps_its_rule_and_all_that_it_holds(add, unit):
    then = [line | {"unit": unit} for line in json.loads(RELEASED.read_text())["export"]]
    add(then, slug="kept")
    assert choices("kept")[0] == "peak"
    now = exported("kept", "--aggregator", "peak")
    assert {key: now[0][key] for key in then[0]} == then[0]
    for old, new in zip(then, now, strict=True):
        assert {key for key in old if old[key] != new.get(key)} <= {"codebook", "origins"}


def test_a_response_that_was_set_aside_stays_so_and_is_in_no_count(add):
    line = voted()
    line["responses"][0]["set_aside"] = True
    add([line])
    (again,) = exported("talks")
    assert [each.get("set_aside") for each in again["responses"]] == [True, None, None]
    assert (again["votes"], again["viewers"]) == ([0, 0, 0], [2, 2, 2])
    rows = csv.DictReader(io.StringIO(command("export", "talks", "--format", "votes")))
    marks = {(row["volunteer"], row["set_aside"], row["counted"]) for row in rows if row["boundary"]}
    assert marks == {("v0", "1", "0"), ("v1", "0", "1"), ("v2", "0", "1")}
    assert "v0" not in command("export", "talks", "--format", "segeval")


def test_the_codebook_and_a_models_settings_are_written_once(add):
    codebook = {f"label {number}": "A long definition. " * 15 for number in range(200)}
    first = voted(unit="move", codebook=codebook, origins={"segmentations": {"gpt": MODEL}})
    add([first, voted("d2"), voted("d3")], slug="first")
    lines = exported("first")
    assert (lines[0]["codebook"], lines[0]["origins"]["segmentations"]["gpt"]) == (codebook, MODEL)
    assert all(len(json.dumps(line)) < 1000 and line["unit"] == "move" for line in lines[1:])

    assert "first line, which has the codebook, is missing" in add(lines[1:], slug="part")
    assert "is missing" not in add(lines[::-1], slug="reversed")
    study = Study.objects.get(slug="reversed")
    assert dict(study.codebook) == codebook
    assert study.segmentations.get(name="gpt").details["parameters"] == MODEL["parameters"]


def test_later_lines_alone_still_say_whose_work_each_segmentation_is(add):
    origins = {"segmentations": {"gpt": MODEL, "expert": {"kind": "expert", "saw": ["gpt"]}}}
    add([voted(origins=origins, aggregator=" Majority"), voted("d2")], slug="first")
    add(exported("first")[1:], slug="part")
    stored = Study.objects.get(slug="part").segmentations.values_list("name", "kind", "details")
    assert sorted(stored) == [("expert", "expert", {"saw": ["gpt"]}), ("gpt", "model", {"method": "llm"})]
    assert choices("part")[0] == "majority"
