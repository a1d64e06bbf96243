import pytest

from tests.support.builders import make_member, make_study


@pytest.fixture
def study(db):
    return make_study()


@pytest.fixture
def owner(study, client):
    """The study's owner, signed in to `client`."""
    user = make_member(study, "owner")
    client.force_login(user)
    return user
