"""Who may do what in a study. Pages and the API both ask here."""

from enum import Enum

from django.core.exceptions import PermissionDenied
from django.db.models import Max, Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from annotate.models import Cut, Dialogue, Exposure, Labelling, Membership, Response, Study, User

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


def works_blind(user: User, study: Study) -> bool:
    return study.blind_experts and role_in(user, study) == Role.EXPERT


def blind_dialogues(user: User, study: Study) -> QuerySet[Dialogue]:
    """The dialogues whose votes, segmentations and labels an expert may not see until they submit."""
    if not works_blind(user, study):
        return study.dialogues.none()
    return study.dialogues.exclude(pk__in=Cut.objects.filter(segmentation__author=user).values("dialogue"))


def is_blind(user: User, dialogue: Dialogue) -> bool:
    return blind_dialogues(user, dialogue.study).filter(pk=dialogue.pk).exists()


def unseen_dialogues(user: User, study: Study) -> QuerySet[Dialogue]:
    """The dialogues on which an expert who works blind has never been shown a result, in any role."""
    if not works_blind(user, study):
        return study.dialogues.none()
    shown = study.exposures.filter(user=user)
    covered = shown.aggregate(last=Max("last_dialogue", default=0))["last"]
    return study.dialogues.filter(pk__gt=covered).exclude(
        pk__in=shown.exclude(dialogue=None).values("dialogue")
    )


def is_unseen(user: User, dialogue: Dialogue) -> bool:
    return unseen_dialogues(user, dialogue.study).filter(pk=dialogue.pk).exists()


def record_exposure(user: User, study: Study, dialogue: Dialogue | None = None) -> None:
    """Note that `user` is about to be shown the results of one dialogue, or of all that the study now has.

    It writes the first time that there is something to see, so never call it inside `consistent()`.
    """
    shown = study.exposures.filter(user=user)
    if dialogue:
        known = shown.filter(Q(dialogue=dialogue) | Q(last_dialogue__gte=dialogue.pk))
        if not known.exists() and has_results(user, Q(dialogue=dialogue)):
            Exposure.objects.create(user=user, study=study, dialogue=dialogue)
    else:
        last = study.dialogues.aggregate(last=Max("pk", default=0))["last"]
        if not shown.filter(last_dialogue__gte=last).exists() and has_results(user, Q(dialogue__study=study)):
            Exposure.objects.create(user=user, study=study, last_dialogue=last)


def has_results(user: User, where: Q) -> bool:
    """Whether those dialogues have labels, others' segmentations or responses. Excluded ones show too."""
    others_cuts = Cut.objects.exclude(segmentation__author=user)
    return any(rows.filter(where).exists() for rows in (Response.objects, Labelling.objects, others_cuts))


def unblinded_dialogue(user: User, study: Study, pk: int) -> Dialogue:
    """A dialogue whose votes, segmentations and labels `user` is about to be shown."""
    dialogue = get_object_or_404(study.dialogues.defer("speakers", "texts"), pk=pk)
    if is_blind(user, dialogue):
        raise PermissionDenied("Experts work blind: the votes open once you have segmented this dialogue.")
    record_exposure(user, study, dialogue)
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
    if right is Right.RESULTS:
        record_exposure(user, study)
    return study
