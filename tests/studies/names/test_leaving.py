"""No speaker's name reaches a provider or the archive, and the study's own copies keep them."""

import html
import io
import json
import re
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import openpyxl
import pytest
from django.db import connection

from annotate.models import Study
from annotate.runs.status import failures
from annotate.studies.lifecycle import publish, update_study
from annotate.studies.names import masked, set_names
from annotate.transfer.exporting import export_response
from segmentation.names.lexicon import learn
from tests.support.builders import make_member
from tests.support.files import command, exported, save
from tests.support.jobs import complete_run, drain, queue_run
from tests.support.llm import completion
from tests.support.volunteers import visitor

pytestmark = pytest.mark.django_db

NAMES = re.compile("maria|lopez|okafor|zoe|benson", re.IGNORECASE)
LINES = [
    ("Ms. Okafor", "Maria, what did Zoe find?", "Maria"),
    ("Maria Lopez", "She got four, Ms. Okafor", "Zoe"),
    ("Student 2", "I like Marias way", "Ask"),
    ("Ms. Okafor", "Good. Next one", "Ask"),
    ("Zoe", "Is it nine", "Ask"),
    ("Ms. Okafor", "Yes", "Zoe"),
]


def lesson(name):
    return {
        "id": name,
        "unit": "topic",
        "codebook": {"Ask": "A question, as in 'Maria, why?'"},
        "origins": {"segmentations": {"by Zoe": {"kind": "expert", "saw": ["by Okafor"]}}},
        "utterances": [{"speaker": who, "text": text, "labels": {"human": to}} for who, text, to in LINES],
        "segmentations": {"by Okafor": [3, 3], "by Zoe": [2, 4]},
        "responses": [
            {"volunteer": who, "start": 0, "segments": segments}
            for who, segments in [("Maria", [3, 3]), ("Zoe", [3, 1, 2]), ("v3", [2, 4])]
        ],
    }


@pytest.fixture
def study(tmp_path):
    command("import_corpus", "talks", save(tmp_path, "in.jsonl", [lesson("Year1.Benson"), lesson("LOPEZ 3")]))
    study = Study.objects.get()
    update_study(study, title="Ms. Okafor's class", reference="by Okafor")
    return study


@pytest.fixture
def provider(provider):
    provider.script = lambda request: completion({"boundary_indices": []})
    return provider


def archive_of(study):
    archive = zipfile.ZipFile(io.BytesIO(export_response(study, "archive").getvalue()))
    return {name: archive.read(name).decode() for name in archive.namelist()}


def sent_to(provider):
    return "\n".join(request.system + request.transcript for request in provider.requests)


def test_a_provider_gets_aliases_unless_the_owner_chose_real_names(study, provider):
    for method in ("llm", "llm-codebook", "label"):
        complete_run(study, method, model="m")
    assert '[0] "A": "[B], what did [C] find?"' in sent_to(provider)
    assert "as in '[name], why?'" in sent_to(provider)
    assert NAMES.findall(sent_to(provider)) == []
    update_study(study, real_speakers=True)
    complete_run(study, "llm", model="m")
    assert '"Maria Lopez": "She got four, Ms. Okafor"' in provider.requests[-1].transcript


def test_real_names_are_not_sent_for_a_run_that_was_confirmed_with_aliases(study, provider):
    run = queue_run(study, "llm", model="m")
    update_study(study, real_speakers=True)
    drain()
    assert (provider.requests, len(failures(run))) == ([], 2)


def test_the_confirmation_says_whether_names_are_masked(client, study, provider):
    client.force_login(make_member(study, "owner"))
    asking = "/studies/talks/models/new/llm/", {"name": "llm", "set-model": "m"}
    assert "names are masked" in client.post(*asking).text
    update_study(study, real_speakers=True)
    assert "names are masked" not in client.post(*asking).text


def test_no_member_of_the_archive_holds_a_name_and_other_exports_keep_them(study):
    members = archive_of(study)
    assert {name: NAMES.findall(text) for name, text in members.items()} == {name: [] for name in members}
    about = json.loads(members["snapshot.json"])
    assert (about["aggregator"], about["reference"]) == ("weighted", "by [name] 2")
    assert [(each["speaker"], each["text"]) for each in exported("talks")[0]["utterances"]] == [
        line[:2] for line in LINES
    ]
    update_study(study, real_speakers=True)
    assert archive_of(study)["study.jsonl"] == command("export", "talks")


def test_the_masked_archive_imports_and_gives_the_same_numbers(study, tmp_path):
    command("import_corpus", "copy", save(tmp_path, "study.jsonl", archive_of(study)["study.jsonl"]))

    def numbers(value):
        if isinstance(value, dict | list):
            return [numbers(each) for each in (value.values() if isinstance(value, dict) else value)]
        return None if isinstance(value, str) else value

    original, copy = (json.loads(command("compare", slug, "--json")) for slug in ("talks", "copy"))
    assert len(original["rows"]) == 3
    assert numbers(copy) == numbers(original)


def test_the_archive_imports_when_aliases_take_a_text_past_its_limit(tmp_path):
    lines = [{"speaker": "Jo", "text": "Jo ok " * 3333}, {"speaker": "T", "text": "Go on Jo"}]
    talk = {"id": "d1", "utterances": lines, "codebook": {"Ask": "Jo ok " * 833}}
    command("import_corpus", "talks", save(tmp_path, "in.jsonl", [talk]))
    archive = archive_of(Study.objects.get())
    command("import_corpus", "copy", save(tmp_path, "study.jsonl", archive["study.jsonl"]))
    long, short = Study.objects.get(slug="copy").dialogues.get().texts
    assert (long[:13], long[-4:], short) == ("[A] ok [A] ok", " […]", "Go on [A]")


def test_the_list_of_names_is_read_once_and_follows_changes(study, tmp_path, django_assert_num_queries):
    def shown():
        return masked(study, ["Student 2"], ["Ask Zoe, Kit or Noor"])[1][0]

    assert shown() == "Ask [name], Kit or Noor"
    with django_assert_num_queries(0):
        shown()
    study.touch()
    with django_assert_num_queries(1):
        shown()
    set_names(study, extra_names=["Kit"], exempt_names=["zoe"])
    assert shown() == "Ask Zoe, [name] or Noor"
    late = {"id": "late", "utterances": [{"speaker": "Noor", "text": "Noor here"}]}
    command("import_corpus", "talks", save(tmp_path, "late.jsonl", [late]))
    assert masked(study, ["Noor"], ["Noor here"]) == (["A"], ["[A] here"])
    study.refresh_from_db()
    assert shown() == "Ask Zoe, [name] or [name]"


def test_requests_that_arrive_together_share_one_reading_of_the_study(transactional_db, study, monkeypatch):
    readings, together = [], threading.Barrier(4)

    def slow_learn(*arguments):
        readings.append(arguments)
        time.sleep(0.2)
        return learn(*arguments)

    def request(_):
        with closing(connection):
            own = Study.objects.get()
            together.wait()
            return masked(own, [], ["Ask Zoe"])[1]

    monkeypatch.setattr("annotate.studies.names.learn", slow_learn)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(request, range(4))) == [["Ask [name]"]] * 4
    assert len(readings) == 1


@pytest.fixture
def said(corpora):
    """Imports the real lessons, and finds the names that stand in the workbooks' speaker columns."""
    names = set()
    for path in (corpora / "workbooks").iterdir():
        header, *rows = openpyxl.load_workbook(path).worksheets[0].values
        cells = {row[header.index("Sentence") - 1] for row in rows}
        names |= {word for cell in cells - {None, "T", "S", "SS", "SN", "STUDENT"} for word in cell.split()}
    said = re.compile(rf"\b(?:{'|'.join(names)}|Davies)s?\b", re.IGNORECASE)
    command("import_corpus", "real", corpora / "workbooks")
    assert len(said.findall(" ".join(stored_texts()))) > 80
    return said


def stored_texts():
    return [text for each in Study.objects.get().dialogues.all() for text in each.texts]


def test_real_lessons_leave_without_their_speakers_names(said, provider):
    study = Study.objects.get()
    complete_run(study, "llm", model="m")
    assert len(provider.requests) >= 4
    assert said.findall(sent_to(provider)) == []
    assert said.findall("\n".join(archive_of(study).values())) == []


def test_volunteers_read_real_lessons_without_their_speakers_names(said):
    study = Study.objects.get()
    publish(study, 1)
    person, pages = visitor(study.volunteer_path), []
    while page := person.next_passage():
        # Tickets are random letters, which may spell a name.
        pages.append(html.unescape(re.sub(r'<input type="hidden"[^>]*>', "", page.text)))
        person.submit([])
    read = "\n".join(pages)
    assert len(pages) == study.passages.count()
    assert said.findall(read) == []
    # Only a word with a capital can be a name here, so every line without one must arrive whole.
    ordinary = [text for text in stored_texts() if text[1:].islower() and not said.search(text)]
    assert len(ordinary) > 500
    assert [text for text in ordinary if text[1:] not in read] == []
