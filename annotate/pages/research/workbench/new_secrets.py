"""Showing a new token or invitation after a redirect, without storing it anywhere.

The secret is computed from a random ticket in the page's address and from the browser's CSRF cookie.
Reloading therefore shows it again for a few minutes, but the address is of no use in another browser.
"""

import secrets
from datetime import timedelta

from django.conf import settings
from django.core import signing
from django.http import HttpRequest
from django.utils.crypto import salted_hmac
from django.utils.http import urlencode, urlsafe_base64_encode

SHOWN_FOR = timedelta(minutes=10)
SALT = "new secret"


def make_secret(request: HttpRequest) -> tuple[str, str]:
    """A new secret, and the address to redirect to, at which `secret_to_show` gives it again."""
    ticket = signing.dumps(secrets.token_urlsafe(24), salt=SALT)
    return _secret(request, ticket), f"{request.path}?{urlencode({'made': ticket})}"


def secret_to_show(request: HttpRequest) -> str:
    """The secret that the page's address stands for, or empty text if there is none.

    Show it only if it matches a stored digest. Another browser computes a wrong one, and it may be revoked.
    """
    ticket = request.GET.get("made", "")
    try:
        signing.loads(ticket, salt=SALT, max_age=SHOWN_FOR)
    except signing.BadSignature:
        return ""
    return _secret(request, ticket)


def _secret(request: HttpRequest, ticket: str) -> str:
    browser = request.COOKIES.get(settings.CSRF_COOKIE_NAME, "")
    return urlsafe_base64_encode(salted_hmac(SALT, f"{ticket} {browser}", algorithm="sha256").digest())
