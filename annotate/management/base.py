"""What every command shares: a ready database, and one plain message on failure."""

import signal
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import DatabaseError
from django.utils.module_loading import import_string

from annotate.models import Study
from annotate.models.studies import StudyDeleted
from annotate.site.about import holding_site, version
from annotate.site.upgrades import prepare_database
from segmentation.errors import Refusal


class TurnmarkCommand(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    needs_the_site_alone = False
    # Under `call_command` it stays false, since the calling process has opened the site already.
    opens_the_site = False

    def get_version(self) -> str:
        return version()

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        return super().create_parser(prog_name, subcommand, allow_abbrev=False, **kwargs)

    def run_from_argv(self, argv: list[str]) -> None:
        self.opens_the_site = True
        try:
            super().run_from_argv(argv)
        except Refusal as error:
            raise SystemExit(f"{error} {error.terminal}".strip()) from None
        except StudyDeleted as error:
            raise SystemExit(str(error)) from None
        except DatabaseError as error:
            raise SystemExit(f"The database failed: {error}") from None

    def execute(self, *args: Any, **options: Any) -> Any:
        if not self.opens_the_site:
            return super().execute(*args, **options)
        with holding_site(alone=self.needs_the_site_alone):
            prepare_database()
            return super().execute(*args, **options)

    def note(self, message: str) -> None:
        """Progress and remarks go to standard error, so that standard output holds only the result."""
        self.stderr.write(message, style_func=str)


def load_celery_app() -> Any:
    """The project's Celery app, found by name as `celery -A` finds it. Loading it registers the tasks."""
    return import_string("turnmark.celery.app")


def exit_on_signals() -> None:
    """Make SIGTERM and a hang-up unwind the command, as Ctrl-C does, so that it cleans up before exiting."""

    def stop(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)
        raise SystemExit(128 + number)

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, stop)


def find_study(slug: str) -> Study:
    studies = Study.objects.existing()
    if slug.isascii() and (study := studies.filter(slug=slug).first()):
        return study
    known = ", ".join(studies.order_by("slug").values_list("slug", flat=True)) or "none yet"
    raise Refusal(f"There is no study named {slug!r}. Studies: {known}.")
