"""Costly results for pages: the newest stored value at once, and a job to refresh it."""

import hashlib
import json
import time
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from annotate.jobs.derivations import DERIVATIONS, WRITING
from annotate.jobs.leases import Lease, LeaseLost, lock_studies
from annotate.models import Derived, Job, Study
from annotate.site import version
from annotate.stamps import stamp
from segmentation.errors import Refusal

KEPT_A_STUDY = 40
ERROR_STANDS = timedelta(minutes=1)


@dataclass(frozen=True)
class Latest:
    value: Any
    """What the derivation returned. `None` before its first result, and after an error."""
    responses: int
    """How many responses the value covers, excluded ones aside."""
    current: bool
    """Nothing has changed since. Otherwise a refresh is on its way."""
    error: str = ""


def latest(study: Study, kind: str, options: Mapping[str, Any] | None = None) -> Latest:
    """Never computes. It may queue a job, so do not call it inside `consistent()`."""
    text = json.dumps(options or {}, sort_keys=True)
    digest = hashlib.sha256(f"{version()} {DERIVATIONS[kind]} {text}".encode()).hexdigest()
    row = study.derived.filter(digest=digest).first() or Derived()
    expired = row.error and row.computed_at and row.computed_at < timezone.now() - ERROR_STANDS
    current = row.stamp == stamp(study) and not expired
    if not current and not study.jobs.filter(derived__digest=digest).exists():
        with transaction.atomic():
            lock_studies([study.pk])
            wanted, _ = study.derived.get_or_create(digest=digest, defaults={"kind": kind, "options": text})
            study.jobs.get_or_create(derived=wanted, task=Job.Task.DERIVE)
            surplus = study.derived.filter(job=None).order_by("-computed_at")[KEPT_A_STUDY:]
            study.derived.filter(pk__in=list(surplus.values_list("pk", flat=True))).delete()
    return Latest(json.loads(row.value or "null"), row.responses, current, row.error)


def keep_settling() -> None:
    """Nobody has to open a page for passages to settle. On a large study, that gets a fifth of a worker."""
    for study in Study.objects.filter(stop_when_settled=True, published_at__isnull=False):
        last = study.derived.filter(kind="settling").values_list("computed_at", "seconds")
        if not any(at and timezone.now() < at + timedelta(seconds=4 * took) for at, took in last):
            latest(study, "settling")


def derive(lease: Lease) -> None:
    from annotate.snapshot import consistent

    began = time.monotonic()
    row = Derived.objects.filter(job=lease.job).first()
    if row is None:
        raise LeaseLost
    with nullcontext() if row.kind in WRITING else consistent():
        began_at = stamp(row.study)
        responses = row.study.responses.counted().count()
        try:
            value = import_string(DERIVATIONS[row.kind])(row.study, json.loads(row.options))
            outcome = {"value": json.dumps(value), "error": ""}
        except Refusal as refusal:
            outcome = {"value": "", "error": str(refusal)}
    _store(lease, stamp=began_at, responses=responses, seconds=time.monotonic() - began, **outcome)


def give_up(lease: Lease, cause: str) -> None:
    _store(lease, stamp=stamp(lease.job.study), responses=0, value="", error=cause)


def _store(lease: Lease, **fields: object) -> None:
    with lease.commit():
        Derived.objects.filter(job=lease.job).update(computed_at=timezone.now(), **fields)
        Job.objects.filter(pk=lease.job.pk).delete()
