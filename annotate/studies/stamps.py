"""The one stamp of a study's state. Whatever is derived from a study is current while its stamp holds."""

import re

from annotate.models import Study


def stamp(study: Study) -> str:
    """Reloads the study's counters. Take the stamp in the same `consistent()` block as what it stamps.

    Within one edition, responses are only ever added and passages are settled. Both counts only grow, so
    their sum tells whether either has happened.
    """
    study.refresh_from_db(fields=["revision", "settlings"])
    return f"{study.edition}.{study.responses.count() + study.settlings}"


def lacks_only_later_votes(own: str, *, asked: str, now: str) -> bool:
    """Whether the state stamped `own` is no older than `asked`, and only votes separate it from `now`."""
    edition, _, votes = own.rpartition(".")
    asked_edition, _, asked_votes = asked.rpartition(".")
    # `asked` comes back from a client, so it may be any text.
    if not now.startswith(f"{edition}.") or not re.fullmatch(r"[0-9]{1,18}", asked_votes):
        return False
    return asked_edition != edition or int(votes) >= int(asked_votes)


def purge_derived(study: Study) -> None:
    """After an erasure, outdated results must not merely be marked: they may hold what was erased.

    Hold the study's lock. Jobs go with their rows, so one that is under way cannot store its result.
    """
    study.derived.all().delete()
    study.touch()
