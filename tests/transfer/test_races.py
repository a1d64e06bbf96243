"""Imports that race with other changes to the study. Only PostgreSQL really runs them at the same time."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client

from annotate.crowd.exclusions import set_excluded
from annotate.crowd.withdrawal import withdraw
from annotate.models import Labelling, Study, Volunteer
from annotate.studies.labels import merge_labels
from annotate.studies.lifecycle import publish
from annotate.transfer.importing import import_files, imports
from tests.support.builders import add_response, make_member, make_study
from tests.support.files import TABLE, entry, save

pytestmark = pytest.mark.django_db(transaction=True)


def together(*tasks):
    start = threading.Barrier(len(tasks))

    def run(task):
        try:
            start.wait()
            return task()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(tasks)) as pool:
        return list(pool.map(run, tasks))


@pytest.mark.parametrize("step", ["prepare", "write"])
def test_publishing_during_an_import_leaves_no_dialogue_without_passages(tmp_path, monkeypatch, step):
    study, reached = make_study(), threading.Event()

    def step_then_pause(*arguments, real=getattr(imports.store, step)):  # noqa: B008
        result = real(*arguments)
        if not reached.is_set():
            reached.set()
            time.sleep(0.3)
        return result

    monkeypatch.setattr(imports.store, step, step_then_pause)
    path = save(tmp_path, "s.jsonl", [entry("new")])
    together(lambda: import_files(study, [path]), lambda: reached.wait(30) and publish(Study.objects.get()))
    assert sorted(study.passages.values_list("dialogue__name", flat=True)) == ["d1", "new"]


def test_imports_merges_withdrawals_and_exclusions_at_once_all_succeed(tmp_path, add):
    names = [f"d{number}" for number in range(8)]
    add([entry(name) for name in names])
    add("text,human\n" + "".join(f"so,old {turn}\n" for turn in range(8)))
    publish(study := Study.objects.get())

    def one_round(turn):
        for dialogue in study.dialogues.filter(name__in=names):
            for who in ("leaves", "excluded"):
                add_response(dialogue, f"{who} {turn}", [4])
        leaves, excluded = (
            Volunteer.objects.get(pseudonym=f"{who} {turn}") for who in ("leaves", "excluded")
        )
        lines = [entry(name, responses=[{"volunteer": f"coder {turn}", "segments": [4]}]) for name in names]
        together(
            lambda: import_files(Study.objects.get(), [save(tmp_path, "r.jsonl", lines)]),
            lambda: withdraw(leaves),
            lambda: set_excluded(excluded, True, None),
            lambda: merge_labels(Study.objects.get(), "human", {f"old {turn}": "new"}),
        )

    for turn in range(8):
        one_round(turn)
    assert list(study.passages.filter(dialogue__name__in=names).values_list("counted", flat=True)) == [8] * 8
    assert Labelling.objects.get().labels == ["new"] * 8


def test_both_clicks_of_a_double_click_on_add_show_success(settings, tmp_path):
    settings.TURNMARK_HOME = tmp_path
    study, clients = make_study(), [Client(), Client()]
    owner = make_member(study, "owner")
    for client in clients:
        client.force_login(owner)
    file = SimpleUploadedFile("t.csv", TABLE.encode())
    preview = clients[0].post("/studies/talks/data/", {"files": file}).url
    answers = together(*(lambda client=client: client.post(preview) for client in clients))
    pages = [client.get(answer.url) for client, answer in zip(clients, answers, strict=True)]
    said = sorted((each.level_tag, str(each)[:20]) for page in pages for each in page.context["messages"])
    assert said == [("success", "Added 2 dialogues wi"), ("success", "Those files have bee")]
    assert study.dialogues.count() == 3
