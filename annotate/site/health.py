"""The health checks of the web server and of the workers."""

import socket
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_safe

from annotate.models import Site

WORKER_SILENT_SECONDS = 60


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    """200 if a volunteer's response could be stored now. It writes, since a full disk still allows reads."""
    try:
        Site.objects.update_or_create(pk=1, defaults={"checked_at": timezone.now()})
    except DatabaseError:
        return HttpResponse("The database cannot be written.\n", status=503, content_type="text/plain")
    return HttpResponse("ok\n", content_type="text/plain")


def mark_worker_alive() -> None:
    with suppress(OSError):
        _pulse_file().parent.mkdir(exist_ok=True)
        _pulse_file().touch()


def worker_is_alive() -> bool:
    """Whether a worker with this host and data folder has marked itself alive in the last minute."""
    return _pulse_file().exists() and time.time() - _pulse_file().stat().st_mtime <= WORKER_SILENT_SECONDS


def _pulse_file() -> Path:
    return settings.TURNMARK_HOME / "workers" / socket.gethostname()


urlpatterns = [path("healthz", healthz, name="healthz")]
