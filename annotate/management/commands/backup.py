from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotate.management.base import TurnmarkCommand, exit_on_signals
from annotate.transfer.backups import back_up


class Command(TurnmarkCommand):
    help = "Save the whole site to a file. It is safe while volunteers are at work."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, **options: Any) -> None:
        exit_on_signals()
        back_up(options["file"])
        self.note(f"Saved {options['file']}. It holds every transcript and the signing key: keep it private.")
