from typing import Any

from django.core.management.base import CommandParser

from annotate.management.base import TurnmarkCommand
from annotate.models import Study
from annotate.transfer.importing import import_files
from segmentation.errors import Refusal
from segmentation.formats import Choices, read_codebook
from segmentation.formats.read.collector import ROLES, Role
from segmentation.records import UNITS


class Command(TurnmarkCommand):
    help = "Add files or folders to a study, all or nothing. A new study is closed to volunteers."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        parser.add_argument("paths", nargs="*", metavar="PATH")
        parser.add_argument("--unit", choices=UNITS, help="what volunteers and models are asked to mark")
        parser.add_argument(
            "--codebook", metavar="FILE", help="replace the codebook with a table of label and definition"
        )
        parser.add_argument(
            "--column",
            action="append",
            default=[],
            metavar="ROLE=HEADER",
            help=f"the header of a table's column; ROLE is one of {', '.join(ROLES)}",
        )
        parser.add_argument(
            "--label", action="append", metavar="HEADER", help="a label column; if given, only these are read"
        )
        parser.add_argument(
            "--encoding",
            metavar="NAME",
            help="the encoding of files that are not Unicode, such as windows-1252",
        )

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        # Otherwise argparse takes an option between STUDY and PATH to mean that there is no PATH.
        parser.parse_args = parser.parse_intermixed_args  # type: ignore[method-assign]
        return parser

    def handle(self, *args: Any, **options: Any) -> None:
        choices = Choices(
            dict(map(_column, options["column"])), options["label"], options["encoding"], options["unit"]
        )
        codebook = read_codebook(options["codebook"], choices.encoding) if options["codebook"] else None
        study = Study.objects.filter(slug=options["study"]).first()
        report = import_files(study or options["study"], options["paths"], choices, codebook=codebook)
        self.stdout.write("\n".join(report.lines()))
        if not study:
            self.note(f"Created {options['study']}. It is closed to volunteers until you publish it.")


def _column(option: str) -> tuple[Role, str]:
    name, equals, header = option.partition("=")
    for role in ROLES:
        if equals and role == name.strip().lower():
            return role, header.strip()
    raise Refusal(f"--column takes ROLE=HEADER, where ROLE is one of {', '.join(ROLES)}; not {option!r}.")
