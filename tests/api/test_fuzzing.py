"""No input gives a server error, or an answer that the schema does not describe.

For a longer search, set TURNMARK_TEST_EXAMPLES (for each operation) and TURNMARK_TEST_SEED.
"""

import json
import os
import re
from urllib.parse import quote

import hypothesis
import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from annotate.api.schema import openapi
from tests.support.api import Api, check_against_schema
from tests.support.routes import API, study_parts
from tests.support.world import table_file, undone

EXAMPLES = int(os.environ.get("TURNMARK_TEST_EXAMPLES", 5))
SEED = int(os.environ.get("TURNMARK_TEST_SEED", 0))
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]

AWKWARD_JSON = ['"a\\u0000"', '"\\ud800"', "9" * 30, "9" * 5000, "1e999", "[" * 5000 + "]" * 5000]
AWKWARD_QUERIES = ["a%00", "%ED%A0%80", "9" * 30, "-1", "9" * 5000]


def operations():
    for path, methods in openapi()["paths"].items():
        for method, described in methods.items():
            yield path, method.upper(), described


@pytest.fixture
def one_connection():
    """Requests must share the test's transaction, which Django would close around each."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_schemathesis_finds_no_fault(world, provider, one_connection, plain_figures, tmp_path):
    hypothesis.configuration.set_hypothesis_home_dir(tmp_path)
    schema = schemathesis.openapi.from_dict(json.loads(json.dumps(openapi())))
    schema.app = get_wsgi_application()
    headers = {"Authorization": f"Bearer {Api(world.users['owner']).token}"}
    reached = set()

    def fuzz(operation, mode):
        real = study_parts(operation.path, world)

        @hypothesis.seed(SEED)
        @hypothesis.settings(
            max_examples=EXAMPLES,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(operation.as_strategy(generation_mode=mode))
        def send(case):
            # With a made-up slug or id, nearly every case would end in 404 before its input was read.
            named = set(case.path_parameters or {}) & {"slug", "id"}
            case.path_parameters = {
                **(case.path_parameters or {}),
                **{name: real[name] or 0 for name in named},
            }
            with undone():
                answer = case.call_and_validate(headers=headers, checks=CHECKS)
            if answer.status_code < 300:
                reached.add(operation.label)

        send()

    inputs = []
    for path, method, described in operations():
        fuzz(schema[path][method], GenerationMode.POSITIVE)
        # Invalid input is slow to generate, and operations that declare the same input validate it alike.
        query = [each for each in described.get("parameters", []) if each["in"] == "query"]
        if (declared := described.get("requestBody") or query) and declared not in inputs:
            inputs.append(declared)
            fuzz(schema[path][method], GenerationMode.NEGATIVE)
    assert len(reached) > 45
    assert provider.requests == []


def spoilt(body):
    """The body as JSON, with each of its values and keys in turn replaced by `"@"`."""
    yield "@"
    if isinstance(body, dict):
        for key, value in body.items():
            yield body | {"@": value}
            yield from (body | {key: each} for each in spoilt(value))
    elif isinstance(body, list):
        yield from ([each] for each in spoilt(body[0]))


def example(shape):
    """Something with every field that the schema gives a body, right or wrong."""
    if "$ref" in shape:
        return example(openapi()["components"]["schemas"][shape["$ref"].rpartition("/")[2]])
    if "properties" in shape:
        return {name: example(each) for name, each in shape["properties"].items()}
    return [example(shape["items"])] if "items" in shape else shape.get("const", "x")


def awkward_bodies(valid, shape):
    """One field at a time gets a bad value in an otherwise valid request, so that no other check hides it."""
    shape = openapi()["components"]["schemas"][shape["$ref"].rpartition("/")[2]]
    bodies = list(spoilt(valid))
    for variant in map(example, shape.get("oneOf", [shape])):
        base = {"method": variant["method"]} if "method" in variant else valid
        bodies += [base | {name: "@"} for name in variant if name not in base]
        # The parser treats all text alike, so only a huge number is tried in each setting.
        for name in variant.get("settings", ()):
            yield json.dumps(base | {"settings": {name: 10**30}})
    for text in dict.fromkeys(map(json.dumps, bodies)):
        yield from (text.replace('"@"', value) for value in AWKWARD_JSON)


def test_awkward_values_in_any_field_give_no_server_error(world, provider, plain_figures):
    client, tried = Api(world.users["owner"]).client, 0
    valid = {"/" + re.sub(r"<\w+:(\w+)>", r"{\1}", route): methods for route, methods in API.items()}

    def send(call, *arguments, **options):
        nonlocal tried
        with undone():
            answer = call(*arguments, **options)
        if answer.resolver_match.route != "api/v1/":
            check_against_schema(answer)
        tried += 1

    for path, method, described in operations():
        parts = study_parts(path, world)
        address = path.format(**parts | {"id": parts["id"] or 0})
        for parameter in described.get("parameters", []):
            name = parameter["name"]
            for value in AWKWARD_QUERIES:
                if parameter["in"] == "query":
                    send(client.generic, method, f"{address}?{name}={value}")
                elif name != "slug":
                    send(client.generic, method, path.format(**parts | {"id": parts["id"] or 0, name: value}))
        content = described.get("requestBody", {}).get("content", {})
        if "application/json" in content:
            for body in awkward_bodies(valid[path][method].body, content["application/json"]["schema"]):
                send(client.generic, method, address, body, "application/json")
        elif content:
            for name in example(content["multipart/form-data"]["schema"]):
                for value in ("a\0", b"\xed\xa0\x80", "9" * 5000, "idna", quote("../")):
                    send(client.post, address, {"files": table_file(), name: value})
    assert tried > 1000
