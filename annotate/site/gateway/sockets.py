"""A time limit on clients that stop reading, which only the operating system can enforce."""

import os
import socket
from contextlib import suppress
from pathlib import Path


def drop_clients_that_stop_reading(port: int, seconds: float) -> None:
    """Have Linux close any connection to `port` whose client has taken nothing of its reply for `seconds`.

    Giving up on a reply frees its file, but Granian goes on waiting to write what it has buffered, and has
    no setting for this. So we set the option on its listening socket, from which connections inherit it.
    """
    if not hasattr(socket, "TCP_USER_TIMEOUT"):
        return
    for descriptor in Path("/proc/self/fd").glob("*"):
        with suppress(OSError):
            if not descriptor.is_socket():
                continue
            with socket.socket(fileno=os.dup(int(descriptor.name))) as each:
                if each.family in (socket.AF_INET, socket.AF_INET6) and each.getsockname()[1] == port:
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, round(seconds * 1000))
