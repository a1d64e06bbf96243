import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotate.crowd.exclusions import set_excluded
from annotate.models import Study
from annotate.studies.lifecycle import publish, suspend, update_study, volunteer_hours
from annotate.studies.passages import passage_spans, progress, recount
from annotate.studies.snapshot import load_corpus
from tests.support.builders import add_response, make_study


@pytest.mark.parametrize(
    ("length", "passages"),
    [
        (1, []),
        (2, [(0, 2)]),
        (110, [(0, 110)]),
        (111, [(0, 56), (55, 111)]),
        (208, [(0, 70), (69, 139), (138, 208)]),
    ],
)
def test_a_dialogue_of_up_to_110_utterances_stays_whole(length, passages):
    assert passage_spans([8] * length, 70) == passages


def test_every_gap_lies_in_exactly_one_passage_of_even_size():
    rng = random.Random(1)
    for _ in range(500):
        length, target = rng.randint(2, 3000), rng.randint(10, 300)
        passages = passage_spans([8] * length, target)
        assert [gap for start, stop in passages for gap in range(start, stop - 1)] == list(range(length - 1))
        sizes = [stop - start for start, stop in passages]
        assert max(sizes) - min(sizes) <= 1
        assert max(sizes) <= target * 11 / 7


@pytest.mark.django_db
def test_dialogues_are_served_whole_in_an_order_that_the_seed_decides():
    def order(slug, seed):
        study = make_study(slug, [150] * 8, seed=seed)
        publish(study)
        return list(study.passages.order_by("rank").values_list("dialogue__name", "start"))

    first = order("a", 1)
    assert first == order("b", 1) != order("c", 2)
    assert [start for _, start in first] == [0, 74] * 8
    assert [name for name, _ in first[::2]] == [name for name, _ in first[1::2]]


@pytest.mark.django_db
@pytest.mark.parametrize("published_first", [True, False])
def test_a_passage_counts_the_people_who_saw_its_least_seen_gap(published_first):
    rng = random.Random(2)
    study = make_study(lengths=[60], passage_length=10)
    if published_first:
        publish(study)
    dialogue = study.dialogues.get()
    seen = [set() for _ in range(59)]
    ranges = {(f"v{rng.randrange(6)}", *sorted(rng.sample(range(60), 2))) for _ in range(25)}
    for volunteer, first, last in sorted(ranges):
        add_response(dialogue, volunteer, [last - first + 1], start=first)
        for gap in range(first, last):
            seen[gap].add(volunteer)
    study.volunteers.filter(pseudonym="v0").update(excluded=True)
    (recount if published_first else publish)(study)
    assert study.passages.count() == 7
    for passage in study.passages.all():
        assert passage.counted == min(len(each - {"v0"}) for each in seen[passage.start : passage.stop - 1])


@pytest.mark.django_db
def test_publishing_takes_no_more_statements_for_many_dialogues():
    """On SQLite, every study's volunteers wait while it runs."""

    def statements(dialogues):
        study = make_study(f"of-{dialogues}", [2] * dialogues)
        add_response(study.dialogues.last(), "coder", [2])
        with CaptureQueriesContext(connection) as queries:
            publish(study)
        assert sorted(study.passages.values_list("counted", flat=True)) == [0] * (dialogues - 1) + [1]
        return len(queries)

    assert statements(600) == statements(1)


@pytest.mark.django_db
def test_progress_leaves_out_surplus_responses_and_passages_without_text():
    study = make_study(lengths=[4, 4, 4])
    study.dialogues.filter(name="d3").update(texts=["", " ", "", ""])
    publish(study, 2)
    for volunteer in "abc":
        add_response(study.dialogues.get(name="d1"), volunteer, [4])
    add_response(study.dialogues.get(name="d2"), "a", [4])
    found = progress(study)
    assert (found.passages, found.finished, found.places, found.filled, found.percent) == (2, 1, 4, 3, 75)


def test_long_turns_make_shorter_passages():
    # 70 turns of 111 words are 39 minutes of reading. The usual passage may have 1,400 words.
    passages = passage_spans([111] * 70, 70)
    assert [stop - start for start, stop in passages] == [13, 13, 12, 13, 13, 11]


def test_whatever_the_turns_every_gap_lies_in_one_passage_of_bounded_words():
    rng = random.Random(3)
    for _ in range(300):
        words = [int(rng.paretovariate(0.8)) % 4000 for _ in range(rng.randint(2, 400))]
        passages = passage_spans(words, 70)
        assert [gap for start, stop in passages for gap in range(start, stop - 1)] == list(
            range(len(words) - 1)
        )
        # The utterance at either end is needed to show a gap, however long it is.
        assert max(sum(words[start + 1 : stop - 2]) for start, stop in passages) <= 2200


@pytest.mark.django_db
def test_estimates_go_by_words_where_turns_are_long():
    study = make_study(lengths=[5, 5])
    study.dialogues.filter(name="d2").update(texts=["word " * 200] * 5)
    # Five short lines at 4 seconds each, and 1,000 words at 200 a minute.
    assert volunteer_hours(study, 3) == pytest.approx(3 * (20 + 300) / 3600)
    publish(study)
    assert volunteer_hours(study, 3) == pytest.approx(3 * (20 + 300) / 3600)


def scored(study):
    return [dialogue.id for dialogue in load_corpus(study).dialogues if not dialogue.unfinished]


@pytest.mark.django_db
def test_a_dialogue_that_was_once_complete_stays_scored_while_it_has_a_viewer():
    study = make_study(lengths=[4, 4])
    publish(study, 2)
    for name, volunteer in [("d1", "a"), ("d1", "b"), ("d2", "b")]:
        add_response(study.dialogues.get(name=name), volunteer, [4])
    assert scored(study) == ["d1"]
    update_study(study, responses_wanted=5)
    assert scored(study) == ["d1"]
    set_excluded(study.volunteers.get(pseudonym="a"), True, None)
    assert scored(study) == ["d1"]
    set_excluded(study.volunteers.get(pseudonym="b"), True, None)
    add_response(study.dialogues.get(name="d1"), "c", [4])
    assert scored(study) == []


@pytest.mark.django_db
@pytest.mark.parametrize(("wanted", "expected"), [(10, ["d3"]), (2, ["d2", "d3"])])
def test_a_closed_study_is_scored_at_three_viewers_or_its_target_if_lower(wanted, expected):
    study = make_study(lengths=[4, 4, 4])
    publish(study, wanted)
    for viewers, dialogue in enumerate(study.dialogues.order_by("pk"), 1):
        for volunteer in "abc"[:viewers]:
            add_response(dialogue, volunteer, [4])
    suspend(study, Study.State.CLOSED)
    assert scored(study) == expected
