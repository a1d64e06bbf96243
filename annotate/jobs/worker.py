"""A worker: it sweeps the job rows, offers their ids to its Celery queues, and keeps its leases alive.

Only workers talk to the broker. A page writes a row and is done, whatever state Redis is in.
"""

import logging
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Self

from django.db import Error, connections
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from annotate.jobs.leases import LEASE_SECONDS, Lease, LeaseLost, claim, expiry, requeue_expired
from annotate.jobs.tasks import carry_out
from annotate.models import Job, Run
from segmentation.errors import Refusal
from segmentation.segmenters.llm.providers import find_provider, provider_names

if TYPE_CHECKING:
    from annotate.jobs.broker import Queue

# Each lane has consumers of its own, so that neither a long fit nor a slow provider holds up the others.
LANES = {"prepare": "models", "fit": "models", "cut": "models", "ask": "llm", "derive": "results"}
OFFER_AGAIN_AFTER = 2

logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, redis_url: str = "", *, concurrency: int = 1, runs: Collection[int] = ()) -> None:
        """With `runs`, it attends to those alone."""
        self._url = redis_url or "memory://"
        self._runs = runs
        self._consumers = {"models": concurrency, "llm": 1, "results": 1}
        self._queues: dict[str, Queue] = {}
        self._held: set[Lease] = set()
        self._offered: dict[int, float] = {}
        self._offering = threading.Lock()
        self._stopped = threading.Event()
        self._destinations = [""]
        for name in provider_names():
            with suppress(Refusal):
                self._destinations.append(find_provider(name).destination)

    def __enter__(self) -> Self:
        threading.Thread(target=self._beat, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopped.set()
        with surviving_the_database():
            for lease in list(self._held):
                lease.release(blameless=True)
            Run.objects.filter(pk__in=self._runs).update(attended_until=None)
        for queue in list(self._queues.values()):
            queue.close()

    def sweep(self) -> None:
        """Call this every moment or so. With nothing to do it costs one query."""
        if Job.objects.exists():
            requeue_expired(list(self._held))
            self._offer()

    def _takeable(self) -> QuerySet[Job]:
        """A transcript goes only to the confirmed address, so only a worker that has it may send it."""
        jobs = Job.objects.filter(state=Job.State.QUEUED, destination__in=self._destinations)
        if self._runs:
            return jobs.filter(run__in=self._runs)
        return jobs.exclude(Q(task=Job.Task.ASK) & Q(run__attended_until__gt=Now()))

    def _offer(self) -> None:
        """Publish as many jobs as this worker has idle consumers. A doubled message is harmless."""
        with self._offering:
            now = time.monotonic()
            self._offered = {pk: at for pk, at in self._offered.items() if now - at < OFFER_AGAIN_AFTER}
            idle = dict(self._consumers)
            for lease in list(self._held):
                idle[LANES[lease.job.task]] -= 1
            in_use = Job.objects.filter(state=Job.State.RUNNING, task=Job.Task.ASK).values("destination")
            due = self._takeable().exclude(destination__in=in_use).order_by("pk")
            for pk, task in list(due.values_list("pk", "task")):
                lane = LANES[task]
                idle[lane] -= 1
                if idle[lane] >= 0 and pk not in self._offered and not self._stopped.is_set():
                    queue = self._queue(lane)
                    if not queue.publish(pk):
                        return
                    self._offered[pk] = now
                    queue.keep_consuming()

    def _queue(self, lane: str) -> "Queue":
        # Celery loads with the first job, so that an idle site never pays for it.
        from annotate.jobs.broker import Queue

        if lane not in self._queues:
            self._queues[lane] = Queue(self._url, lane, self._consumers[lane], self._take)
        return self._queues[lane]

    def _take(self, job_id: int) -> None:
        with surviving_the_database():
            if not self._stopped.is_set() and (lease := claim(self._takeable(), job_id)):
                self._held.add(lease)
                try:
                    carry_out(lease)
                except Error:
                    raise
                except Exception as error:
                    logger.exception("A job failed, and so did recording its failure.")
                    _abandon(lease, error)
                finally:
                    self._held.discard(lease)
            if not self._stopped.is_set():
                self._offer()
        connections.close_all()

    def _beat(self) -> None:
        while not self._stopped.wait(LEASE_SECONDS / 5):
            with surviving_the_database():
                for lease in list(self._held):
                    lease.renew()
                if self._runs:
                    Run.objects.filter(pk__in=self._runs).update(attended_until=expiry())
        connections.close_all()


def _abandon(lease: Lease, error: Exception) -> None:
    """End a run by plain updates, for when the code that ends runs cannot even be imported.

    Otherwise its job would be taken again for ever, and the run would stay active.
    """
    cause = f"The worker is broken ({type(error).__name__}). Its log says where. Mend that and try again."
    if lease.job.run_id is None:
        return
    with suppress(LeaseLost), lease.commit():
        Run.objects.filter(pk=lease.job.run_id).update(state=Run.State.FAILED, cause=cause, started_at=None)
        Job.objects.filter(run=lease.job.run_id).delete()


@contextmanager
def surviving_the_database() -> Iterator[None]:
    """A restart, a full disk or a long lock costs a worker one round. The next has a new connection."""
    try:
        yield
    except Error as error:
        logger.warning("The worker could not use the database (%s). It will try again.", type(error).__name__)
        connections.close_all()
