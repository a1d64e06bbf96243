import pytest

from annotate.studies.lifecycle import publish
from tests.support.api import Api
from tests.support.builders import add_response, make_member, make_study

pytestmark = pytest.mark.django_db


def test_responses_that_were_set_aside_count_once_an_owner_takes_them_in():
    study = make_study(lengths=[3])
    publish(study, 2)
    first, _ = (add_response(study.dialogues.get(), name, [1, 2], set_aside=True) for name in "ab")
    api = Api(make_member(study, "owner"))

    def votes():
        return api.get("consensus/")["results"][0]["votes"]

    assert votes() == [0, 0]
    assert api.post("responses/take-in/", {"volunteers": [first.volunteer_id]}) == {"responses": 1}
    assert [row["set_aside"] for row in api.rows("responses/")] == [False, True]
    assert votes() == [1, 0]
    assert [api.post("responses/take-in/")["responses"] for _ in range(2)] == [1, 0]
    assert votes() == [2, 0]
    assert api.get("")["summary"]["progress"]["finished"] == 1
