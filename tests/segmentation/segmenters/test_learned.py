from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from benchmarks.segmenters_runs import build
from metrics.boundaries import from_lengths, to_lengths
from segmentation.errors import Refusal
from segmentation.segmenters.learned import segmenter as learned
from tests.support.talks import cuts, lengths, talk


def cued(seed, cue="anyway", words=("red", "green", "blue", "round", "flat", "soft"), space=" "):
    """A dialogue in which one word, and nothing else, opens each segment."""
    generator = np.random.default_rng(seed)
    truth = from_lengths(generator.integers(1, 7, 12).tolist())
    texts = [
        space.join([cue if opens else words[0], *generator.choice(words, 3)]) for opens in [False, *truth]
    ]
    return talk(texts, f"d{seed}", segmentations={"expert": truth})


def learn(study, **settings):
    return cuts("learned", study, unit="exchange", **{"train": "expert", "folds": 2, **settings})


@pytest.mark.parametrize("language", [{}, {"cue": "那", "words": list("红绿蓝圆平软"), "space": ""}])
def test_it_learns_from_some_dialogues_and_cuts_the_rest(language):
    study = [cued(seed, **language) for seed in range(12)]
    found = learn([*study[:8], *(replace(each, segmentations={}) for each in study[8:])])
    assert [to_lengths(cut.boundaries) for cut in found] == [
        to_lengths(each.segmentations["expert"]) for each in study
    ]
    assert all(0 <= score <= 1 for cut in found for score in cut.scores)


def test_neither_a_dialogues_own_boundaries_nor_its_copys_affect_its_cut():
    own, *others = [cued(seed) for seed in range(6)]
    flipped = replace(own, segmentations={"expert": ~own.segmentations["expert"]})
    before, after = (
        learn([each, replace(each, id="copy"), replace(each, id="bare", segmentations={}), *others])
        for each in (own, flipped)
    )
    for cut in after[:3]:
        assert cut.scores == before[0].scores
        assert np.array_equal(cut.boundaries, before[0].boundaries)
    assert [cut.scores for cut in after[3:]] != [cut.scores for cut in before[3:]]


def test_the_reported_score_is_that_of_the_cuts_and_shows_when_nothing_was_learned(monkeypatch):
    monkeypatch.setattr(learned, "MOST_TRAINING_GAPS", 300)
    study = [cued(seed, cue="red") for seed in range(16)]
    for dialogue in study:
        np.random.default_rng(len(dialogue)).shuffle(dialogue.segmentations["expert"])
    segmenter = build("learned", None, "exchange", train="expert", folds=2)
    fit = segmenter.fit(study, [])
    truth = np.concatenate([each.segmentations["expert"] for each in study])
    found = np.concatenate([segmenter.cut(each, fit).boundaries for each in study])
    assert fit.report["cross_validated_kappa"] == pytest.approx(cohen_kappa_score(truth, found))
    assert abs(fit.report["cross_validated_kappa"]) < 0.15
    assert fit.report["trained_on_dialogues"] < len(study)
    assert all(array.dtype.kind in "bif" for array in fit.arrays.values())


@pytest.mark.parametrize("unit", ["exchange", "topic"])
@pytest.mark.parametrize("segments", [([1, 1], [2]), ([1, 1], [1, 1, 1]), ([2, 1], [1, 2]), ([2, 2], [9])])
def test_the_least_training_data_still_gives_cuts(unit, segments, vectors):
    study = [
        talk(
            [f"line {n} {at}" for at in range(sum(each))],
            str(n),
            segmentations={"expert": from_lengths(each)},
        )
        for n, each in enumerate(segments)
    ]
    study += [talk(["one"], "one"), talk(["", "", ""], "blank"), talk(["word " * 9999, "b"], "long")]
    found = lengths("learned", study, vectors, unit, train="expert")
    assert [sum(each) for each in found] == [len(dialogue) for dialogue in study]


def test_what_cannot_be_learned_from_is_refused():
    one = cued(0)
    with pytest.raises(Refusal, match=r"at least two different dialogues.*It is on 1"):
        learn([one, replace(one, id="copy"), talk("abc")])
    with pytest.raises(Refusal, match="no boundary to learn from"):
        learn([talk(name, name, segmentations={"expert": from_lengths([3])}) for name in ("abc", "def")])
    with pytest.raises(Refusal, match="has any text"):
        learn([replace(each, texts=[""] * len(each)) for each in (one, cued(1))])
