import pytest

from tests.support.api import Api
from tests.support.builders import make_member, make_study
from tests.support.world import World, plain_figures

__all__ = ["plain_figures"]


@pytest.fixture
def study(db):
    return make_study(lengths=(8, 8))


@pytest.fixture
def api(study):
    """The owner of `study`, by token."""
    return Api(make_member(study, "owner"))


@pytest.fixture
def world(db):
    return World("talks")
