"""Who holds a job. Times are the database's, so that workers' clocks need not agree."""

import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet
from django.db.models.expressions import Combinable
from django.db.models.functions import Now

from annotate.models import Job, Study

LEASE_SECONDS = settings.TURNMARK_LEASE_SECONDS
MAX_ATTEMPTS = 3


class LeaseLost(Exception):
    """The job was cancelled, purged or given to another worker."""


def expiry() -> Combinable:
    return Now() + timedelta(seconds=LEASE_SECONDS)


def lock_studies(ids: Iterable[int]) -> set[int]:
    """Take the lock of `Study.lock` on several studies, in the order of their ids.

    Returns the ids of those that are still there. One that is being deleted counts as gone.
    """
    rows = Study.objects.filter(pk__in=ids).order_by("pk").select_for_update(no_key=True)
    return {pk for pk, state in rows.values_list("pk", "state") if state != Study.State.DELETING}


class Lease:
    def __init__(self, job: Job) -> None:
        self.job = job
        self._row = Job.objects.filter(pk=job.pk, lease=job.lease)
        self._reported = time.monotonic()

    def renew(self, **changes: Any) -> bool:
        return bool(self._row.update(lease_expires_at=expiry(), **changes))

    def check(self) -> None:
        if not self._row.exists():
            raise LeaseLost

    def advance(self, share: float) -> None:
        """Report progress, at most once a second."""
        if time.monotonic() - self._reported >= 1:
            self._reported = time.monotonic()
            if not self.renew(share_done=share):
                raise LeaseLost

    @contextmanager
    def commit(self, **changes: Any) -> Iterator[None]:
        """A transaction that happens only while this lease is the job's current one."""
        with transaction.atomic():
            if not lock_studies([self.job.study_id]) or not self.renew(**changes):
                raise LeaseLost
            yield

    def release(self, *, blameless: bool = False) -> None:
        """Put the job back. A worker that is being shut down does not use up an attempt."""
        self._row.update(state=Job.State.QUEUED, lease="", attempts=F("attempts") - int(blameless))


def claim(jobs: QuerySet[Job], job_id: int) -> Lease | None:
    """Take the job if it is still queued and among `jobs`. Of several workers that try, one gets it."""
    token = secrets.token_hex(16)
    # The state is tested on the row itself: PostgreSQL does not test a subquery again after waiting.
    row = Job.objects.filter(pk=job_id, state=Job.State.QUEUED, pk__in=jobs.values("pk"))
    try:
        with transaction.atomic():
            row.update(
                state=Job.State.RUNNING, lease=token, lease_expires_at=expiry(), attempts=F("attempts") + 1
            )
            job = Job.objects.filter(pk=job_id, lease=token).first()
    except IntegrityError:
        return None
    return Lease(job) if job else None


def requeue_expired(held: Iterable[Lease] = ()) -> None:
    """Those that the caller holds are alive, however late: its machine may have been asleep."""
    expired = Job.objects.filter(state=Job.State.RUNNING, lease_expires_at__lt=Now())
    expired = expired.exclude(lease__in=[lease.job.lease for lease in held])
    # Reading first spares SQLite's write lock, which volunteers need.
    if expired.exists():
        expired.update(state=Job.State.QUEUED, lease="")
