"""The Celery task that computes a costly result for the pages."""

from celery import shared_task

from annotate.jobs.leases import Lease
from annotate.jobs.tasks import JobTask
from annotate.results import store


class DeriveTask(JobTask):
    def refuse(self, lease: Lease, cause: str) -> None:
        store.give_up(lease, cause)


@shared_task(name="turnmark.derive", base=DeriveTask)  # type: ignore[untyped-decorator]
def derive(lease: Lease) -> None:
    store.derive(lease)
