"""An expert's page: what counts as blind, and saves that lose no work."""

import pytest

from annotate.crowd.exclusions import set_excluded
from annotate.models import Cut, Exposure, Segmentation
from annotate.runs.segmentations import rename_segmentation
from annotate.studies.lifecycle import update_study
from tests.support.api import Api
from tests.support.builders import add_cut, add_response, make_member
from tests.support.forms import filled


@pytest.fixture
def address(study):
    dialogue = study.dialogues.get()
    add_response(dialogue, "v1", [3, 5])
    return f"/studies/talks/dialogues/{dialogue.pk}/"


@pytest.fixture
def expert(study, client):
    user = make_member(study, "expert")
    client.force_login(user)
    return user


def saved():
    return dict(Cut.objects.values_list("segmentation__name", "boundaries"))


def save(client, address, *boundaries):
    page = client.get(f"{address}segment/")
    return client.post(f"{address}segment/", filled(page, boundary=boundaries), follow=True)


@pytest.mark.parametrize(
    ("opened", "blind"),
    [
        ("{dialogue}", False),
        ("{dialogue}state/", False),
        ("/studies/talks/review/", False),
        ("/api/v1{dialogue}", False),
        ("/api/v1{dialogue}responses/", False),
        ("/api/v1/studies/talks/export.jsonl", False),
        ("/studies/talks/dialogues/", True),
    ],
)
def test_a_viewer_who_saw_results_is_not_blind_as_an_expert(client, study, address, opened, blind):
    client.force_login(make_member(study, "viewer"))
    for _ in range(2):
        assert client.get(opened.format(dialogue=address)).getvalue()
    assert Exposure.objects.count() == (not blind)
    study.memberships.update(role="expert")
    assert ("recorded as not blind" in client.get(f"{address}segment/").text) == (not blind)
    save(client, address, 4)
    assert Segmentation.objects.get().details == {"blind": blind}


def test_results_cover_only_what_there_was_to_see(client, study):
    client.force_login(make_member(study, "viewer"))
    client.get("/studies/talks/review/")
    assert not Exposure.objects.exists()
    add_response(study.dialogues.get(), "v1", [3, 5])
    client.get("/studies/talks/review/")
    later = study.dialogues.create(name="later", length=2, speakers=["A", "B"], texts=["one", "two"])
    add_response(later, "v1", [2])
    study.memberships.update(role="expert")
    save(client, f"/studies/talks/dialogues/{later.pk}/", 1)
    assert Segmentation.objects.get().details == {"blind": True}


def test_a_blind_expert_corrects_in_place_until_they_see_a_result(client, address, expert):
    assert save(client, address, 1).redirect_chain == [(f"{address}segment/", 302)]
    assert "summary/" not in client.get("/studies/talks/").text
    save(client, address, 2)
    assert (saved(), Segmentation.objects.get().details) == ({"expert": "0100000"}, {"blind": True})
    client.get(address)
    save(client, address, 3)
    assert saved() == {"expert": "0100000", "expert-revised": "0010000"}


def test_the_api_corrects_in_place_but_not_from_a_starting_point(study, address, expert):
    api, cut = Api(expert), f"/api/v1{address}cut/"
    api.put(cut, {"segments": [8]})
    api.put(cut, {"segments": [4, 4]})
    api.put(cut, {"segments": [3, 5], "derived_from": "crowd"})
    assert saved() == {"expert": "0001000", "expert-revised": "0010000"}


def test_a_save_with_no_boundary_asks_first(client, address, expert):
    page = save(client, address)
    assert ("you have marked no boundary" in page.text, saved()) == (True, {})
    client.post(f"{address}segment/", filled(page))
    assert saved() == {"expert": "0000000"}


def test_a_stale_tab_replaces_newer_work_only_when_asked_again(client, address, expert):
    tab = client.get(f"{address}segment/")
    save(client, address, 2)
    page = client.post(f"{address}segment/", filled(tab, boundary=[5]))
    assert (page.status_code, saved()) == (409, {"expert": "0100000"})
    client.post(f"{address}segment/", filled(page))
    assert saved() == {"expert": "0000100"}


def test_an_adjudication_starts_from_the_studys_aggregator(client, study, address, owner):
    for number, segments in enumerate([[3, 3, 2], [3, 5], [3, 5], [6, 2], [8]], 2):
        add_response(study.dialogues.get(), f"v{number}", segments)

    def start(query=""):
        return filled(client.get(f"{address}segment/?from=crowd{query}"))["boundary"]

    assert start() == ["3", "6"]
    update_study(study, aggregator="majority")
    assert (start(), start("&aggregator=peak")) == (["3"], ["3", "6"])


def test_blind_marks_stay_once_the_votes_that_were_seen_no_longer_count(client, study, address, expert):
    save(client, address, 1)
    client.get(address)
    update_study(study, blind_experts=False)
    set_excluded(study.volunteers.get(), True, None)
    save(client, address, 3)
    assert saved() == {"expert": "1000000", "expert-revised": "0010000"}


def test_an_adjudication_is_saved_although_its_starting_point_was_renamed(client, study, address, owner):
    add_cut(study.dialogues.get(), "gold", [3, 5])
    form = filled(client.get(f"{address}segment/?from=gold"), boundary=[2])
    rename_segmentation(study, Segmentation.objects.get(), "first coder")
    assert client.post(f"{address}segment/?from=gold", form).status_code == 302
    assert Cut.objects.get(boundaries="0100000").derived_from == "first coder"
