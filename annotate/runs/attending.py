"""How `segment` and `label` do their own runs' jobs, so that they need no server, worker or broker."""

import threading
from collections.abc import Collection
from typing import Self

from celery import Task, current_app
from django.db.models import QuerySet

from annotate.jobs.leases import expiry
from annotate.jobs.worker import HEARTBEAT_SECONDS, Worker, new_worker_id, repeat, surviving_the_database
from annotate.models import Job, Run
from annotate.runs.tasks import provider_addresses


class AttendingWorker(Worker):
    """Runs the Celery tasks of the given runs in this process. The site's workers, if any, share the jobs."""

    def __init__(self, run_ids: Collection[int]) -> None:
        places = {queue.name: 1 for queue in current_app.conf.task_queues}
        super().__init__(new_worker_id(), places, provider_addresses())
        self.active: list[int] = []
        self._runs = Run.objects.filter(pk__in=run_ids)
        self._stopped = threading.Event()

    def __enter__(self) -> Self:
        repeat(self._beat, HEARTBEAT_SECONDS, self._stopped, first_after=HEARTBEAT_SECONDS)
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopped.set()
        self.hand_back()
        with surviving_the_database():
            self._runs.update(attended_until=None)

    def takeable(self) -> QuerySet[Job]:
        return Job.objects.none() if self._stopped.is_set() else self._queued().filter(run__in=self._runs)

    def should_pass_on(self, job_id: int) -> bool:
        return False

    def send(self, task: Task, job_id: int) -> bool:
        """Run the task in a background thread, so that the command can show progress and stop at once."""

        def apply() -> None:
            self.active.append(job_id)
            try:
                task.apply([job_id], {"worker": self})
            finally:
                self.active.remove(job_id)

        threading.Thread(target=apply, daemon=True).start()
        return True

    def _beat(self) -> None:
        self.renew(self.active.copy())
        self._runs.update(attended_until=expiry())
