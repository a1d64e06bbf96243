"""How a page's download waits for a current result."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from pydantic import BaseModel

from annotate.models import Study
from annotate.pages.research.common import study_page
from annotate.results.freshness import RETRY_SECONDS, NotReady, current_result
from segmentation.comparison.results import SomeResult


def for_download(
    request: HttpRequest, study: Study, kind: type[SomeResult], options: BaseModel
) -> SomeResult:
    return current_result(
        study, kind, options, since=request.GET.get("since", ""), stale=is_embedded(request)
    )


def is_embedded(request: HttpRequest) -> bool:
    """Whether the figure is an image in a page. It may then be outdated, like the page, which says so."""
    return "embedded" in request.GET and request.path.endswith(".svg")


def waits(tab: str) -> Callable[[Callable[..., HttpResponseBase]], Callable[..., HttpResponseBase]]:
    """Until a download's result is ready, answer with a page that asks again by itself."""

    def decorate(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
        @wraps(view)
        def waiting(request: HttpRequest, study: Study, **address: Any) -> HttpResponseBase:
            try:
                return view(request, study, **address)
            except NotReady as wait:
                again = wait.address(request)
                template = "research/dashboards/preparing.html"
                page = study_page(request, study, template, tab=tab, status=202, again=again)
                page["Refresh"] = f"{RETRY_SECONDS}; url={again}"
                return page

        return waiting

    return decorate
