"""The WSGI application: Django, with a PostgreSQL connection pool and trust in the proxy's headers."""

import multiprocessing
import os
import threading
from collections.abc import Iterable
from functools import cache
from multiprocessing.process import BaseProcess
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import OperationalError, close_old_connections, connections
from granian.utils.proxies import wrap_wsgi_with_proxy_headers

from annotate.site.gateway import THREADS

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "turnmark.settings")
django_application = get_wsgi_application()

if connections["default"].vendor == "postgresql":
    # Only the web process has a pool. Commands and workers keep a plain connection for each thread.
    connections.settings["default"]["OPTIONS"]["pool"] = {
        "min_size": 2,
        "max_size": sum(THREADS.values()),
        "timeout": 5,
    }


def leave_with(parent: BaseProcess) -> None:
    """If `serve` is killed outright, this process must not stay behind and hold the port."""
    parent.join()
    os._exit(0)


if server := multiprocessing.parent_process():
    threading.Thread(target=leave_with, args=[server], daemon=True).start()


@cache
def load_key() -> None:
    """Load the signing key. It waits for the first request, so that a process can start with no database."""
    from annotate.site.signing_key import use_stored_key

    try:
        use_stored_key()
    finally:
        close_old_connections()


def _respond(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    try:
        load_key()
    except OperationalError:
        start_response("503 Service Unavailable", [("Content-Type", "text/plain")])
        return [b"The site cannot reach its database. Try again soon.\n"]
    # If the site's address is https, a proxy handles TLS. Assume so even if it omits X-Forwarded-Proto,
    # or Django would redirect to https for ever.
    if settings.SECURE_SSL_REDIRECT and environ.get("HTTP_X_FORWARDED_PROTO") != "http":
        environ["wsgi.url_scheme"] = "https"
    return django_application(environ, start_response)


_forwarded = wrap_wsgi_with_proxy_headers(_respond, settings.TURNMARK_PROXIES)


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Checking that a sender is a trusted proxy takes time, so it is done only if they claim to be one."""
    handle = _forwarded if "HTTP_X_FORWARDED_FOR" in environ else _respond
    return handle(environ, start_response)
