"""A seeded, simulated crowd that behaves like the volunteers of Midgley (2009).

Its constants were tuned to match that paper's figures:

- Segments average 3.6 utterances, for experts and volunteers alike.
- Single responses score WindowDiff 0.245, or 0.2 for volunteers who did all eleven dialogues.
- 42 responses combined by the peak rule score 0.108.
- A volunteer does 2.7 dialogues on average, and over half do only one.

Even a large real crowd errs, because its members make the same mistakes. To reproduce that, each gap has an
appeal, its chance of being taken for a boundary, which all simulated volunteers share.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from metrics.boundaries import Boundaries
from segmentation.records import Response

Kind = Literal["careful", "casual", "off-by-one", "random"]
KINDS: tuple[Kind, ...] = ("careful", "casual", "off-by-one", "random")
PASSING_KINDS = (0.64, 0.14, 0.10, 0.12)
"""The share of each of `KINDS` among volunteers who do fewer than eleven passages."""
DEVOTED_KINDS = (0.88, 0.05, 0.05, 0.02)
"""The same shares among volunteers who do all eleven."""
STAMINA = (0.56, 0.13, 0.06, 0.12, 0.015, 0.01, 0.01, 0.005, 0.005, 0.005, 0.08)
"""The share of volunteers who do 1, 2, ... 11 passages."""


@dataclass(frozen=True, slots=True)
class Scene:
    """A passage as the whole crowd perceives it. Each array has an entry for each gap."""

    truth: Boundaries
    appeal: NDArray[np.float64]
    """The chance that a typical careful volunteer sees a boundary there."""
    slip: NDArray[np.float64]
    """The chance that a boundary seen there is marked one gap late or, if negative, one gap early."""


@dataclass(frozen=True, slots=True)
class Volunteer:
    name: str
    kind: Kind
    stamina: int
    """How many passages they do before they leave."""
    effort: float
    """The share of the boundaries which they see that they click."""
    pickiness: float
    """The power to which appeal is raised: above 1, only obvious boundaries are seen."""
    shift: float
    """This volunteer's own chance of marking a boundary one gap late or, if negative, one gap early."""
    noise: float
    """The chance of a click on any gap for no reason."""

    def mark(self, scene: Scene, random: np.random.Generator) -> Boundaries:
        gaps = len(scene.truth)
        places = np.flatnonzero(random.random(gaps) < self.effort * scene.appeal**self.pickiness)
        for drift in (scene.slip[places], self.shift):
            places = places + np.sign(drift).astype(np.int64) * (random.random(len(places)) < np.abs(drift))
        marks = random.random(gaps) < self.noise
        marks[places.clip(0, gaps - 1)] = True
        return marks


def simulate_responses(
    truths: Sequence[Boundaries], responses: int, seed: int, *, random_share: float | None = None
) -> list[list[Response]]:
    """`responses` simulated responses to each passage, given its true boundaries in `truths`.

    Every response starts at utterance 0. Volunteers are named v1, v2, ... in order of arrival, and take the
    passages with the fewest responses. `random_share` overrides the share of them who click at random.
    """
    random = np.random.default_rng(seed)
    scenes = [draw_scene(truth, random) for truth in truths]
    given: list[list[Response]] = [[] for _ in scenes]
    counts = np.zeros(len(scenes), dtype=np.int64)
    crowd = draw_volunteers(random, random_share)
    while (counts < responses).any():
        volunteer = next(crowd)
        for place in np.argsort(counts + random.random(len(counts)))[: volunteer.stamina]:
            if counts[place] < responses:
                marks = volunteer.mark(scenes[place], random)
                given[place].append(Response(volunteer.name, 0, marks, simulated=True))
                counts[place] += 1
    return given


def draw_truth(length: int, random: np.random.Generator) -> Boundaries:
    """Exchanges over `length` utterances: mostly pairs and triples, seldom one utterance alone."""
    lengths = np.where(random.random(length) < 0.03, 1, 2 + random.negative_binomial(2, 0.533, length))
    ends = np.cumsum(lengths)
    truth = np.zeros(length - 1, dtype=np.bool_)
    truth[ends[ends < length] - 1] = True
    return truth


def draw_scene(truth: Boundaries, random: np.random.Generator) -> Scene:
    """Draw how each gap looks to the crowd.

    Most true boundaries are obvious, some are easily missed, and some are put one gap off. A few other gaps
    look like boundaries.
    """
    gaps = len(truth)
    appeal = np.where(truth, random.beta(1.0, 0.135, gaps), random.beta(0.03, 0.58, gaps))
    doubtful = random.random(gaps) < 0.12
    slip = doubtful * random.uniform(0.1, 0.8, gaps) * random.choice((-1, 1), gaps)
    return Scene(truth, appeal, slip)


def draw_volunteers(random: np.random.Generator, random_share: float | None = None) -> Iterator[Volunteer]:
    """Yield new volunteers without end."""
    for number in count(1):
        stamina = 1 + int(random.choice(len(STAMINA), p=STAMINA))
        shares = np.array(DEVOTED_KINDS if stamina == len(STAMINA) else PASSING_KINDS)
        if random_share is not None:
            shares = np.append(shares[:-1] / shares[:-1].sum() * (1 - random_share), random_share)
        kind = KINDS[random.choice(len(KINDS), p=shares)]
        effort, pickiness = random.uniform(0.95, 1), random.lognormal(0, 0.4)
        shift, noise = 0.0, random.uniform(0, 0.02)
        if kind == "casual":
            effort, pickiness = random.uniform(0.25, 0.7), 3 * pickiness
        elif kind == "off-by-one":
            shift = random.uniform(0.3, 0.9) * random.choice((-1, 1))
        elif kind == "random":
            effort, noise = 0.0, random.uniform(0.1, 0.7)
        yield Volunteer(f"v{number}", kind, stamina, effort, pickiness, shift, noise)
