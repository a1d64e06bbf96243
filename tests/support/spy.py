"""A segmenter that tests can watch and interrupt."""

import numpy as np
import pytest

from annotate.runs.methods import METHODS
from segmentation.errors import Refusal
from segmentation.segmenters.base import Fit, Inputs, Parameters, Segmenter, SegmenterResult


class SpyParameters(Parameters):
    gap: int = 0
    train: str | None = None
    labels: str | None = None
    labels_study: str | None = None


@pytest.fixture
def spy(monkeypatch):
    """A fitted method, `spy`, that cuts at one gap and records what the machinery gives it."""

    class Spy(Segmenter[SpyParameters]):
        summary = "Cuts at one gap."
        parameters_class = SpyParameters
        fitted = True
        prepared, fits, cuts, refused = [], [], [], set()
        during = {}

        def inputs(self):
            return Inputs(self.parameters.train, self.parameters.labels, self.parameters.labels_study)

        def prepare(self, dialogues):
            self.prepared.append([dialogue.id for dialogue in dialogues])

        def fit(self, dialogues, memory):
            self.fits.append((dialogues, memory))
            self.during.get("fit", lambda: None)()
            return Fit(
                {"gap": np.array(self.parameters.gap)}, {"model": "spy-1", "first": dialogues[0].texts[0]}
            )

        def cut(self, dialogue, fit):
            self.during.get(dialogue.id, lambda: None)()
            if dialogue.id in self.refused:
                raise Refusal(f"No cut for {dialogue.texts[0]}.")
            self.cuts.append(dialogue.id)
            flags = np.arange(len(dialogue) - 1) == fit.arrays["gap"]
            return SegmenterResult(flags, flags.astype(float).tolist())

    monkeypatch.setitem(METHODS, "spy", Spy)
    return Spy
