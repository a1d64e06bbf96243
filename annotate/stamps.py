"""The one stamp of a study's state. Whatever is derived from a study is current while its stamp holds."""

from annotate.models import Study


def stamp(study: Study) -> str:
    """Reloads the study's revision. Take the stamp in the same `consistent()` block as what it stamps.

    Every change but the arrival of a response raises the revision. So within one revision responses are
    only ever added, and their number tells whether any were.
    """
    study.refresh_from_db(fields=["revision"])
    return f"{study.edition}.{study.responses.count()}"


def purge_derived(study: Study) -> None:
    """After an erasure, outdated results must not merely be marked: they may hold what was erased.

    Hold the study's lock. Jobs go with their rows, so one that is under way cannot store its result.
    """
    study.derived.all().delete()
    study.touch()
