"""A dashboard's result: the newest one for a page, and a current one for a download."""

from django.http import HttpRequest
from pydantic import BaseModel

from annotate.models import Study
from annotate.results.store import Latest, latest
from annotate.studies.stamps import stamp
from segmentation.comparison.measures import Json
from segmentation.errors import Refusal

RETRY_SECONDS = 2


class NotReady(Exception):
    """The worker is computing the result. Asking again with `since` gets it even while votes arrive."""

    def __init__(self, since: str) -> None:
        self.since = since

    def address(self, request: HttpRequest) -> str:
        query = request.GET.copy()
        query["since"] = self.since
        return f"{request.path}?{query.urlencode()}"


def shown(study: Study, kind: str, options: BaseModel, since: str = "") -> Latest:
    """The newest result. If the study has changed since, its first note says so."""
    found = latest(study, kind, options.model_dump(exclude_defaults=True), since)
    if found.value and not found.current:
        found.value["notes"].insert(
            0, f"The study has changed since these figures, which cover {found.responses:,} responses."
        )
    return found


def ready(study: Study, kind: str, options: BaseModel, *, since: str = "", stale: bool = False) -> Json:
    """The current result, or `NotReady`. With `stale`, an older one will do."""
    found = shown(study, kind, options, since)
    if not (found.current or found.awaited or (stale and found.value)):
        raise NotReady(since or stamp(study))
    if found.value is None:
        raise Refusal(found.error)
    result: Json = found.value | {"current": found.current}
    return result
