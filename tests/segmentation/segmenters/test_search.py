"""The numerical parts, each against a slow and literal version of its definition."""

from itertools import pairwise, product

import numpy as np
import pytest
from scipy.stats import entropy

from segmentation.segmenters.dialstart.depth import deepest, depths, window_cosines
from segmentation.segmenters.dialstart.retrieval import Examples
from segmentation.segmenters.learned.classifier import marginals
from segmentation.segmenters.learned.features import run_lengths
from segmentation.segmenters.search import cheapest, mixedness, scatter

LITERAL = {
    scatter: lambda rows: ((rows - rows.mean(axis=0)) ** 2).sum(),
    mixedness: lambda rows: len(rows) * entropy(rows.mean(axis=0)),
}


def test_depth_is_half_the_climbs_to_the_nearest_summits():
    def summit(scores):
        return scores[0] if len(scores) == 1 or scores[1] < scores[0] else summit(scores[1:])

    generator = np.random.default_rng(0)
    for length in range(40):
        scores = generator.integers(0, 5, length).astype(float)
        climbs = [summit(scores[at:]) + summit(scores[at::-1]) - 2 * scores[at] for at in range(length)]
        assert (2 * depths(scores)).tolist() == climbs


@pytest.mark.parametrize("window", [1, 2, 3, 50])
@pytest.mark.parametrize("length", [0, 1, 2, 3, 9])
def test_windows_shrink_at_the_ends(window, length):
    rows = np.random.default_rng(1).normal(size=(length, 4)).astype(np.float32)
    sides = [
        (rows[max(at - window, 0) : at].mean(0), rows[at : at + window].mean(0)) for at in range(1, length)
    ]
    cosines = [a @ b / np.linalg.norm(a) / np.linalg.norm(b) for a, b in sides]
    assert window_cosines(rows, window) == pytest.approx(cosines, abs=1e-5)


@pytest.mark.parametrize(
    ("alpha", "min_gap", "limit", "gaps"),
    [
        (0.5, 3, None, [2, 5]),
        (0.5, 1, None, [1, 2, 5]),
        (0.5, 4, None, [2]),
        (0.5, 1, 2, [1, 2]),
        (0.5, 1, 0, []),
        (-10, 1, None, [1, 2, 5, 8]),
    ],
)
def test_the_deepest_gaps_are_taken_first(alpha, min_gap, limit, gaps):
    depth = np.array([0, 8, 9, 0, 0, 7, 0, 0, 1, 0.0])
    assert np.flatnonzero(deepest(depth, alpha, min_gap, limit)).tolist() == gaps


@pytest.mark.parametrize("cost", LITERAL)
@pytest.mark.parametrize("min_length", [1, 2, 4])
def test_the_pruned_search_finds_the_least_cost(cost, min_length):
    generator = np.random.default_rng(2)
    for length in [*range(min_length, 12), 30, 31, 32]:
        rows = generator.dirichlet([0.3] * 3, length)
        penalties = np.append(generator.uniform(-0.2, 1, length - 1), 0)
        least = [0] + [np.inf] * length
        for stop in range(min_length, length + 1):
            least[stop] = penalties[stop - 1] + min(
                least[start] + LITERAL[cost](rows[start:stop]) for start in range(stop - min_length + 1)
            )
        found = cheapest(rows, cost, penalties[:-1], min_length)
        edges = [0, *(np.flatnonzero(found) + 1), length]
        assert min(np.diff(edges)) >= min_length
        total = sum(LITERAL[cost](rows[a:b]) + penalties[b - 1] for a, b in pairwise(edges))
        assert total == pytest.approx(least[-1])


def test_marginals_sum_over_every_segmentation():
    hazards = np.random.default_rng(3).uniform(size=(7, 3))
    summed = np.zeros(7)
    for flags in map(np.array, product([False, True], repeat=7)):
        chances = hazards[np.arange(7), np.minimum(run_lengths(flags), 3) - 1]
        summed += flags * np.where(flags, chances, 1 - chances).prod()
    assert marginals(hazards) == pytest.approx(summed)


def test_retrieval_is_a_softmax_over_the_nearest():
    examples = Examples(np.array([[1, 0], [0.8, 0.6], [0, 1]], np.float32), np.array([0, 1, 2]))
    query = np.array([[1, 0]], np.float32)
    # Cosines of 1 and 0.8 at temperature 0.1 weigh e² to 1.
    assert examples.distributions(query, 2, 0.1)[0] == pytest.approx([0.880797, 0.119203, 0], abs=1e-5)
    assert examples.distributions(query, 99, 100)[0] == pytest.approx([1 / 3] * 3, abs=0.01)
