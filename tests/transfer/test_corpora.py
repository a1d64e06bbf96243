"""The real corpora, imported as they are."""

import csv
import json

import pytest

from annotate.models import Response
from tests.support.files import command, exported

pytestmark = pytest.mark.django_db


def imported(*paths):
    command("import_corpus", "real", *paths)
    return {line["id"]: line for line in exported("real")}


@pytest.mark.parametrize(("name", "column"), [("class.csv", "Content"), ("talkmoves.csv", "content")])
def test_the_released_tables(corpora, expected, name, column):
    lines = imported(corpora / name, "--codebook", corpora / name.replace(".", "-codebook.")).values()
    utterances = [each for line in lines for each in line["utterances"]]
    labelled = [
        line for line in lines if any("human" in each.get("labels", {}) for each in line["utterances"])
    ]
    counts = [expected[name][key] for key in ("dialogues", "utterances", "dialogues_with_human_labels")]
    assert [len(lines), len(utterances), len(labelled)] == counts
    with (corpora / name).open(newline="", encoding="utf-8") as file:
        assert sorted(each["text"] for each in utterances) == sorted(
            row[column] for row in csv.DictReader(file)
        )


def test_the_folder_of_workbooks(corpora, expected):
    lines = imported(corpora / "workbooks")
    counts = {
        f"{name}.xlsx": {
            "utterances": len(line["utterances"]),
            "with_text": sum(bool(each["text"]) for each in line["utterances"]),
        }
        for name, line in lines.items()
    }
    assert counts == expected["workbooks"]
    utterances = [each for line in lines.values() for each in line["utterances"]]
    assert all(each["speaker"] for each in utterances)
    tags = {each.get("labels", {}).get("teacher tag", "") for each in utterances}
    assert len([tag for tag in tags if tag.startswith("8")]) == 1


def test_the_folder_of_samples(corpora, expected):
    lines = imported(corpora / "samples")
    speakers = {
        f"{name}.vtt": {"speakers": [u["speaker"] for u in line["utterances"]]}
        for name, line in lines.items()
    }
    assert speakers == expected["samples"]
    assert lines["teams"]["segmentations"] == {"teams-boundaries": [2, 2]}


@pytest.mark.parametrize("name", ["dialseg.json", "tiage.json"])
def test_the_topic_corpora(corpora, name):
    original = {str(each["dial_id"]): each["segments"] for each in json.loads((corpora / name).read_bytes())}
    assert {
        key: line["segmentations"]["expert"] for key, line in imported(corpora / name).items()
    } == original


@pytest.mark.parametrize("name", ["ami.jsonl", "maptask.jsonl"])
def test_the_study_files(corpora, name):
    lines = imported(corpora / name)
    original = [json.loads(line) for line in (corpora / name).read_bytes().splitlines()]
    for line, source in zip(lines.values(), original, strict=True):
        assert (line["id"], line["segmentations"]) == (source["id"], source["segmentations"])
        assert [{"labels": {}} | each for each in line["utterances"]] == source["utterances"]


@pytest.mark.parametrize("name", ["stargazer", "moonstone", "stories-read", "stories-heard"])
def test_the_segeval_files(corpora, name):
    items = json.loads((corpora / f"{name}.json").read_bytes())["items"]
    imported(corpora / f"{name}.json")
    assert Response.objects.count() == sum(map(len, items.values()))
    assert json.loads(command("export", "real", "--format", "segeval"))["items"] == items
