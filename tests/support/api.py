"""A script with a token, whose every answer is checked against the OpenAPI schema."""

import re
from functools import partialmethod
from urllib.parse import urljoin

from django.test import Client
from jsonschema import Draft202012Validator

from annotate.api.schema import openapi
from annotate.people.accounts import create_token


def check_against_schema(answer):
    schema = openapi()
    route = "/" + re.sub(r"<\w+:(\w+)>", r"{\1}", answer.resolver_match.route)
    described = schema["paths"][route][answer.request["REQUEST_METHOD"].lower()]["responses"]
    status = str(answer.status_code)
    reply = described.get(status) or described[f"{status[0]}XX"]
    if answer.status_code != 204:
        shape = reply["content"][answer["Content-Type"].partition(";")[0]]["schema"]
        if "$ref" in shape:
            Draft202012Validator(shape | {"components": schema["components"]}).validate(answer.json())


class Api:
    """Addresses are relative to the study's. A call gives the answer's JSON, or else its bytes."""

    def __init__(self, user, slug="talks"):
        self.token = create_token(user, "tests")
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {self.token}"})
        self.base = f"/api/v1/studies/{slug}/"

    def call(self, method, address, data=None, *, status=200, **options):
        if method != "get" and address != "imports/":
            options.setdefault("content_type", "application/json")
        answer = getattr(self.client, method)(urljoin(self.base, address), data or {}, **options)
        assert answer.status_code == status, answer.getvalue()
        check_against_schema(answer)
        is_json = answer.get("Content-Type") == "application/json" and not answer.streaming
        return answer.json() if is_json else answer.getvalue()

    get = partialmethod(call, "get")
    post = partialmethod(call, "post")
    put = partialmethod(call, "put")
    patch = partialmethod(call, "patch")
    delete = partialmethod(call, "delete", status=204)

    def rows(self, address):
        """The rows of every page of a list."""
        while address:
            page = self.get(address)
            yield from page["results"]
            address = page["next"]
