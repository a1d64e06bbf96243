import os
import signal
import socket
import threading
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from annotate.management.base import TurnmarkCommand
from segmentation.errors import Refusal

SECONDS_A_SWEEP = 0.5
SWEEPS_A_CHORE = 4
SWEEPS_A_TIDY = 1200
SILENT_AFTER = 60


class Command(TurnmarkCommand):
    help = "Run a Celery worker: on Redis if REDIS_URL is set, otherwise on a broker of its own."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--concurrency", type=int, default=1, help="model jobs at once (default: 1)")
        parser.add_argument("--parent", type=int, metavar="PID", help="exit when this parent process is gone")
        parser.add_argument("--check", action="store_true", help="exit 0 if a worker is alive on this host")

    def handle(self, *args: Any, **options: Any) -> None:
        pulse = settings.TURNMARK_HOME / "workers" / socket.gethostname()
        if options["check"]:
            if not pulse.exists() or time.time() - pulse.stat().st_mtime > SILENT_AFTER:
                raise Refusal("No worker is running on this host.")
            return
        if not 1 <= options["concurrency"] <= 64:
            raise Refusal("--concurrency must be from 1 to 64.")
        # Idle BLAS threads spin, and would take the web server's cores.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        pulse.parent.mkdir(exist_ok=True)
        work(options["concurrency"], options["parent"], pulse)
        # A job may be inside native code, which a normal exit would wait for or crash in.
        os._exit(0)


def work(concurrency: int, parent: int | None, pulse: Path) -> None:
    from annotate.jobs.worker import Worker, surviving_the_database
    from annotate.results.store import keep_settling
    from annotate.transfer.caretaking import Caretaker

    stop, caretaker = threading.Event(), Caretaker()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *frame: stop.set())
    with Worker(settings.REDIS_URL, concurrency=concurrency) as worker:
        for sweeps in count(1):
            if stop.is_set() or parent not in (None, os.getppid()):
                return
            with surviving_the_database():
                if sweeps % SWEEPS_A_CHORE == 1:
                    with suppress(OSError):
                        pulse.touch()
                    keep_settling()
                    caretaker.clear_files()
                if sweeps % SWEEPS_A_TIDY == 1:
                    caretaker.finish_deletions()
                worker.sweep()
            if sweeps % SWEEPS_A_TIDY == 0:
                from annotate.transfer.importing.uploads import discard_stale

                discard_stale()
            time.sleep(SECONDS_A_SWEEP)
