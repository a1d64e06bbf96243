"""Leaving a volunteer out of a study's results, and taking them back in. Their responses always stay."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet

from annotate.models import Exclusion, Study, User, Volunteer
from annotate.studies.passages import recount
from segmentation.errors import Refusal

LONGEST_REASON = 500


def set_excluded(volunteer: Volunteer, excluded: bool, by: User | None, reason: str = "") -> None:
    set_all_excluded(volunteer.study, [volunteer.pk], excluded, by, reason)
    volunteer.excluded = excluded


@transaction.atomic
def set_all_excluded(
    study: Study, volunteer_ids: Collection[int], excluded: bool, by: User | None, reason: str = ""
) -> int:
    """Record the choice and apply it, and return how many volunteers it changed.

    The passages of an excluded volunteer want responses again.
    """
    reason = reason.strip()
    if len(reason) > LONGEST_REASON or "\0" in reason:
        raise Refusal(f"A reason is plain text of at most {LONGEST_REASON} characters.")
    study.lock()
    # Skip those already in that state, so that a repeated request adds nothing to the history of exclusions.
    changed = _locked(study.volunteers.filter(pk__in=volunteer_ids, excluded=not excluded))
    if changed:
        study.volunteers.filter(pk__in=changed).update(excluded=excluded)
        Exclusion.objects.bulk_create(
            Exclusion(volunteer_id=pk, excluded=excluded, by=by, reason=reason) for pk in changed
        )
        recount(study, set(study.responses.filter(volunteer__in=changed).values_list("dialogue", flat=True)))
        study.touch()
    return len(changed)


@transaction.atomic
def take_in(study: Study, volunteer_ids: Collection[int] | None = None) -> int:
    """Start counting responses that were set aside as hasty, of these volunteers or all. Returns how many."""
    study.lock()
    waiting = study.responses.filter(set_aside=True)
    if volunteer_ids is not None:
        waiting = waiting.filter(volunteer__in=volunteer_ids)
    waiting = waiting.filter(
        volunteer__in=_locked(study.volunteers.filter(pk__in=waiting.values("volunteer")))
    )
    dialogues = set(waiting.values_list("dialogue", flat=True))
    if taken := waiting.update(set_aside=False):
        recount(study, dialogues)
        study.touch()
    return taken


def _locked(volunteers: QuerySet[Volunteer]) -> list[int]:
    """Lock the volunteers, which waits for any submit of theirs that is under way, and return their ids."""
    return list(volunteers.order_by("pk").select_for_update(no_key=True).values_list("pk", flat=True))
