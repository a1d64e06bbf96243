"""From plain functions to views of Django REST framework, with their place in the schema.

An operation names what it needs: `request`, `user`, `study`, `query`, `body` and the parts of its address.
The annotations of `query`, `body` and the result are both the validation and the schema.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from inspect import getdoc
from typing import Any, cast, get_type_hints

from django.core.exceptions import SuspiciousOperation
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from pydantic import BaseModel
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import MultiPartParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotate.api.parsing import BadFields, JsonParser, read_body, read_form
from annotate.api.shapes import Input, Problem
from annotate.models import User
from annotate.people.access import Right, study_for
from segmentation.errors import Refusal

WHO = {
    None: "For any researcher.",
    Right.READ: "For every member of the study.",
    Right.RESULTS: "For owners, viewers, and experts who are no longer blind.",
    Right.SEGMENT: "For owners and experts.",
    Right.MANAGE: "For owners.",
}


class Detour(Exception):
    """An answer other than the operation's result, declared among its `others`."""

    def __init__(self, status: int, reply: BaseModel, headers: Mapping[str, str] | None = None) -> None:
        self.response = Response(reply.model_dump(mode="json"), status, headers=headers)


class WhateverIsAccepted(DefaultContentNegotiation):
    """Each address has one form, so a client gets it whatever its Accept header says."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        renderer: BaseRenderer = renderers[0]
        return renderer, renderer.media_type


class Door(APIView):
    content_negotiation_class = WhateverIsAccepted
    parser_classes = [JsonParser]

    def handle_exception(self, exc: Exception) -> Response:
        match exc:
            case Detour():
                return exc.response
            case BadFields():
                return Response({"detail": str(exc), "fields": exc.fields}, 400)
            case Refusal():
                return Response({"detail": str(exc)}, 400)
            case SuspiciousOperation():
                return Response(
                    {"detail": "The request has too many fields or files, or too long a one."}, 400
                )
            case UnsupportedMediaType():
                wanted = self.get_parsers()[0].media_type
                return Response({"detail": f"Send the body with the Content-Type {wanted}."}, 415)
        return super().handle_exception(exc)


@dataclass(frozen=True)
class Operation:
    function: Callable[..., Any]
    right: Right | None
    status: int
    others: Mapping[int, type[BaseModel]]
    files: Sequence[str]
    choices: Mapping[str, Sequence[str]]

    def handler(self) -> Callable[..., HttpResponseBase]:
        needs = get_type_hints(self.function)
        result = needs.pop("return")

        def handle(view: Door, request: Request, **address: Any) -> HttpResponseBase:
            # In this order, so that nothing is read from someone who may not ask.
            user = cast(User, request.user)
            study = study_for(user, address["slug"], self.right) if self.right else None
            query = read_form(request.query_params, needs.get("query", Input))
            body = None if request.method == "GET" else read_body(request, needs.get("body", Input))
            offered = {
                "request": request,
                "user": user,
                "study": study,
                "query": query,
                "body": body,
                **address,
            }
            reply = self.function(**{name: offered[name] for name in needs})
            if isinstance(reply, HttpResponseBase):
                return reply
            return Response(reply and reply.model_dump(mode="json"), self.status if reply else 204)

        if self.files:
            replies: dict[Any, Any] = {
                (200, kind): OpenApiTypes.OBJECT if kind == "application/json" else OpenApiTypes.BINARY
                for kind in self.files
            }
        else:
            replies = {204: None} if result is type(None) else {self.status: result}
        replies |= self.others
        replies["4XX"] = Problem
        summary, _, description = (getdoc(self.function) or "").partition("\n\n")
        return extend_schema(
            operation_id=self.function.__name__,
            tags=[self.function.__module__.rpartition(".")[2]],
            summary=summary.rstrip("."),
            description=f"{description}\n\n{WHO[self.right]}".strip(),
            parameters=[
                *(OpenApiParameter(name, str, "path", enum=values) for name, values in self.choices.items()),
                *([needs["query"]] if "query" in needs else []),
            ],
            request=needs.get("body"),
            responses={key: OpenApiResponse(shape, _meaning(key)) for key, shape in replies.items()},
        )(handle)


def _meaning(key: int | str | tuple[int, str]) -> str:
    return "Refused" if isinstance(key, str) else HTTPStatus(key if isinstance(key, int) else key[0]).phrase


def operation(
    right: Right | None = None,
    *,
    status: int = 200,
    others: Mapping[int, type[BaseModel]] | None = None,
    files: Sequence[str] = (),
    **choices: Sequence[str],
) -> Callable[[Callable[..., Any]], Operation]:
    """`right` is needed in the study that the address names.

    For the schema, `files` are a download's media types, and `choices` the values of parts of the address.
    """
    return lambda function: Operation(function, right, status, others or {}, files, choices)


def resource(*, upload: bool = False, **operations: Operation) -> Callable[..., HttpResponseBase]:
    """The view of one address, from its operations by method."""
    members = {
        "http_method_names": list(operations),
        "parser_classes": [MultiPartParser if upload else JsonParser],
        **{method: each.handler() for method, each in operations.items()},
    }
    return cast(type[Door], type("Resource", (Door,), members)).as_view()
