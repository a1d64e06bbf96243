"""The original scorer, on tiny BERTs with random weights."""

import importlib.util
import string
from types import SimpleNamespace

import pytest

from benchmarks.dialstart_recipe import published_scores
from benchmarks.segmenters_runs import build
from segmentation.errors import Refusal
from tests.support.needs import missing
from tests.support.talks import COOKING, DOGS, TRAINS, cuts, talk

CHECKPOINT = "TURNMARK_DIALSTART_CHECKPOINT"
TALK = talk([*COOKING, "ok", " ".join(TRAINS * 3), *DOGS, "ok", "你好 [SEP] é"])


@pytest.fixture
def torch():
    if not importlib.util.find_spec("transformers"):
        missing("the torch extra is not installed")
    return pytest.importorskip("torch")


@pytest.fixture
def tiny(torch, tmp_path, monkeypatch):
    import transformers

    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *"?.,"]
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=len(vocabulary), initializer_range=0.5, **sizes)

    def models(seed):
        torch.manual_seed(seed)
        return transformers.BertModel(config).eval(), transformers.BertForNextSentencePrediction(
            config
        ).eval()

    for role, model in zip(("topic", "coherence"), models(0), strict=True):
        model.save_pretrained(tmp_path / role)
        (tmp_path / role / "vocab.txt").write_text("\n".join(vocabulary))
        monkeypatch.setenv(f"TURNMARK_DIALSTART_{role.upper()}_MODEL", str(tmp_path / role))
    # SimCSE is published in the older of the two formats.
    (tmp_path / "topic/model.safetensors").unlink()
    torch.save(models(0)[0].state_dict(), tmp_path / "topic/pytorch_model.bin")
    monkeypatch.delenv(CHECKPOINT, raising=False)
    tokenizer = transformers.BertTokenizer.from_pretrained(tmp_path / "topic")
    assert tokenizer.tokenize("Ok") == ["o", "##k"]

    def checkpoint(weights):
        torch.save(weights, tmp_path / "trained")
        monkeypatch.setenv(CHECKPOINT, str(tmp_path / "trained"))

    def scores(**settings):
        segmenter = build("dialstart", tmp_path / "cache", scorer="original", **settings)
        return segmenter.similarities(TALK, segmenter.fit([TALK], []))

    return SimpleNamespace(models=models, tokenizer=tokenizer, checkpoint=checkpoint, scores=scores)


def trained(tiny, prefix=""):
    named = zip(("topic_model", "coheren_model"), tiny.models(1), strict=True)
    return {
        f"{prefix}{part}.{name}": value for part, model in named for name, value in model.state_dict().items()
    }


@pytest.mark.parametrize("window", [1, 2, 4])
def test_it_gives_the_published_recipes_scores(tiny, window):
    published = published_scores(TALK.texts, tiny.tokenizer, *tiny.models(0), window)
    assert max(published) - min(published) > 0.05
    assert tiny.scores(window_size=window) == pytest.approx(published, abs=1e-5)


@pytest.mark.parametrize("prefix", ["", "module."])
def test_it_loads_a_checkpoint_of_the_authors_code(tiny, torch, prefix):
    untrained = tiny.scores()
    tiny.checkpoint(
        trained(tiny, prefix) | {f"{prefix}topic_model.embeddings.position_ids": torch.arange(512)}
    )
    assert tiny.scores() == pytest.approx(
        published_scores(TALK.texts, tiny.tokenizer, *tiny.models(1)), abs=1e-5
    )
    assert tiny.scores() != pytest.approx(untrained, abs=0.01)


def test_a_checkpoint_that_lacks_weights_is_refused(tiny):
    tiny.checkpoint({name: value for name, value in trained(tiny).items() if ".cls." not in name})
    with pytest.raises(Refusal, match=r"lack coheren_model\.cls"):
        tiny.scores()


def test_a_model_without_a_next_sentence_head_is_refused(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("TURNMARK_DIALSTART_COHERENCE_MODEL", str(tmp_path / "topic"))
    with pytest.raises(Refusal, match=r"lack coheren_model\.cls"):
        tiny.scores()


def test_a_checkpoint_that_holds_objects_is_refused(tiny):
    tiny.checkpoint(trained(tiny) | {"arguments": SimpleNamespace()})
    with pytest.raises(Refusal, match="holds only weights"):
        tiny.scores()


def test_a_worker_with_other_weights_does_not_join_in(tiny, tmp_path):
    fit = build("dialstart", tmp_path, scorer="original").fit([TALK], [])
    tiny.checkpoint(trained(tiny))
    with pytest.raises(Refusal, match="not the one that the run began with"):
        build("dialstart", tmp_path, scorer="original").cut(TALK, fit)


def test_it_takes_dialogue_acts_and_the_shortest_dialogues(tiny, tmp_path):
    study = [talk(texts, texts[0], labels={"human": ["ask", "tell"] * 2}) for texts in (COOKING, DOGS)]
    study += [talk(["one"], "one"), talk(["", ""], "blank")]
    plain, fused = (
        cuts(method, study, tmp_path, scorer="original") for method in ("dialstart", "dialstart-da")
    )
    assert [len(cut.scores) for cut in fused] == [3, 3, 0, 1]
    assert fused[0].scores != plain[0].scores


def test_without_the_extra_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(Refusal, match="needs the PyTorch extra") as refused:
        cuts("dialstart", [TALK], tmp_path, scorer="original")
    assert "pip install '.[torch]'" in refused.value.terminal
