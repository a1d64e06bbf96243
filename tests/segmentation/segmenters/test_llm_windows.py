import random
from itertools import pairwise

import pytest

from segmentation.segmenters.llm.windows import plan_windows, stitch


def test_a_short_dialogue_is_one_window():
    assert plan_windows([10] * 200, 200, 12_000) == [range(200)]


def test_neighbours_share_a_quarter():
    assert plan_windows([10] * 20, 8, 12_000) == [range(8), range(6, 14), range(12, 20)]


@pytest.mark.parametrize("seed", range(3))
def test_windows_that_agree_stitch_back_to_the_truth(seed):
    generator = random.Random(seed)
    for _ in range(100):
        sizes = [generator.choice([1, 40, 40, 300, 5000]) for _ in range(generator.randint(1, 300))]
        most = generator.randint(8, 60)
        windows = plan_windows(sizes, most, 2000)
        assert all(len(each) <= most for each in windows)
        assert all(len(each) <= 2 or sum(sizes[each.start : each.stop]) <= 2000 for each in windows)
        assert all(a.start < b.start < a.stop < b.stop for a, b in pairwise(windows))
        labels = [generator.randrange(3) for _ in sizes]
        assert stitch(windows, [labels[each.start : each.stop] for each in windows]) == labels
        assert stitch(windows, [labels[each.start : each.stop - 1] for each in windows]) == labels[:-1]


@pytest.mark.parametrize("shift", [-2, -1, 1, 2])
def test_a_boundary_that_two_windows_place_differently_is_neither_doubled_nor_lost(shift):
    first, second = windows = plan_windows([1] * 140, 80, 1000)
    for gap in range(second.start + 2, first.stop - 3):
        answers = [[at == gap for at in first[:-1]], [at == gap + shift for at in second[:-1]]]
        assert sum(stitch(windows, answers)) == 1


def test_what_a_window_imagines_at_its_edges_is_dropped():
    windows = plan_windows([1] * 500, 80, 1000)
    answers = [[at in (0, len(each) - 2) for at in range(len(each) - 1)] for each in windows]
    assert [gap for gap, flag in enumerate(stitch(windows, answers)) if flag] == [0, 498]
