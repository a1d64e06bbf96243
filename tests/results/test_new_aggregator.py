"""One line in `AGGREGATORS` is all that a new aggregator needs to work everywhere."""

import json
from io import StringIO

import pytest
from django.core.management import call_command

from annotate.api.shapes import Aggregated
from annotate.results.costs import estimate_seconds
from annotate.studies.lifecycle import update_study
from metrics.boundaries import to_lengths
from segmentation.aggregators import AGGREGATORS, aggregate
from segmentation.aggregators.base import Consensus, Counting, Fitted
from tests.support import corpora
from tests.support.api import Api
from tests.support.builders import add_cut, add_response, make_member, make_study
from tests.support.jobs import complete_run, drain
from tests.support.results import large

__all__ = ["large"]

pytestmark = pytest.mark.django_db

PAGES = "/studies/talks/"
# No built-in aggregator makes these segments of the votes below, but both new ones do.
SEGMENTS = [2, 1, 4, 5]


def any_vote(votes, viewers):
    return votes > 0


def keenest_volunteer(study):
    """Follow whoever marked the most gaps in the whole study. It gives no probabilities."""
    marks = {}
    for votes in study:
        for name, row in zip(votes.volunteers, votes.marked, strict=True):
            marks[name] = marks.get(name, 0) + row.sum()
    keenest = max(marks, key=marks.get, default=None)
    return [
        Consensus(votes.marked[[name == keenest for name in votes.volunteers]].any(axis=0)) for votes in study
    ]


@pytest.fixture(params=[Counting(any_vote), Fitted(keenest_volunteer)], ids=["counting", "fitted"])
def new(request, monkeypatch):
    monkeypatch.setitem(AGGREGATORS, "new", request.param)
    return request.param


@pytest.fixture
def study(new):
    """Nobody has marked the second dialogue."""
    study = make_study(lengths=[12, 5])
    first = study.dialogues.earliest("pk")
    for number, segments in enumerate([SEGMENTS, [7, 5], [7, 5], [7, 5]]):
        add_response(first, f"v{number}", segments)
    add_cut(first, "gold", [7, 5])
    return study


@pytest.fixture
def api(client, study):
    client.force_login(owner := make_member(study, "owner"))
    return Api(owner)


@pytest.mark.parametrize("chosen_in", ["request", "settings"])
def test_pages_and_routes_use_it(client, api, study, new, chosen_in):
    query = "?aggregator=new"
    if chosen_in == "settings":
        api.patch("settings/", {"aggregator": "new"})
        query = ""
    dialogue = f"dialogues/{study.dialogues.earliest('pk').pk}/"

    assert api.get(f"{dialogue}consensus/{query}")["segments"] == SEGMENTS
    assert [each["segments"] for each in api.rows(f"consensus/{query}")] == [SEGMENTS, None]
    assert api.get(f"comparison/{query}")["rows"][0]["segments"] == len(SEGMENTS)
    assert api.get(f"crowd/{query}")["resampled_with"] == ("peak" if isinstance(new, Fitted) else "new")
    assert [each["index"] for each in api.get(f"review/{query}")["results"]] == [2, 3]
    assert b"Boundary (new)" in api.get(f"{dialogue}votes.svg{query}")
    assert json.loads(api.get(f"export.jsonl{query}").splitlines()[0])["segmentations"]["crowd"] == SEGMENTS

    for path in ("comparison/", "crowd/", "comparison/tables/reference.tex"):
        assert "Aggregator: new." in client.get(PAGES + path + query).text
    state = client.get(PAGES + dialogue + query).context["state"]
    assert (state["crowd"], bool(state["fit"])) == ([2, 3, 7], isinstance(new, Fitted))
    assert len(client.get(f"{PAGES}review/{query}").context["page"].findings) == 2


def test_every_list_of_aggregators_offers_it(client, api, study):
    dialogue = f"dialogues/{study.dialogues.earliest('pk').pk}/"
    for path in ("comparison/", "crowd/", "review/", "export/", "settings/results/", dialogue):
        text = "".join(client.get(PAGES + path).text.split())
        assert 'value="new"' in text or ">new</option>" in text
    assert "new" in Aggregated.model_json_schema()["properties"]["aggregator"]["enum"]


def test_commands_use_it_and_the_study_file_keeps_it(study, tmp_path, capfd):
    call_command("compare", "talks", "--json", "--aggregator", "new", stdout=(printed := StringIO()))
    assert json.loads(printed.getvalue())["rows"][0]["segments"] == len(SEGMENTS)

    update_study(study, aggregator="new")
    capfd.readouterr()
    call_command("export", "talks")
    (tmp_path / "study.jsonl").write_text(capfd.readouterr().out)
    call_command("import_corpus", "copy", str(tmp_path / "study.jsonl"), stdout=StringIO())
    capfd.readouterr()
    call_command("export", "copy")
    assert json.loads(capfd.readouterr().out.splitlines()[0])["segmentations"]["crowd"] == SEGMENTS


def test_a_model_trains_on_its_consensus(study, spy):
    update_study(study, aggregator="new")
    complete_run(study, "spy", train="crowd")
    assert to_lengths(spy.fits[-1][0][0].segmentations["crowd"]) == SEGMENTS


def test_in_a_large_study_a_worker_fits_each_aggregator_separately(client, api, study, large):
    address = f"{PAGES}dialogues/{study.dialogues.earliest('pk').pk}/?aggregator="
    for name in ("new", "weighted"):
        client.get(address + name)
    drain()
    found = [client.get(address + name).context["state"]["crowd"] for name in ("new", "weighted")]
    assert found == [[2, 3, 7], [7]]


def test_a_slow_fit_raises_the_estimated_cost(study, monkeypatch):
    monkeypatch.setitem(AGGREGATORS, "slow", Fitted(keenest_volunteer, cost=50))
    names = ("peak", "weighted", "slow")
    peak, weighted, slow = (estimate_seconds(study, "comparison", {"aggregator": name}) for name in names)
    assert slow - peak == pytest.approx(50 * (weighted - peak))


def test_a_careless_rule_cannot_put_a_boundary_on_an_unseen_gap(monkeypatch):
    monkeypatch.setitem(AGGREGATORS, "unanimous", Counting(lambda votes, viewers: votes == viewers))
    half_seen = corpora.dialogue("d", 8, responses=[corpora.response("x", [2, 2])])
    assert to_lengths(aggregate("unanimous", [half_seen])[0].boundaries) == [2, 6]
