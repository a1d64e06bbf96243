"""Starting and steering runs."""

import pytest

from annotate.api.schema import openapi
from annotate.runs.methods import METHODS
from tests.support.api import Api
from tests.support.builders import make_study
from tests.support.jobs import add_dialogue, add_labels, drain
from tests.support.llm import KEY, error, every_third

LLM = {"method": "llm", "settings": {"model": "small"}}


def test_a_run_is_queued_done_outdated_repeated_and_deleted(api, study):
    run = api.post("runs/", {"method": "no-boundaries", "name": "whole"}, status=202)
    address = f"runs/{run['id']}/"
    assert (run["state"], run["done"], run["dialogues"]) == ("active", 0, 2)
    drain()
    assert [api.get(address)[key] for key in ("state", "done", "outdated")] == ["done", 2, False]
    assert api.get(f"dialogues/{study.dialogues.earliest('pk').pk}/")["segmentations"] == {"whole": [8]}
    add_dialogue(study, "d3")
    assert [row["outdated"] for row in api.rows("runs/")] == [True]
    api.post(f"{address}repeat/", status=202)
    drain()
    assert [(row["name"], row["dialogues"]) for row in api.rows("segmentations/")] == [("whole", 3)]
    api.delete(address)
    assert api.get("segmentations/")["count"] == 0


def test_a_name_with_other_settings_needs_replace(api):
    order = {"method": "random", "settings": {"seed": 1}}
    first = api.post("runs/", order, status=202)
    assert api.post("runs/", order, status=202)["id"] == first["id"]
    order["settings"]["seed"] = 2
    api.post("runs/", order, status=400)
    second = api.post("runs/", order | {"replace": True}, status=202)
    assert second["settings"]["seed"] == 2
    assert api.post(f"runs/{second['id']}/cancel/")["state"] == "cancelled"


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ({"method": "best"}, "dialstart-da"),
        ({}, "method"),
        ({"method": "dialstart", "settings": {"alfa": 1}}, "settings.alfa: There is no such field."),
        ({"method": "dialstart", "settings": {"window_size": 0}}, "settings.window_size"),
        ({"method": "trigger", "name": "crowd"}, "reserved"),
        (LLM, "No LLM provider"),
    ],
)
def test_a_bad_order_names_its_fault(api, study, order, cause):
    assert cause in api.post("runs/", order, status=400)["detail"]
    assert not study.runs.exists()


def test_transcripts_leave_only_for_a_confirmed_destination(api, study, provider):
    for confirmed in ([], ["yes"]):
        notice = api.post("runs/", LLM | {"confirmed": confirmed}, status=409)
    assert (notice["destinations"], notice["transfers"][0]["dialogues"]) == ([provider.url], 2)
    assert not study.runs.exists()

    provider.script = lambda request: (
        error(400) if "dialogue 2" in request.transcript else every_third(request)
    )
    run = api.post("runs/", LLM | {"confirmed": [provider.url]}, status=202)
    drain()
    assert [row["dialogue"] for row in api.rows(f"runs/{run['id']}/failures/")] == ["d2"]
    provider.script = every_third
    assert api.post(f"runs/{run['id']}/retry/", status=409)["transfers"][0]["dialogues"] == 1
    api.post(f"runs/{run['id']}/retry/", {"confirmed": [provider.url]}, status=202)
    drain()
    assert api.get(f"dialogues/{study.dialogues.latest('pk').pk}/")["segmentations"] == {"llm": [3, 3, 2]}


def test_the_two_by_two_is_one_order(world, provider):
    api, order = Api(world.users["owner"]), {"settings": {"model": "small"}}
    api.post("runs/paper/", order, status=409)
    assert world.study.runs.count() == 1
    started = api.post("runs/paper/", order | {"confirmed": [provider.url]}, status=202)["results"]
    cells = {run["method"] for run in started if run["name"].startswith("paper-")}
    assert (len(started), cells) == (8, {"llm", "llm-codebook", "dialstart", "dialstart-da"})


def test_a_run_cannot_learn_from_a_study_that_is_not_yours(api):
    add_labels(make_study("private"), "human", "Ask")
    causes = {
        api.post("runs/", {"method": "dialstart-da", "settings": {"labels_study": slug}}, status=400)[
            "detail"
        ].replace(slug, "")
        for slug in ("private", "absent")
    }
    assert len(causes) == 1


def test_methods_are_described_by_their_own_declarations(api, provider):
    offered = api.get("/api/v1/methods/")
    assert offered["providers"] == [{"name": "openai", "destination": provider.url, "model": ""}]
    assert KEY not in str(offered)
    shapes = openapi()["components"]["schemas"]
    for described in offered["methods"]:
        order = shapes[shapes["NewRun"]["discriminator"]["mapping"][described["name"]].rpartition("/")[2]]
        settings = shapes[order["properties"]["settings"]["$ref"].rpartition("/")[2]]
        declared = METHODS[described["name"]].parameters_class.model_fields
        assert set(settings["properties"]) == set(described["settings"]["properties"]) == set(declared)
