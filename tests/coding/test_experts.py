import pytest
from django.core.exceptions import PermissionDenied

from annotate.coding.experts import next_unsegmented, save_expert_cut, starting_marks, starting_points
from annotate.models import Cut
from annotate.people.access import unblinded_dialogue
from annotate.results.comparison import compare_study
from metrics.boundaries import from_lengths, from_text, to_lengths
from segmentation.comparison.options import Options
from segmentation.errors import Refusal
from tests.support.builders import add_cut, add_response, make_member, make_study

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    return make_study(lengths=(8, 8, 8))


@pytest.fixture
def dialogue(study):
    dialogue = study.dialogues.get(name="d1")
    add_response(dialogue, "v1", [3, 5])
    add_cut(dialogue, "trigger", [2, 6], kind="model")
    return dialogue


def save(user, dialogue, lengths, source=""):
    return save_expert_cut(user, dialogue, from_lengths(lengths), source)


def stored(dialogue):
    cuts = Cut.objects.filter(dialogue=dialogue, segmentation__kind="expert")
    return {cut.segmentation.name: (to_lengths(from_text(cut.boundaries)), cut.derived_from) for cut in cuts}


def kappas(study, reference):
    return {row.name: row.kappa for row in compare_study(study, Options(reference=reference)).rows}


def test_each_expert_has_a_segmentation_of_their_own(study, dialogue):
    for username, lengths in [("ada", [4, 4]), ("ben", [8]), ("crowd", [1, 7]), ("Trigger", [7, 1])]:
        save(make_member(study, "expert", username), dialogue, lengths)
    assert stored(dialogue) == {
        "expert": ([4, 4], ""),
        "ben": ([8], ""),
        "crowd-2": ([1, 7], ""),
        "Trigger-2": ([7, 1], ""),
    }


def test_an_imported_expert_is_never_overwritten(study, dialogue):
    imported = add_cut(dialogue, "expert", [6, 2], kind="expert")
    save(make_member(study, "owner", "olga"), dialogue, [4, 4])
    assert stored(dialogue) == {imported.segmentation.name: ([6, 2], ""), "olga": ([4, 4], "")}


def test_blindness_is_recorded_only_where_it_was_enforced(study, dialogue):
    expert, owner = make_member(study, "expert"), make_member(study, "owner")
    assert save(expert, dialogue, [4, 4]).segmentation.details == {"blind": True}
    assert save(owner, dialogue, [4, 4]).segmentation.details == {"blind": False}
    study.blind_experts = False
    study.save()
    assert save(expert, study.dialogues.get(name="d2"), [8]).segmentation.details == {"blind": False}


def test_a_blind_expert_cannot_adjudicate_or_learn_what_exists(study, dialogue):
    expert = make_member(study, "expert")
    assert starting_points(expert, dialogue) == []
    for source in ("crowd", "trigger", "no-such-name"):
        with pytest.raises(PermissionDenied):
            starting_marks(expert, dialogue, source)
        with pytest.raises(PermissionDenied):
            save(expert, dialogue, [3, 5], source)


def test_a_starting_point_is_neither_shed_nor_swapped(study, dialogue):
    owner = make_member(study, "owner")
    assert to_lengths(starting_marks(owner, dialogue, "crowd")) == [3, 5]
    save(owner, dialogue, [3, 5], "crowd")
    save(owner, dialogue, [3, 2, 3])
    with pytest.raises(Refusal, match="You can start from crowd"):
        save(owner, dialogue, [2, 6], "trigger")
    assert stored(dialogue) == {"expert": ([3, 2, 3], "crowd")}
    scores = kappas(study, "expert")
    assert scores["crowd"] is None
    assert scores["trigger"] == pytest.approx(-4 / 17)


@pytest.mark.parametrize(("source", "recorded"), [("", "expert"), ("trigger", "trigger")])
def test_a_revision_keeps_the_blind_cut_and_is_not_scored_against_what_was_seen(
    study, dialogue, source, recorded
):
    expert = make_member(study, "expert")
    save(expert, dialogue, [4, 4])
    unblinded_dialogue(expert, study, dialogue.pk)
    save(expert, dialogue, [2, 1, 5], source)
    save(expert, dialogue, [3, 5])
    assert stored(dialogue) == {"expert": ([4, 4], ""), "expert-revised": ([3, 5], recorded)}
    assert to_lengths(starting_marks(expert, dialogue)) == [3, 5]

    add_cut(dialogue, "later", [3, 5], kind="model")
    scores = kappas(study, "expert-revised")
    assert [scores[name] for name in ("crowd", "trigger", "expert", "later")] == [None, None, None, 1]
    assert kappas(study, "expert")["crowd"] == pytest.approx(-1 / 6)


def test_a_slip_is_mended_in_place_while_there_is_nothing_to_see(study):
    expert, dialogue = make_member(study, "expert"), study.dialogues.first()
    save(expert, dialogue, [4, 4])
    cut = save(expert, dialogue, [5, 3])
    assert stored(dialogue) == {"expert": ([5, 3], "")}
    assert cut.segmentation.details == {"blind": True}


def test_a_save_outdates_results_and_a_repeated_one_stores_nothing(study, dialogue):
    expert, before = make_member(study, "expert"), study.revision
    for _ in range(2):
        save(expert, dialogue, [4, 4])
        study.refresh_from_db()
        assert (study.revision, stored(dialogue)) == (before + 1, {"expert": ([4, 4], "")})


def test_segments_must_cover_the_dialogue(study, dialogue):
    with pytest.raises(Refusal, match="8 utterances, but the segments cover 7"):
        save(make_member(study, "expert"), dialogue, [4, 3])


def test_the_next_dialogue_goes_round_and_ends(study):
    expert = make_member(study, "expert")
    first, second, third = study.dialogues.order_by("pk")
    save(expert, third, [8])
    assert next_unsegmented(expert, second) == first
    save(expert, first, [8])
    assert next_unsegmented(expert, second) is None
