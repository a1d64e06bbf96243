import numpy as np
import pytest

from metrics.boundaries import from_lengths
from segmentation.errors import Refusal
from tests.support.talks import cuts, lengths, talk


def by_word_counts(counts, speakers):
    return talk([" ".join(["word"] * count) for count in counts], speakers=speakers)


def test_trigger_cuts_the_papers_table_1_in_two():
    assert lengths("trigger", [by_word_counts([14, 1, 1, 1, 12, 11, 13, 1], "WWAWWWWA")]) == [[4, 4]]


@pytest.mark.parametrize(
    ("counts", "speakers", "segments"),
    [
        ([9, 4, 5], "ABA", [2, 1]),
        ([9, 5, 5], "ABA", [3]),
        ([9, 1, 9], "AAA", [3]),
        ([1, 9, 9], "ABA", [2, 1]),
        ([9, 0, 9, 9, 9], "ABABA", [2, 3]),
    ],
)
def test_trigger_needs_two_speakers_and_at_most_four_words(counts, speakers, segments):
    assert lengths("trigger", [by_word_counts(counts, speakers)]) == [segments]


@pytest.mark.parametrize("name", ["class.csv", "talkmoves.csv"])
def test_trigger_finds_the_expected_segments_in_real_lessons(read, expected, name):
    assert sum(map(len, lengths("trigger", read(name)))) == expected[name]["trigger_segments"]


@pytest.mark.parametrize(
    ("speakers", "segments"),
    [("ABABAB", [2, 2, 2]), ("AABBBAAB", [4, 2, 2]), ("AAAA", [4]), ("ABA", [3]), ("ABBA", [2, 2])],
)
def test_last_in_turn_opens_a_segment_once_two_have_spoken(speakers, segments):
    assert lengths("last-in-turn", [talk("x" * len(speakers), speakers=speakers)]) == [segments]


@pytest.mark.parametrize("method", ["no-boundaries", "random", "last-in-turn", "trigger"])
@pytest.mark.parametrize("length", [1, 2, 3])
def test_the_shortest_dialogues_are_one_segment(method, length):
    assert lengths(method, [talk([""] * length)]) == [[length]]


def test_random_depends_on_the_seed_and_the_id_alone():
    one, other = talk("x" * 36, "one"), talk("x" * 36, "other")
    together = lengths("random", [one, other])
    assert [len(segments) for segments in together] == [10, 10]
    assert together[0] != together[1]
    assert lengths("random", [other]) == together[1:]
    assert lengths("random", [other], seed=1) != together[1:]


def test_random_favours_no_gap():
    marks = [
        cut.boundaries for cut in cuts("random", [talk("x" * 9, str(n)) for n in range(2000)], mean_length=3)
    ]
    assert np.mean(marks, axis=0) == pytest.approx([2 / 8] * 8, abs=0.04)


def test_random_takes_its_count_from_another_segmentation():
    dialogue = talk("x" * 30, segmentations={"expert": from_lengths([10, 10, 10])})
    assert len(lengths("random", [dialogue], like="expert")[0]) == 3
    with pytest.raises(Refusal, match="no segmentation “crowd”"):
        lengths("random", [dialogue], like="crowd")
