from typing import Any

from django.core.management.base import CommandParser

from annotate.management.base import find_study
from annotate.management.run_command import RunCommand
from annotate.runs.methods import LABEL
from annotate.runs.plans import Order


class Command(RunCommand):
    help = "Have an LLM label each utterance from the codebook. Repeated, it does only what is missing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--name", required=True, help="the label set's name; compare uses one named ai by default"
        )
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        order = Order(LABEL, options["name"], self.settings(options), options["replace"])
        self.run_orders(find_study(options["study"]), [order], detach=options["detach"])
