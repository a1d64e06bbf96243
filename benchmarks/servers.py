"""Starting a web server on a loopback port, and measuring its CPU time, its child processes' included."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import requests

START_SECONDS = 300


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process
    seconds_to_start: float

    def cpu_seconds(self) -> float:
        family = [self.process, *self.process.children(recursive=True)]
        return sum(sum(member.cpu_times()[:2]) for member in family)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def serving(command: Sequence[str], folder: Path, first_page: str, **environment: str) -> Iterator[Server]:
    """Run `command` with a free port as its last argument, and yield once it serves `first_page`."""
    port = free_port()
    url, log = f"http://127.0.0.1:{port}", folder / "server.log"
    started = time.monotonic()
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, str(port)],
            cwd=folder,
            env={**os.environ, **environment},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        while not _answers(url + first_page):
            if process.poll() is not None or time.monotonic() - started > START_SECONDS:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.02)
        yield Server(url, psutil.Process(process.pid), time.monotonic() - started)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _answers(url: str) -> bool:
    try:
        return requests.get(url, timeout=START_SECONDS).ok
    except requests.ConnectionError:
        return False
