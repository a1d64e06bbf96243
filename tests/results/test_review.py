import numpy as np
import pytest

from annotate.results import review
from annotate.results.review import disagreements, review_page, split_votes
from metrics.boundaries import from_text, to_lengths
from segmentation.aggregators.base import Votes
from segmentation.errors import Refusal
from tests.support.builders import add_cut, add_response, make_member, make_study
from tests.support.jobs import drain
from tests.support.results import large

__all__ = ["large"]


def counts(votes, viewers):
    people = np.arange(np.max(viewers))[:, None]
    return Votes([], people < votes, people < np.broadcast_to(viewers, len(votes)))


def test_disagreements_pair_near_misses_and_skip_unseen_gaps():
    crowd, expert = from_text("1010010100000"), from_text("1001000010111")
    assert disagreements(crowd, expert, counts([0] * 13, [3] * 12 + [0])) == [
        ("near-miss", (2, 3)),
        ("crowd-only", (5,)),
        ("near-miss", (7, 8)),
        ("expert-only", (10,)),
        ("expert-only", (11,)),
    ]


@pytest.mark.parametrize(
    ("votes", "viewers", "spots"),
    [
        ([3, 0, 4, 0, 6, 0, 7], 10, [("divided", (2,)), ("divided", (4,))]),
        ([0, 9, 6, 0, 9, 5, 0], 10, [("adjacent", (1, 2)), ("divided", (5,))]),
        ([7, 9, 8, 9, 0], 10, [("adjacent", (1, 2))]),
        ([1, 0, 2, 0, 3], 3, [("divided", (0,)), ("divided", (2,))]),
        ([1, 1, 0], 1, []),
        ([18, 2, 0], [20, 2, 0], [("adjacent", (0, 1))]),
    ],
)
def test_split_votes(votes, viewers, spots):
    assert split_votes(counts(votes, viewers)) == spots


@pytest.mark.django_db
def test_pages_hold_every_disagreement_once_in_order(monkeypatch):
    monkeypatch.setattr(review, "PAGE", 4)
    monkeypatch.setattr(review, "SCAN_STEPS", (1, 2))
    random = np.random.default_rng(3)
    study, wanted = make_study(lengths=[20] * 12), []
    for number, dialogue in enumerate(study.dialogues.order_by("pk")):
        crowd = random.random(19) < 0.3
        expert = crowd if 2 < number < 10 else random.random(19) < 0.3
        add_response(dialogue, "v1", to_lengths(crowd))
        add_cut(dialogue, "expert", to_lengths(expert))
        wanted += [(dialogue.name, gap + 1) for gap in range(19) if crowd[gap] != expert[gap]]

    pages = [review_page(study, split=False, reference="expert", aggregator="majority")]
    while start := pages[-1].following:
        pages.append(review_page(study, split=False, reference="expert", aggregator="majority", start=start))
    findings = [finding for page in pages for finding in page.findings]
    assert [
        (each.dialogue, line.index) for each in findings for line in each.lines if line.disputed
    ] == wanted
    assert {len(page.findings) for page in pages} >= {0, 4}


@pytest.mark.django_db
def test_the_tab_says_what_to_do_then_shows_text_and_links(client):
    study = make_study()
    dialogue, address = study.dialogues.get(), "/studies/talks/review/"
    client.force_login(make_member(study, "owner"))
    assert "Open the study to volunteers" in client.get(address).text
    add_response(dialogue, "v1", [3, 5])
    assert "Segment one yourself" in client.get(address, {"show": "disagreements"}).text
    add_cut(dialogue, "expert", [3, 5])
    assert "No disagreements" in client.get(address).text

    add_response(dialogue, "v2", [3, 3, 2])
    for show, verdict in [("disagreements", "only the crowd cuts"), ("split", "boundary or not?")]:
        page = client.get(address, {"show": show}).text
        assert f"dialogues/{dialogue.pk}/?aggregator=peak&amp;ring=expert#u7" in page
        assert all(words in page for words in (verdict, "1/2", "line 4", "line 7"))
        assert "line 3" not in page

    study.volunteers.filter(pseudonym="v2").update(excluded=True)
    assert "No disagreements" in client.get(address, {"from": "nonsense"}).text


@pytest.mark.django_db
@pytest.mark.parametrize("options", [{"reference": "nobody"}, {"aggregator": "loudest"}])
def test_an_unknown_reference_or_aggregator_is_refused(options):
    with pytest.raises(Refusal, match=next(iter(options.values()))):
        review_page(make_study(), split=True, **options)


@pytest.mark.django_db
def test_weighted_comes_from_the_worker_and_says_when_it_is_behind(client, large):
    study = make_study(lengths=[12])
    dialogue, address = study.dialogues.get(), "/studies/talks/review/?aggregator=weighted"
    client.force_login(make_member(study, "owner"))
    for volunteer in "abcde":
        add_response(dialogue, volunteer, [4, 4, 4])
    add_cut(dialogue, "expert", [4, 8])
    [finding] = review_page(study, split=False, reference="expert", aggregator="weighted").findings
    assert (finding.kind, finding.index) == ("crowd-only", 8)

    def shown():
        page = client.get(address).text
        return "only the crowd cuts" in page, "being fitted" in page

    assert shown() == (False, True)
    drain()
    assert shown() == (True, False)
    add_response(dialogue, "f", [4, 4, 4])
    assert shown() == (True, True)
