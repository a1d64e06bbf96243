"""Logs say what broke and where, and hold no transcript, token or study key."""

import logging
import traceback
from types import TracebackType

from django.db import OperationalError

# Messages of other exceptions can quote a value: a row that broke a constraint, a key that was not found.
SAFE_TO_QUOTE = (OperationalError, OSError, ImportError, NameError, AttributeError)


class DiscreetFormatter(logging.Formatter):
    """Leaves request addresses and most exception messages out of the log."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        if record.name == "django.security.DisallowedHost":
            record.msg, record.args = "Refused a request for another host. Is TURNMARK_URL right?", ()
            record.exc_info = None
        elif request := getattr(record, "request", None):
            # The address may hold a study's secret key, so the URL pattern is logged in its place.
            route = getattr(getattr(request, "resolver_match", None), "route", "?")
            record.msg, record.args = "%s on /%s", (getattr(record, "status_code", "Error"), route)
        elif record.exc_info and record.name == "celery.app.trace":
            # Celery repeats the exception's message in its own.
            record.msg, record.args = "A task failed", ()
        return super().format(record)

    def formatException(
        self, ei: tuple[type[BaseException], BaseException, TracebackType | None] | tuple[None, None, None]
    ) -> str:
        _, error, frames = ei
        message = str(error).partition("\n")[0] if isinstance(error, SAFE_TO_QUOTE) else "(message withheld)"
        stack = "".join(traceback.format_tb(frames))
        return f"Traceback (most recent call last):\n{stack}{type(error).__name__}: {message}"
