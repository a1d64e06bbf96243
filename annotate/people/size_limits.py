"""Middleware that limits the size of a request's body. The limit depends on who sends it."""

from http import HTTPStatus

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotate.models import User
from annotate.people.access import may_send_large_uploads
from annotate.people.accounts import user_for_token
from annotate.site.middleware import BODY_AWAITED, BODY_FAULT, MAX_FORM_BYTES, MAX_UPLOAD_BYTES, Handler
from annotate.site.problems import is_api, problem

BODY_FAULTS = {
    HTTPStatus.REQUEST_TIMEOUT: gettext_lazy(
        "What you sent took too long to arrive, so it was not saved. Check your connection and send it again."
    ),
    HTTPStatus.SERVICE_UNAVAILABLE: gettext_lazy(
        "The site has no room for what you sent just now, so it was not saved. Send it again soon."
    ),
}


def size_limits(get_response: Handler) -> Handler:
    """Refuse a large body before any of it is read. Only a researcher's upload may be larger than a form.

    The gateway, which receives requests ahead of Django, sets two keys in `META`. `BODY_FAULT` says that the
    body could not be received. `BODY_AWAITED` asks whether to receive it at all, and 100 Continue means yes.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        if status := request.META.get(BODY_FAULT):
            return problem(request, str(BODY_FAULTS[status]), status)
        declared = request.META.get("CONTENT_LENGTH") or ""
        size = int(declared) if declared.isdecimal() else 0
        if size > MAX_FORM_BYTES:
            has_files = request.content_type == "multipart/form-data"
            uploading = has_files and may_send_large_uploads(_sender(request))
            if has_files and not uploading and is_api(request):
                refusal = problem(request, "An upload needs a valid token: Authorization: Bearer TOKEN.", 401)
                refusal["WWW-Authenticate"] = "Bearer"
                return refusal
            limit = MAX_UPLOAD_BYTES if uploading else MAX_FORM_BYTES
            if size > limit:
                return problem(request, _("That is larger than the limit of %d MB.") % (limit // 2**20), 413)
        if request.META.get(BODY_AWAITED):
            return HttpResponse(status=HTTPStatus.CONTINUE)
        return get_response(request)

    return middleware


def _sender(request: HttpRequest) -> User | AnonymousUser | None:
    """The API checks its tokens only in the view, which is too late here, so the token is looked up now."""
    if request.user.is_authenticated or not is_api(request):
        return request.user
    return user_for_token(request.headers.get("Authorization", "").rpartition(" ")[2])
