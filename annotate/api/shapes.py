"""Base classes and shared parts of the API's pydantic models, which both validate and yield the schema."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Generic, TypeVar

from django.db.models import Model, QuerySet
from pydantic import BaseModel, ConfigDict, Field
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from segmentation.aggregators import AGGREGATORS

Row = TypeVar("Row", bound=Model)
Item = TypeVar("Item", bound=BaseModel)

Id = Annotated[int, Field(ge=0, le=2**53)]
Lengths = Annotated[list[int], Field(description="Segment lengths, which sum to the utterances covered.")]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, use_attribute_docstrings=True)


class Reply(BaseModel):
    model_config = ConfigDict(from_attributes=True, defer_build=True, use_attribute_docstrings=True)


class Problem(Reply):
    detail: str
    """The cause, in a sentence."""
    fields: dict[str, str] = {}
    """What is wrong with each field, where fields are at fault."""


class Aggregated(Input):
    aggregator: str = Field("", json_schema_extra=lambda schema: schema.update(enum=["", *AGGREGATORS]))
    """The rule that turns votes into the crowd's segmentation. By default, the study's."""


class Paging(Input):
    after: Id = 0
    """Start after the row with this id."""
    limit: int = Field(100, ge=1, le=1000)


class Page(Reply, Generic[Item]):
    # Pydantic would search every loaded module for each `Page[...]` class's docstrings, which slows start-up.
    model_config = ConfigDict(use_attribute_docstrings=False)

    count: int = Field(description="The number of rows on all pages together.")
    next: str | None = Field(description="The address of the next page.")
    results: list[Item]

    @classmethod
    def model_parametrized_name(cls, params: tuple[Any, ...]) -> str:
        return f"{params[0].__name__}Page"


def page_of(
    request: Request, query: Paging, rows: QuerySet[Row], describe: Callable[[list[Row]], Iterable[Item]]
) -> Page[Item]:
    """A page starts after an id, not at an offset, so that nothing is skipped or repeated as rows change."""
    found = list(rows.filter(pk__gt=query.after).order_by("pk")[: query.limit + 1])
    shown = found[: query.limit]
    following = link_after(request, shown[-1].pk) if len(found) > query.limit else None
    return Page(count=rows.count(), next=following, results=list(describe(shown)))


def each(shape: type[Item]) -> Callable[[list[Any]], Iterable[Item]]:
    """A `describe` for `page_of`, where the model can be filled straight from each row's attributes."""
    return lambda rows: map(shape.model_validate, rows)


def link_after(request: Request, place: object) -> str:
    return replace_query_param(request.build_absolute_uri(), "after", str(place))
