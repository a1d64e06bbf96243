"""Carrying out one claimed job, whatever happens to it."""

import logging
from contextlib import suppress

from django.utils import timezone

from annotate.jobs.leases import MAX_ATTEMPTS, Lease, LeaseLost
from annotate.models import Job, Run, Step
from annotate.results import store
from segmentation.errors import Refusal

logger = logging.getLogger(__name__)


def carry_out(lease: Lease) -> None:
    with suppress(LeaseLost):
        if lease.job.attempts > MAX_ATTEMPTS:
            _give_up(lease, f"The worker died {MAX_ATTEMPTS} times on this job. It may be short of memory.")
            return
        try:
            _perform(lease)
        except LeaseLost:
            raise
        except Refusal as refusal:
            _stop(lease, str(refusal))
        except Exception as error:
            # A job whose rows were deleted under it fails in many ways, none of them a fault.
            lease.check()
            logger.exception("A %s job failed.", lease.job.task)
            if lease.job.attempts < MAX_ATTEMPTS:
                lease.release()
            else:
                _give_up(lease, f"The job failed {MAX_ATTEMPTS} times, last with {type(error).__name__}.")


def _perform(lease: Lease) -> None:
    if lease.job.task == Job.Task.DERIVE:
        store.derive(lease)
        return
    from annotate.runs import llm_task, segment_task

    with lease.commit():
        Run.objects.filter(jobs=lease.job, started_at=None).update(started_at=timezone.now())
        run = Run.objects.get(jobs=lease.job)
    tasks = {
        "prepare": segment_task.prepare,
        "fit": segment_task.fit,
        "cut": segment_task.cut,
        "ask": llm_task.ask,
    }
    tasks[lease.job.task](lease, run)


def _give_up(lease: Lease, cause: str) -> None:
    """Fail as little as must fail: a batch's own dialogues, unless the whole run depends on the job."""
    if lease.job.task not in (Job.Task.CUT, Job.Task.ASK):
        _stop(lease, cause)
        return
    from annotate.runs.outcomes import Outcomes

    outcomes = Outcomes(lease)
    steps = Step.objects.filter(
        run=lease.job.run_id, dialogue__in=lease.job.dialogues, state=Step.State.PENDING
    )
    for dialogue in steps.values_list("dialogue", flat=True):
        outcomes.fail(dialogue, cause)
    outcomes.complete()


def _stop(lease: Lease, cause: str) -> None:
    if lease.job.task == Job.Task.DERIVE:
        store.give_up(lease, cause)
        return
    from annotate.runs.outcomes import finish

    with lease.commit():
        finish(Run.objects.get(jobs=lease.job), Run.State.FAILED, cause)
