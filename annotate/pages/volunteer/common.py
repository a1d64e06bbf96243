"""What volunteers' pages share: their frame, their guards and the notices that stand in for them."""

import logging
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any

from django.db import Error as DatabaseFailure
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, HttpResponseRedirect
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from annotate.crowd.identity import Erased, Visit, home, recognise, secret_in_cookie, studies
from annotate.crowd.recovery import no_record
from annotate.models import Study
from annotate.models.studies import StudyDeleted
from annotate.pages.volunteer.stencils import stencil

View = Callable[..., HttpResponse]
logger = logging.getLogger(__name__)


def frame(visit: Visit) -> dict[str, Any]:
    """What templates/volunteer/base.html needs for a known volunteer."""
    study = visit.study
    return {"demo": study.demo, "home": home(study.pk), "owner": f"{study.pk}:{visit.volunteer.pseudonym}"}


def page(
    name: str, context: dict[str, Any], *, status: int = 200, request: HttpRequest | None = None
) -> HttpResponse:
    """Only a page whose form needs a CSRF token passes its `request`."""
    return HttpResponse(render_to_string(f"volunteer/{name}.html", context, request), status=status)


def busy_page(name: str, context: dict[str, Any], **fixed: Hashable) -> HttpResponse:
    """A `page` that every passage needs. Its template decides on `demo` and `fixed`, and prints the rest."""
    holes = dict(context)
    return HttpResponse(stencil(name, holes, demo=holes.pop("demo"), **fixed))


def notice(heading: str, text: str, *, status: int = 200, **context: Any) -> HttpResponse:
    return page("notice", {"heading": heading, "text": text, **context}, status=status)


def see_other(path: str) -> HttpResponse:
    return HttpResponseRedirect(path, status=303)


def methods(*allowed: str) -> Callable[[View], View]:
    """Allow these methods, and turn a deletion or a failure of the database into a page that says so."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **route: Any) -> HttpResponse:
            if ("GET" if request.method == "HEAD" else request.method) not in allowed:
                return HttpResponseNotAllowed(allowed)
            try:
                return view(request, **route)
            except StudyDeleted:
                return _study_gone()
            except Erased as erased:
                return _no_longer_known(erased.study_id)
            except DatabaseFailure as failure:
                log_failure(failure)
                text = _("The site cannot reach its storage just now. Everything that you submitted is safe.")
                return notice(_("Back in a moment"), text, status=503, again=True)

        return guarded

    return decorate


def needs_token(view: View) -> View:
    """Django's CSRF check, less its demand under HTTPS for an Origin or Referer, which scripts do not send.

    Browsers name their origin in every POST, so they are checked as strictly as ever.
    """
    protected = csrf_protect(view)

    @wraps(view)
    def checked(request: HttpRequest, **route: Any) -> HttpResponse:
        if "HTTP_REFERER" not in request.META:
            request.META.setdefault("HTTP_ORIGIN", f"{request.scheme}://{request.get_host()}")
        return protected(request, **route)

    return csrf_exempt(checked)


def for_volunteer(view: View) -> View:
    """Call `view(request, visit)` for someone who has this study's cookie. Others learn nothing of it."""

    @wraps(view)
    def recognised(request: HttpRequest, study_id: int, **route: Any) -> HttpResponse:
        if visit := recognise(request, study_id):
            return view(request, visit, **route)
        return _no_longer_known(study_id) if secret_in_cookie(request, study_id) else stranger()

    return recognised


def stranger() -> HttpResponse:
    text = _("Open the link that you were given to take part. This site needs cookies to be allowed.")
    return notice(_("We don't know you yet"), text, status=403)


def _no_longer_known(study_id: int) -> HttpResponse:
    if not studies().filter(pk=study_id).exists():
        return _study_gone()
    return notice(_("We no longer know you"), no_record(), status=403)


def _study_gone() -> HttpResponse:
    text = _("It is no longer on this site, and neither are its marks. Thank you for your help.")
    return notice(_("This study has been removed"), text, status=410)


def log_failure(failure: Exception) -> None:
    # The first line only: the rest may quote the row.
    logger.error("The database failed a volunteer: %s", str(failure).partition("\n")[0])


def unknown_link() -> HttpResponse:
    text = _("It may be mistyped, replaced or not open yet. Ask whoever sent it for a new one.")
    return notice(_("This link does not work"), text, status=404)


def void_link() -> tuple[str, str]:
    """The heading and text for a volunteer whose link was replaced, or whose invitation was cancelled."""
    return _("Your link no longer works"), _(
        "The researchers have replaced or cancelled it. To go on, ask them for a new one. "
        "What you submitted is still stored, and you can withdraw it under “Your badges”."
    )


def suspended(study: Study) -> tuple[str, str]:
    """The heading and text for a study that is giving out no passages."""
    if study.state == Study.State.PAUSED:
        return _("The study is taking a break"), _("The researchers have paused it. Please come back later.")
    return _("The study has closed"), _("It needs no more help. Thank you for coming by.")


def slow_down(seconds: int, **context: Any) -> HttpResponse:
    minutes = -(-seconds // 60)
    text = ngettext(
        "A lot has been asked of this study from here. Nothing is lost: try again in %(minutes)d minute.",
        "A lot has been asked of this study from here. Nothing is lost: try again in %(minutes)d minutes.",
        minutes,
    )
    response = notice(
        _("Time for a breather"), text % {"minutes": minutes}, status=429, again=True, **context
    )
    response["Retry-After"] = seconds
    return response
