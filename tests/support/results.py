import pytest

from annotate.results import costs


@pytest.fixture
def large(monkeypatch):
    """Every study counts as too large for its results to be computed in a request."""
    monkeypatch.setattr(costs, "QUICK_SECONDS", 0)
