"""Who may do what in a study. Pages and the API both ask here."""

from enum import Enum

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from annotate.models import Cut, Dialogue, Membership, Study, User

Role = Membership.Role


class Right(Enum):
    READ = "read the transcripts and see progress"
    RESULTS = "see results that span the study"
    SEGMENT = "segment as an expert"
    MANAGE = "change the study"


def may_create_studies(user: User) -> bool:
    return user.is_superuser or user.may_create_studies


def visible_studies(user: User) -> QuerySet[Study]:
    studies = Study.objects.exclude(state=Study.State.DELETING)
    return studies if user.is_superuser else studies.filter(memberships__user=user)


def role_in(user: User, study: Study) -> str | None:
    if user.is_superuser:
        return Role.OWNER
    return study.memberships.filter(user=user).values_list("role", flat=True).first()


def blind_dialogues(user: User, study: Study) -> QuerySet[Dialogue]:
    """The dialogues whose votes, segmentations and labels an expert may not see until they submit."""
    if not study.blind_experts or role_in(user, study) != Role.EXPERT:
        return study.dialogues.none()
    return study.dialogues.exclude(pk__in=Cut.objects.filter(segmentation__author=user).values("dialogue"))


def is_blind(user: User, dialogue: Dialogue) -> bool:
    return blind_dialogues(user, dialogue.study).filter(pk=dialogue.pk).exists()


def unblinded_dialogue(user: User, study: Study, pk: int) -> Dialogue:
    """A dialogue whose votes, segmentations and labels `user` is about to be shown."""
    dialogue = get_object_or_404(study.dialogues.defer("speakers", "texts"), pk=pk)
    if is_blind(user, dialogue):
        raise PermissionDenied("Experts work blind: the votes open once you have segmented this dialogue.")
    return dialogue


def rights_in(user: User, study: Study) -> set[Right]:
    match role_in(user, study):
        case Role.OWNER:
            return set(Right)
        case Role.EXPERT if blind_dialogues(user, study).exists():
            return {Right.READ, Right.SEGMENT}
        case Role.EXPERT:
            return {Right.READ, Right.SEGMENT, Right.RESULTS}
        case Role.VIEWER:
            return {Right.READ, Right.RESULTS}
        case _:
            return set()


def study_for(user: User, slug: str, right: Right) -> Study:
    """To anyone but its members, a study does not exist."""
    study = visible_studies(user).filter(slug=slug).first()
    if study is None:
        raise Http404("There is no such study.")
    if right not in rights_in(user, study):
        if right is Right.RESULTS:
            raise PermissionDenied("Experts work blind: results open once you have segmented every dialogue.")
        raise PermissionDenied(f"Your role in this study does not let you {right.value}.")
    return study
