"""Facts about a study that every volunteer's request needs, remembered so that none has to work them out."""

import json
import time
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache, wraps
from itertools import starmap
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS
from django.db.models import JSONField

from annotate.crowd.sql import aware
from annotate.models import Study, Wording
from annotate.studies import passages

T = TypeVar("T")

_FIELDS = Study._meta.concrete_fields
STUDY_COLUMNS = ", ".join(f's."{field.column}"' for field in _FIELDS)


@lru_cache(maxsize=64)
def study_from(row: tuple[Any, ...]) -> Study:
    """The study in a fresh row of `STUDY_COLUMNS`. Requests share the object, so they must not change it."""
    values = [
        json.loads(value)
        if isinstance(field, JSONField)
        else aware(value)
        if isinstance(value, datetime)
        else value
        for field, value in zip(_FIELDS, row, strict=True)
    ]
    return Study.from_db(DEFAULT_DB_ALIAS, [field.attname for field in _FIELDS], values)


def remembered(seconds: float) -> Callable[[Callable[[Study], T]], Callable[[Study], T]]:
    """Keep a function's result for at most `seconds`, and no longer than the study stays as it is."""

    def decorate(compute: Callable[[Study], T]) -> Callable[[Study], T]:
        @lru_cache(maxsize=64)
        def cached(study: Study, edition: str, period: float) -> T:
            return compute(study)

        @wraps(compute)
        def recall(study: Study) -> T:
            return cached(study, study.edition, time.monotonic() // seconds)

        return recall

    return decorate


progress = remembered(3)(passages.progress)


@remembered(3600)
def wording(study: Study) -> Wording:
    return Wording.objects.filter(pk=study.wording_id or 0).first() or Wording(version=0)


@remembered(3600)
def minutes_a_passage(study: Study) -> int:
    sizes = passages.sizes(study)
    return max(1, round(sum(starmap(passages.reading_seconds, sizes)) / 60 / max(1, len(sizes))))
