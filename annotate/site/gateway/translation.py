"""From Granian's description of a request to a WSGI call, and from that call to a finished reply."""

import io
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any
from wsgiref.types import WSGIApplication, WSGIEnvironment
from wsgiref.util import FileWrapper

from granian.rsgi import Scope

BLOCK_BYTES = 256 * 1024


@dataclass
class Reply:
    """A complete response, which can be sent without Django or the database. The sender closes `body`."""

    status: int
    headers: list[tuple[str, str]]
    body: IO[bytes]
    size: int


def environ_of(scope: Scope) -> WSGIEnvironment:
    """The request's WSGI environment, apart from its body (`wsgi.input`)."""
    server, _, port = scope.server.rpartition(":")
    environ: WSGIEnvironment = {
        "REQUEST_METHOD": scope.method,
        "SCRIPT_NAME": "",
        # WSGI carries bytes as Latin-1 text.
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "SERVER_NAME": server,
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": scope.scheme,
        "wsgi.errors": sys.stderr,
        "wsgi.file_wrapper": FileWrapper,
        "wsgi.multithread": True,
        "wsgi.multiprocess": False,
        "wsgi.run_once": False,
    }
    for name, value in scope.headers.items():
        # WSGI turns - into _, so a client's `X_Forwarded_For` could pose as the proxy's `X-Forwarded-For`.
        if "_" in name:
            continue
        key = name.upper().replace("-", "_")
        if key in ("CONTENT_LENGTH", "CONTENT_TYPE"):
            environ[key] = value
        elif (key := f"HTTP_{key}") in environ:
            environ[key] += ("; " if key == "HTTP_COOKIE" else ", ") + value
        else:
            environ[key] = value
    return environ


def call_application(application: WSGIApplication, environ: WSGIEnvironment) -> Reply:
    """Call the application and close its result in one thread, which frees that thread's DB connection."""
    status, headers = 500, []

    def start_response(line: str, given: list[tuple[str, str]], error: Any = None) -> Callable[[bytes], Any]:
        nonlocal status, headers
        status, headers = int(line[:3]), [(name, value.strip()) for name, value in given]
        return io.BytesIO().write

    result = application(environ, start_response)
    try:
        return Reply(status, headers, *_body_of(result))
    finally:
        if hasattr(result, "close"):
            result.close()


def _body_of(result: Iterable[bytes]) -> tuple[IO[bytes], int]:
    """The body and its size. A large file stays on disk, reopened because Django closes its own handle."""
    if isinstance(result, FileWrapper):
        file: Any = result.filelike
        with suppress(io.UnsupportedOperation, AttributeError):
            descriptor, start = file.fileno(), file.tell()
            if (size := os.fstat(descriptor).st_size - start) > BLOCK_BYTES:
                rest = os.fdopen(os.dup(descriptor), "rb")
                rest.seek(start)
                return rest, size
    content = b"".join(result)
    return io.BytesIO(content), len(content)
