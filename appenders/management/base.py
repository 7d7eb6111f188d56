"""What the management commands share."""

import sys
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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


@contextmanager
def progress(title: str) -> Iterator[Callable[..., None]]:
    """A bar on a terminal. Call what it yields with the share done, if that is known."""
    if not sys.stderr.isatty():
        yield lambda share=None: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda share=None: bar.update(
            task, total=None if share is None else 1, completed=share
        )
