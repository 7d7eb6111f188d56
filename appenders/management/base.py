"""What the management commands share."""

from argparse import ArgumentTypeError
from datetime import date
from typing import Any

from django.core.management import CommandError

from appenders.errors import Refusal
from sources.terminal.printing import PrintingCommand
from stats.sql import TooLarge


class PlainCommand(PrintingCommand):
    """Ends with one message, and no traceback, when the work is refused."""

    # The other checks load every URL, and with them the API's libraries.
    requires_system_checks = ["daytally"]

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except (Refusal, TooLarge) as refusal:
            raise CommandError(refusal) from refusal


def day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a real day written as YYYY-MM-DD") from None
