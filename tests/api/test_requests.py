"""What holds for every request: authentication, reading and paging."""

import json
from io import BytesIO

import pytest
from django.db import OperationalError, connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from annotate.models import Token, User
from tests.support.api import Api
from tests.support.builders import add_response

SETTINGS = "/api/v1/studies/talks/settings/"


@pytest.mark.parametrize("accept", ["text/html", "application/json", "application/x-ndjson", "nonsense", ""])
def test_the_study_file_comes_whatever_is_accepted(api, study, accept):
    for name, segments in (("a", [3, 5]), ("b", [3, 5]), ("c", [3, 2, 3])):
        add_response(study.dialogues.earliest("pk"), name, segments)
    lines = api.get("export.jsonl?aggregator=majority", headers={"Accept": accept}).splitlines()
    first = json.loads(lines[0])
    assert (len(lines), first["votes"], first["segmentations"]) == (
        2,
        [0, 0, 3, 0, 1, 0, 0],
        {"crowd": [3, 5]},
    )


@pytest.mark.parametrize(
    "header", ["", "Bearer", "Bearer a b", "Bearer tm_wrong", "Bearer \xff", "Basic eDp5"]
)
def test_a_bad_token_is_refused_in_json(study, client, header):
    answer = client.get("/api/v1/studies/talks/export.jsonl", headers={"Authorization": header})
    assert (answer.status_code, answer["WWW-Authenticate"], list(answer.json())) == (
        401,
        "Bearer",
        ["detail"],
    )


def test_a_token_works_until_it_is_revoked_and_is_stored_hashed(api):
    assert api.get("/api/v1/account/")["username"] == "talks-owner"
    assert api.token not in repr(list(Token.objects.values()))
    [token] = api.rows("/api/v1/account/tokens/")
    api.delete(f"/api/v1/account/tokens/{token['id']}/")
    assert "revoked" in api.get("", status=401)["detail"]


def test_a_token_follows_its_owners_role_and_account(api, study):
    study.memberships.update(role="viewer")
    assert api.get("")["rights"] == ["read", "results"]
    api.get("settings/", status=403)
    User.objects.update(is_active=False)
    api.get("", status=401)


def test_a_wrong_token_does_not_fall_back_on_the_session(api, client):
    client.force_login(User.objects.get())
    assert client.get(SETTINGS, headers={"Authorization": "Bearer tm_wrong"}).status_code == 401


def test_a_session_changes_nothing_without_its_csrf_token(api, study):
    client = Client(enforce_csrf_checks=True)
    client.force_login(User.objects.get())
    token = client.get("/api/v1/docs/").context["csrf_token"]
    for header, status in (({}, 403), ({"X-CSRFToken": "x" * 64}, 403), ({"X-CSRFToken": str(token)}, 200)):
        answer = client.post(
            "/api/v1/studies/talks/publish/", {"responses": 4}, "application/json", headers=header
        )
        study.refresh_from_db()
        assert (answer.status_code, study.responses_wanted) == (status, 4 if status == 200 else 10)


@pytest.mark.parametrize(("role", "status"), [(None, 401), ("viewer", 403)])
def test_nobodys_upload_is_read_before_they_are_let_in(api, study, role, status):
    study.memberships.update(role="viewer")
    body = BytesIO(b"x" * 1000)
    answer = (api.client if role else Client()).request(
        REQUEST_METHOD="POST",
        PATH_INFO="/api/v1/studies/talks/imports/",
        CONTENT_TYPE="multipart/form-data; boundary=x",
        CONTENT_LENGTH=str(10**8),
        **{"wsgi.input": body},
    )
    assert (answer.status_code, body.tell()) == (status, 0)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"titel": "x"}', "titel: There is no such field."),
        ('{"key": "x", "state": "open"}', "key: There is no such field. state: There is no such field."),
        ('{"practice": "no"}', "practice: Input should be a valid boolean."),
        ('{"responses_wanted": true}', "responses_wanted: Input should be a valid integer."),
        ('{"responses_wanted": 1001}', "less than or equal to 1000"),
        ('{"title": ""}', "Title: This field cannot be blank."),
        ('{"title": "a\\u0000"}', "NUL"),
        ('{"title": "\\ud800"}', "not valid JSON"),
        ('{"passage_cap": NaN}', "not valid JSON"),
        ("{'title': 'x'}", "not valid JSON"),
        ("[]", "It must be a JSON object."),
        ("null", "It must be a JSON object."),
    ],
)
def test_a_bad_body_names_its_fault_and_changes_nothing(api, body, cause):
    before = api.get("settings/")
    assert cause in api.patch("settings/", body, status=400)["detail"]
    assert api.get("settings/") == before


@pytest.mark.parametrize(
    ("query", "field"),
    [("page=2", "page"), ("limit=1001", "limit"), ("after=x", "after"), ("limit=1&limit=2", "limit")],
)
def test_a_bad_query_names_its_field(api, query, field):
    assert list(api.get(f"dialogues/?{query}", status=400)["fields"]) == [field]


def test_a_body_that_cannot_be_read_is_never_taken_as_empty(api):
    form = api.patch("settings/", "title=x", content_type="application/x-www-form-urlencoded", status=415)
    assert "application/json" in form["detail"]
    chunked = api.client.generic("PATCH", SETTINGS, headers={"Transfer-Encoding": "chunked"})
    assert "Content-Length" in chunked.json()["detail"]
    assert "limit" in api.patch("settings/", {"title": "x" * 3_000_000}, status=413)["detail"]


def test_a_missing_slash_is_explained_and_not_redirected(api):
    answer = api.client.post("/api/v1/studies/talks/publish")
    assert (answer.status_code, "slash" in answer.json()["detail"]) == (404, True)


def test_a_failed_database_answers_in_json(api):
    def fail(*arguments):
        raise OperationalError("database is locked")

    with connection.execute_wrapper(fail):
        answer = api.client.get(SETTINGS)
    assert (answer.status_code, list(answer.json())) == (503, ["detail"])


def test_pages_neither_skip_nor_repeat_while_rows_come_and_go(api, study):
    dialogue = study.dialogues.earliest("pk")
    for name in "abcde":
        add_response(dialogue, name, [8])
    first = api.get("responses/?limit=2")
    study.volunteers.get(pseudonym="a").delete()
    add_response(dialogue, "f", [8])
    rows = [*first["results"], *api.rows(first["next"])]
    assert (first["count"], "".join(row["volunteer"] for row in rows)) == (5, "abcdef")


@pytest.mark.parametrize("address", ["dialogues/", "responses/", "volunteers/", "consensus/", "members/"])
def test_a_longer_page_takes_no_more_queries(world, address):
    api, counts = Api(world.users["owner"]), set()
    # The first look at results is recorded, which later ones are not.
    api.get(address)
    for limit in (1, 100):
        with CaptureQueriesContext(connection) as queries:
            api.get(address, {"limit": limit})
        counts.add(len(queries))
    assert len(counts) == 1
