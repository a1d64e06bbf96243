"""The aggregators on simulated crowds with a fixed number of responses."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from benchmarks import crowds_real
from benchmarks.crowds_methods import FIRST_SEED, METHODS, against_truth, cell, cut, pooled_kappa, to_votes
from benchmarks.measure import cpu_seconds, print_table
from metrics import window_diff
from metrics.boundaries import Boundaries
from segmentation.aggregators.base import Votes
from segmentation.simulation import Scene, draw_truth, draw_volunteers, simulate_responses

Trial = tuple[list[Boundaries], list[Votes]]


def draw_truths(passages: int, seed: int) -> list[Boundaries]:
    random = np.random.default_rng([seed, 0])
    return [draw_truth(int(length), random) for length in random.integers(44, 111, passages)]


def calibrated(responses: int, seed: int, passages: int = 40, random_share: float | None = None) -> Trial:
    truths = draw_truths(passages, seed)
    given = simulate_responses(truths, responses, seed, random_share=random_share)
    return truths, [to_votes({each.volunteer: each.boundaries for each in own}) for own in given]


def other_task(rate: float, seed: int) -> Trial:
    """Boundaries fall anywhere, side by side too, and five volunteers a passage err independently."""
    random = np.random.default_rng(seed)
    truths = list(random.random((40, 69)) < rate)
    marks: list[dict[str, Boundaries]] = [{} for _ in truths]
    crowd = draw_volunteers(random)
    while short := [place for place, own in enumerate(marks) if len(own) < 5]:
        volunteer = next(crowd)
        for place in random.permutation(short)[: volunteer.stamina]:
            scene = Scene(truths[place], 0.85 * truths[place], np.zeros(69))
            marks[place][volunteer.name] = volunteer.mark(scene, random)
    return truths, list(map(to_votes, marks))


def trials(draw: Callable[[int], Trial], count: int = 5) -> list[Trial]:
    return [draw(seed) for seed in range(FIRST_SEED, FIRST_SEED + count)]


def calibration() -> None:
    truths, study = calibrated(42, FIRST_SEED, passages=1000)
    done = Counter(name for each in study for name in each.volunteers)
    pairs = zip(truths, study, strict=True)
    singles = np.array([[window_diff(truth, marks) for marks in each.marked] for truth, each in pairs])
    devoted = np.array([[done[name] == 11 for name in each.volunteers] for each in study])
    kappa, group = against_truth(truths, cut("peak", study))

    def segment(cuts: Sequence[Boundaries]) -> Any:
        return sum(len(each) + 1 for each in cuts) / sum(each.sum() + 1 for each in cuts)

    rows = [
        ("WindowDiff, one response", "0.245", singles.mean()),
        ("... of those who did eleven", "0.199", singles[devoted].mean()),
        ("... of the others", "0.268", singles[~devoted].mean()),
        ("WindowDiff, peaks of 42", "0.108", group),
        ("Kappa, peaks of 42", "0.84", kappa),
        ("Mean segment, experts", "3.59", segment(truths)),
        ("Mean segment, volunteers", "3.64", segment([marks for each in study for marks in each.marked])),
        ("Passages a volunteer", "2.7", done.total() / len(done)),
        ("Share who do one", "over half", Counter(done.values())[1] / len(done)),
    ]
    print_table("The simulated crowd", ("measure", "paper", "simulated"), rows)


def fixed_counts() -> None:
    crowds = {f"{count} responses": trials(partial(calibrated, count)) for count in (3, 5, 10)}
    crowds["42 responses"] = trials(partial(calibrated, 42, passages=13))
    crowds["one passage, 5"] = trials(partial(calibrated, 5, passages=1), 20)
    crowds["dense, 5"] = trials(partial(other_task, 0.33))
    crowds["sparse, 5"] = trials(partial(other_task, 0.05))

    def score(method: str, drawn: list[Trial]) -> str:
        return cell([against_truth(truths, cut(method, study)) for truths, study in drawn])

    rows = [(method, *(score(method, drawn) for drawn in crowds.values())) for method in METHODS]
    print_table("Simulated crowds: kappa / WindowDiff", ("method", *crowds), rows)


def random_clickers() -> None:
    """In the real crowds, three coders of ten are replaced by ones who click as often, anywhere."""
    rows = []
    for count in (3, 5, 10):
        crowds = [trials(partial(calibrated, count, random_share=share), 20) for share in (0, 0.3)]
        kappas = [
            [[pooled_kappa(truths, cut(method, study)) for truths, study in drawn] for drawn in crowds]
            for method in ("peak", "weighted")
        ]
        rows.append(_losses(f"simulated, {count} responses", np.array(kappas).mean(axis=-1)))
    for name in ("stories-read", "stories-heard"):
        items, random = crowds_real.read(name), np.random.default_rng(FIRST_SEED)
        draws = []
        for _ in range(crowds_real.DRAWS):
            coders = random.permutation(list(items[0])).tolist()
            spoiled = [item | {each: random.permutation(item[each]) for each in coders[:3]} for item in items]
            panels = [crowds_real.panel(each, coders[:10]) for each in (items, spoiled)]
            score = partial(crowds_real.against_each, items, coders[10:])
            draws.append(
                [[score(cut(method, each))[0] for each in panels] for method in ("peak", "weighted")]
            )
        rows.append(_losses(f"{name}, 10 responses", np.mean(draws, axis=0)))
    header = ("crowd", "peak", "weighted", "weighted's loss over peak's")
    print_table("Kappa with none → 30% clicking at random", header, rows)


def _losses(crowd: str, kappas: Any) -> tuple[str, ...]:
    peak, weighted = kappas[:, 0] - kappas[:, 1]
    return crowd, *(f"{clean:.3f} → {spoiled:.3f}" for clean, spoiled in kappas), f"{weighted / peak:.2f}"


def probabilities() -> None:
    bands = list(pairwise((0, 0.05, 0.3, 0.7, 0.95, 1)))
    rows = []
    for count in (3, 10):
        truths, study = calibrated(count, FIRST_SEED, passages=300)
        chances = np.concatenate([np.asarray(each.probabilities) for each in METHODS["weighted"](study)])
        pairs = np.column_stack((chances, np.concatenate(truths)))
        rows.append(
            (count, *(cell(list(pairs[(chances >= low) & (chances <= high)])) for low, high in bands))
        )
    header = ("responses", *(f"{low} to {high}" for low, high in bands))
    print_table("Probability given / share that are true boundaries", header, rows)


def speed() -> None:
    _, small = calibrated(10, FIRST_SEED, passages=200)
    _, large = calibrated(25, FIRST_SEED, passages=4000)
    runs = [("weighted", small), ("Dawid-Skene", small), ("MACE", small), ("weighted", large)]
    for method in ("weighted", "Dawid-Skene"):
        cut(method, small[:1])  # Imports are not part of a fit.
    seconds = [cpu_seconds(partial(cut, *run), 1) for run in runs]
    rows = [
        (method, f"{sum(len(each.volunteers) for each in study):,}", spent, f"{spent / seconds[0]:.1f}")
        for (method, study), spent in zip(runs, seconds, strict=True)
    ]
    print_table("One fit", ("method", "responses", "CPU seconds", "against the first row"), rows)
