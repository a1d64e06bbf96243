"""Clients that stop halfway, as a phone does when it loses its signal."""

import socket
from collections.abc import Mapping
from urllib.parse import urlencode, urlsplit

import requests

from benchmarks.volunteer_client import VolunteerClient, every_fourth

TIMEOUT_SECONDS = 60


def connect(url: str) -> socket.socket:
    address = urlsplit(url)
    link = socket.socket()
    # With a small buffer, the kernel cannot accept much of a download on the client's behalf.
    link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    link.settimeout(TIMEOUT_SECONDS)
    link.connect((address.hostname, address.port))
    return link


def send_head(method: str, url: str, headers: Mapping[str, object]) -> socket.socket:
    """A connection on which a request's first line and headers have been sent."""
    address, link = urlsplit(url), connect(url)
    lines = [f"{method} {address.path} HTTP/1.1", f"Host: {address.netloc}"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    link.sendall("\r\n".join([*lines, "", ""]).encode("latin-1"))
    return link


def status_of(link: socket.socket) -> int:
    """Read the first bytes of the reply, and no more."""
    return int(link.recv(len("HTTP/1.1 200"), socket.MSG_WAITALL)[-3:])


class StalledSubmit:
    """A new volunteer's first submit, of which half the body has been sent."""

    def __init__(self, study_link: str) -> None:
        person = VolunteerClient(study_link)
        page = person.next_passage()
        if not page or not page.way:
            raise RuntimeError("The study has no passage left.")
        body = urlencode([*page.way.fields, *(("boundary", gap) for gap in every_fourth(page.gaps))]).encode()
        request = person.session.prepare_request(requests.Request("POST", page.way.url))
        headers = {
            "Cookie": request.headers["Cookie"],
            "Referer": page.url,
            "Content-Type": "application/x-www-form-urlencoded",
            "Content-Length": len(body),
        }
        person.session.close()
        self.link = send_head("POST", page.way.url, headers)
        self.link.sendall(body[: len(body) // 2])
        self.rest = body[len(body) // 2 :]

    def finish(self) -> bool:
        """Send the rest of the body.

        Returns whether the site accepted the response, which it shows by redirecting.
        """
        with self.link:
            self.link.sendall(self.rest)
            return status_of(self.link) in (302, 303)


def paused_download(url: str, token: str) -> socket.socket:
    """A connection whose download has begun and is not being read."""
    link = send_head("GET", url, {"Authorization": f"Bearer {token}", "Connection": "close"})
    if (status := status_of(link)) != 200:
        raise RuntimeError(f"The download was answered with {status}.")
    return link
