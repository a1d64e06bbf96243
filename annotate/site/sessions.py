"""The middleware that tells which researcher is signed in."""

from typing import cast

from django.conf import settings
from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.auth.models import AnonymousUser
from django.contrib.messages.middleware import MessageMiddleware
from django.contrib.sessions.middleware import SessionMiddleware
from django.http import HttpRequest, HttpResponse

from annotate.site.middleware import Handler


def researchers_sessions(get_response: Handler) -> Handler:
    """Django's sessions, users and messages, except on volunteers' pages, which use none of them."""
    with_session = SessionMiddleware(AuthenticationMiddleware(MessageMiddleware(get_response)))

    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith(settings.VOLUNTEERS_URL):
            return cast(HttpResponse, with_session(request))
        request.user = AnonymousUser()
        return get_response(request)

    return middleware
