"""A study's stamp: a short text that changes whenever anything that results depend on does.

A stored consensus or score keeps the stamp at which it was computed, and is current while the study has the
same one.
"""

import re

from annotate.models import Study


def stamp(study: Study) -> str:
    """The study's present stamp. Take it in the same `consistent()` block that reads the data for a result.

    It is `Study.edition` and a number: the count of responses plus `Study.settlings`. Within one edition both
    only grow, so their sum changes whenever either does.
    """
    study.refresh_from_db(fields=["revision", "settlings"])
    return f"{study.edition}.{study.responses.count() + study.settlings}"


def lacks_only_later_votes(own: str, *, asked: str, now: str) -> bool:
    """Whether a result with the stamp `own` will do for a client that first asked at the stamp `asked`.

    It will if it is no older than that request, and if nothing but new responses separates it from the
    present stamp `now`. Otherwise a client of a busy study could wait for ever for a current result.
    """
    edition, _, votes = own.rpartition(".")
    asked_edition, _, asked_votes = asked.rpartition(".")
    # `asked` comes back from a client, so it may be any text.
    if not now.startswith(f"{edition}.") or not re.fullmatch(r"[0-9]{1,18}", asked_votes):
        return False
    return asked_edition != edition or int(votes) >= int(asked_votes)


def purge_derived(study: Study) -> None:
    """Delete all stored results. After an erasure, marking them outdated would keep what was erased.

    The caller must hold the study's lock. The results' jobs are deleted with them, so a job that is under way
    cannot store its result afterwards.
    """
    study.derived.all().delete()
    study.touch()
