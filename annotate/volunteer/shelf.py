"""A volunteer's own pages: the thanks after a submit, the shelf, the private link and the ways out."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from annotate import withdrawal
from annotate.volunteer import identity
from annotate.volunteer.badges import BADGES, LOCKED_IMAGE, next_teaser
from annotate.volunteer.identity import Visit, home
from annotate.volunteer.pages import (
    busy_page,
    for_volunteer,
    frame,
    methods,
    needs_token,
    notice,
    page,
    see_other,
    unknown_link,
)
from annotate.volunteer.rewards import praise, standing
from annotate.volunteer.submitting import earned


@methods("GET")
@for_volunteer
def thanks(request: HttpRequest, visit: Visit, passage_id: int) -> HttpResponse:
    volunteer = visit.volunteer
    awards = earned(volunteer.pk)
    slug = next((slug for slug, source in awards.items() if source == passage_id), None)
    context = {
        **frame(visit),
        **praise(slug, volunteer.passages_done, volunteer.pk),
        **standing(visit, awards),
    }
    return busy_page("thanks", context)


@methods("GET")
@for_volunteer
def shelf(request: HttpRequest, visit: Visit) -> HttpResponse:
    volunteer = visit.volunteer
    awards = earned(volunteer.pk)
    context = {
        "badges": [BADGES[slug] for slug in awards],
        "total": len(BADGES),
        "done": volunteer.passages_done,
        "teaser": next_teaser(volunteer.passages_done, awards, volunteer.pk),
        "locked_image": LOCKED_IMAGE,
        "pseudonym": volunteer.pseudonym,
        "private_link": _private_link(request, visit),
    }
    return page("shelf", {**frame(visit), **standing(visit, awards), **context})


@needs_token
@methods("GET", "POST")
def resume(request: HttpRequest, study_id: int, credential: str) -> HttpResponse:
    """The private link. It takes a button to use it, so that a preview of it signs nobody in."""
    visit = identity.read_credential(study_id, credential)
    if not visit:
        return unknown_link()
    present = identity.recognise(request, study_id)
    if present and present.volunteer == visit.volunteer and present.admitted:
        visit = present
    if request.method == "POST":
        return identity.remember(see_other(f"{home(study_id)}shelf/"), visit)
    replaced = present and present.volunteer != visit.volunteer
    return page("resume", {"demo": visit.study.demo, "replaced": replaced}, request=request)


@needs_token
@methods("GET", "POST")
@for_volunteer
def leave(request: HttpRequest, visit: Visit) -> HttpResponse:
    """For a shared computer: the browser forgets the volunteer, and the study keeps their work."""
    if request.method != "POST":
        return page("leave", {**frame(visit), "private_link": _private_link(request, visit)}, request=request)
    if visit.came_by_current_link:
        response = see_other(visit.study.volunteer_path)
    else:
        response = notice(_("Ready for someone new"), _("To take part, open the link that you were given."))
    return identity.forget(response, visit.study.pk)


@needs_token
@methods("GET", "POST")
@for_volunteer
def withdraw(request: HttpRequest, visit: Visit) -> HttpResponse:
    context = frame(visit)
    if request.method != "POST":
        return page("withdraw", {**context, "done": visit.volunteer.passages_done}, request=request)
    withdrawal.withdraw(visit.volunteer)
    text = _(
        "Your marks, your badges and any recruitment id have been erased. Thank you for giving it a try."
    )
    return identity.forget(notice(_("You have withdrawn"), text, erased=context["owner"]), visit.study.pk)


def _private_link(request: HttpRequest, visit: Visit) -> str:
    path = f"{home(visit.study.pk)}resume/{visit.credential}/"
    return settings.TURNMARK_URL + path if settings.TURNMARK_URL else request.build_absolute_uri(path)
