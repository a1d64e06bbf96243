"""A throwaway redis-server on a free loopback port, which a test may stop, freeze and bring back."""

import shutil
import signal
import socket
import subprocess
from contextlib import suppress

import pytest

from benchmarks.servers import free_port
from tests.support.needs import missing
from tests.support.site import wait_until


class Redis:
    def __init__(self, folder, *options):
        self.program = shutil.which("redis-server") or missing("redis-server is not on PATH")
        self.folder = folder
        self.options = options
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        """It keeps nothing on disk, so it comes back empty."""
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", "", "--dir", self.folder]
        self.process = subprocess.Popen([self.program, *options, *self.options], stdout=subprocess.DEVNULL)

        def listens():
            assert self.process.poll() is None
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return True

        wait_until(listens)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)


@pytest.fixture
def redis(tmp_path):
    server = Redis(tmp_path)
    yield server
    server.stop()
