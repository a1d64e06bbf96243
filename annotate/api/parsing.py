"""Authenticating an API request, and reading and validating its query string and body."""

from typing import IO, Any, TypeVar, get_args, get_origin

from django.utils.datastructures import MultiValueDict
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed, ParseError
from rest_framework.parsers import BaseParser
from rest_framework.request import Request

from annotate.models import User
from annotate.people.accounts import user_for_token
from segmentation.errors import Refusal

Shape = TypeVar("Shape", bound=BaseModel)

FAULTS_SHOWN = 20


class Bearer(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := user_for_token(key):
            return user, None
        raise AuthenticationFailed("This token is wrong, or it has been revoked.")


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = Bearer
    name = "token"
    priority = 1

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {
            "type": "http",
            "scheme": "bearer",
            "description": "An API token, from your account page or the `create_token` command.",
        }


class JsonParser(BaseParser):
    """Parses with pydantic, which refuses lone surrogates and very deep nesting, unlike Python's `json`."""

    media_type = "application/json"

    def parse(self, stream: IO[bytes], media_type: Any = None, parser_context: Any = None) -> Any:
        try:
            return from_json(stream.read(), allow_inf_nan=False)
        except ValueError as error:
            raise ParseError(f"The body is not valid JSON: {error}.") from None


class BadFields(Refusal):
    """A refusal that says what is wrong with each field."""

    def __init__(self, fields: dict[str, str]) -> None:
        super().__init__(" ".join(f"{name}: {cause.rstrip('.')}." for name, cause in fields.items()))
        self.fields = fields


def read_body(request: Request, shape: type[Shape]) -> Shape:
    if "Transfer-Encoding" in request.headers and not request.headers.get("Content-Length"):
        # Django would read such a body as empty, and a change would be acknowledged and not made.
        raise Refusal("Send the body with a Content-Length, not in chunks.")
    if isinstance(request.data, MultiValueDict):
        return read_form(request.data, shape)
    return _validate(request.data, shape, strict=True)


def read_form(form: MultiValueDict[str, Any], shape: type[Shape]) -> Shape:
    """Validate a query string or multipart form, where every value is text and a list is a repeated name."""
    given = {}
    for name, values in form.lists():
        declared = field.annotation if (field := shape.model_fields.get(name)) else None
        many = list in map(get_origin, (declared, *get_args(declared)))
        if field and not many and len(values) > 1:
            raise BadFields({name: "Give it only once"})
        # A browser's form sends an untouched field as empty text, which must count as not given.
        if filled := [value for value in values if value != "" or not field]:
            given[name] = filled if many else filled[0]
    return _validate(given, shape, strict=False)


def _validate(given: object, shape: type[Shape], *, strict: bool) -> Shape:
    if _holds_nul(given):
        raise Refusal("Text cannot hold the character NUL.")
    try:
        return shape.model_validate(given, strict=strict)
    except ValidationError as error:
        causes = {"extra_forbidden": "There is no such field", "model_type": "It must be a JSON object"}
        raise BadFields(
            {
                ".".join(map(str, fault["loc"]))[:200] or "body": (
                    causes.get(fault["type"]) or fault["msg"].removeprefix("Value error, ")[:500]
                )
                for fault in error.errors()[:FAULTS_SHOWN]
            }
        ) from None


def _holds_nul(value: object) -> bool:
    """Whether any text in a JSON value has the character NUL, which PostgreSQL cannot store."""
    if isinstance(value, dict):
        value = [*value.keys(), *value.values()]
    if isinstance(value, list):
        return any(map(_holds_nul, value))
    return isinstance(value, str) and "\0" in value
