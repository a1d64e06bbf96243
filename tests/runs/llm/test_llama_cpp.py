"""Optional: the whole path against a real llama.cpp server. docs/reference/llm.md says how to run it.

A model this small proves the plumbing, not the quality.
"""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
import requests

from annotate.models import Labelling
from annotate.runs.status import failures
from benchmarks.servers import free_port
from tests.support.builders import make_study
from tests.support.jobs import complete_run, lengths_of
from tests.support.site import wait_until

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENVIRONMENT = os.environ.get("TURNMARK_TEST_LLAMA")
KEY = "local-test-key"

pytestmark = [
    pytest.mark.django_db,
    pytest.mark.skipif(not ENVIRONMENT, reason="optional; set TURNMARK_TEST_LLAMA"),
]


@pytest.fixture(scope="module")
def address():
    from huggingface_hub import hf_hub_download

    programs, model = Path(ENVIRONMENT) / "bin", Path(ENVIRONMENT) / "smollm2.gguf"
    if not model.exists():
        names = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
        folder = Path([hf_hub_download(MODEL, name) for name in names].pop()).parent
        subprocess.run(
            [programs / "python", Path(__file__).with_name("to_gguf.py"), folder, model], check=True
        )
    port = free_port()
    options = f"--host 127.0.0.1 --port {port} --ctx-size 2048 --parallel 1 --threads 1 --api-key {KEY}"
    server = subprocess.Popen([programs / "llama-server", "--model", model, *options.split()])

    def ready():
        assert server.poll() is None
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/health", timeout=60).ok

    try:
        wait_until(ready)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


@pytest.fixture(autouse=True)
def configured(address, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", address)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


@pytest.mark.parametrize("method", ["llm", "llm-codebook", "label"])
def test_a_real_server_answers_in_our_schema(method):
    study = make_study(lengths=[14], codebook=[["Ask", "Puts a question."], ["Tell", "States a fact."]])
    run = complete_run(study, method, model="smollm2", temperature=0, window=8, max_tokens=300)
    assert (run.state, run.cause, failures(run)) == ("done", "", [])
    assert run.input_tokens > run.output_tokens > 0
    if method == "label":
        labels = Labelling.objects.get().labels
        assert (len(labels), set(labels) <= {"Ask", "Tell", ""}) == (14, True)
    else:
        assert sum(lengths_of(study, method)["d1"]) == 14


def test_a_prompt_beyond_the_context_is_that_dialogues_failure():
    run = complete_run(make_study(lengths=[200]), "llm", model="smollm2")
    assert "context" in failures(run)[0][1]


def test_a_wrong_key_stops_the_run(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "wrong")
    assert "rejected its API key" in complete_run(make_study(), "llm", model="smollm2").cause
