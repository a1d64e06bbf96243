import pytest

from benchmarks.measure import WORKSPACE
from segmentation.embedding.sentences import SentenceEncoder
from segmentation.errors import Refusal
from segmentation.formats import read_paths
from tests.support.needs import missing


@pytest.fixture(scope="session")
def encoder():
    try:
        return SentenceEncoder()
    except Refusal as refusal:
        missing(str(refusal))


@pytest.fixture(scope="session")
def vectors(encoder):
    """The benchmarks' embedding cache, so that a corpus is embedded once and not in every run."""
    return WORKSPACE / "embeddings"


@pytest.fixture
def read(corpora):
    return lambda name: read_paths([corpora / name]).corpus.dialogues
