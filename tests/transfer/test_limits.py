"""Within the limits an import works. Past them it is refused before it fills the memory."""

import json
import sqlite3
import tracemalloc

import pytest
from django.db import connection

from annotate.models import Study
from annotate.studies.lifecycle import publish
from segmentation.errors import Refusal
from segmentation.formats import limits, read_paths
from tests.support.files import entry, exported, read, save


@pytest.mark.parametrize(
    ("name", "start", "piece", "end", "message"),
    [
        ("t.csv", "speaker,text\n", "A,so\n", "", "the limit for a table is 50,000 lines"),
        ("t.csv", "speaker,text\nA", ",so", "\n", "100,000 cells"),
        ("t.txt", "", "A: so\n", "", "500,000 lines"),
        ("t.vtt", "WEBVTT\n", "so\n", "", "500,000 lines"),
        ("t.jsonl", '{"id": "d", "utterances": [', '"so",', '"so"]}', "the limit for one JSON object"),
    ],
    ids=["rows", "cells", "transcript", "captions", "json"],
)
def test_too_many_short_pieces_are_refused_before_they_are_kept(
    tmp_path, monkeypatch, name, start, piece, end, message
):
    monkeypatch.setattr(limits, "STUDY_UTTERANCES", 50_000)
    monkeypatch.setattr(limits, "TABLE_CELLS", 100_000)
    monkeypatch.setattr(limits, "JSON_VALUE_CHARACTERS", 100_000)
    path = save(tmp_path, name, start + piece * 2_000_000 + end)
    tracemalloc.start()
    try:
        with pytest.raises(Refusal, match=message):
            read_paths([path])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    # Kept as strings, the pieces would take over 17 times the size of the file.
    assert peak < 10 * path.stat().st_size


def test_a_json_file_far_longer_than_one_object_may_be_is_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "JSON_VALUE_CHARACTERS", 400)
    lines = [json.dumps(entry(f"d{number}", 1 + number % 8)) for number in range(50)]
    reading = read(tmp_path, "s.jsonl", "\n".join(lines))
    assert [len(each) for each in reading.corpus.dialogues] == [1 + number % 8 for number in range(50)]
    lines[40] = lines[40][:-1]
    with pytest.raises(Refusal, match="line 41: it is not valid JSON"):
        read(tmp_path, "s.jsonl", "\n".join(lines))


@pytest.mark.django_db
@pytest.mark.parametrize(("limit", "value"), [("STUDY_DIALOGUES", 2), ("STUDY_UTTERANCES", 8)])
def test_a_study_cannot_outgrow_what_one_import_takes(add, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(Refusal, match=f"line 3: the limit for a study is {value}"):
        add([entry(), entry("d2"), entry("d3")])
    add([entry(), entry("d2")])
    with pytest.raises(Refusal, match=f"talks would grow too large: the limit for a study is {value}"):
        add([entry("d3")])
    assert "Added 2 dialogues" in add(exported("talks"), slug="copy")


@pytest.mark.django_db
def test_a_study_file_with_too_many_responses_is_imported_in_parts(add, monkeypatch):
    responses = [{"volunteer": name, "segments": [4]} for name in "abc"]
    add([entry(responses=responses), entry("d2", responses=responses)])
    lines = exported("talks")
    monkeypatch.setattr(limits, "IMPORT_RECORDS", 5)
    with pytest.raises(Refusal, match=r"line 2: the limit for one import is 5 responses.* import the parts"):
        add(lines, slug="copy")
    for line in lines:
        add([line], slug="copy")
    assert exported("copy") == lines


@pytest.mark.django_db
def test_a_label_set_cannot_pass_the_limit_in_one_import_or_in_several(add):
    def table(name, numbers):
        return "session,text,human\n" + "".join(f"{name},so,label {number}\n" for number in numbers)

    with pytest.raises(Refusal, match=r"more than 1,000 different labels.* column of text"):
        add(table("a", range(1001)))
    add(table("a", range(1000)))
    add(table("b", range(1000)).replace("label ", "Label "))
    with pytest.raises(Refusal, match="With the labels that the study has: the label set 'human'"):
        add(table("c", [1000]))


@pytest.fixture
def few_variables(db):
    """SQLite takes tens of thousands of values in a query. This makes it fewer than the test's dialogues."""
    if connection.vendor != "sqlite":
        yield
        return
    connection.ensure_connection()
    usual = connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 1050)
    yield
    connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, usual)


def test_no_query_of_an_import_grows_with_its_dialogues(add, few_variables):
    def lines(text, volunteer, labels):
        utterances = [{"text": text, "labels": labels}] * 2
        return [
            {
                "id": f"d{number}",
                "utterances": utterances,
                "not_rated": {"human": [] if labels else [0, 1]},
                "responses": [{"volunteer": volunteer.format(number), "segments": [2]}],
            }
            for number in range(1100)
        ]

    add([entry("first")])
    publish(study := Study.objects.get())
    add(lines("", "v-{:08x}", {}))
    assert "Extended 1,100 dialogues" in add(lines("so", "coder", {"human": "Ask"}))
    assert study.passages.filter(blank=False, counted=2, words=2).count() == 1100
