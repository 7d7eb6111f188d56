"""Takes back the statistics of rows that an undo is about to delete."""

from contextlib import ExitStack
from typing import Any

from django.db.models import QuerySet

from appenders import recount
from appenders.errors import Refusal
from sources.signals import CannotWithdraw


def take_back(querysets: list[QuerySet], stack: ExitStack, **_signal: Any) -> None:
    try:
        stack.enter_context(recount.withdrawn(querysets))
    except Refusal as refusal:
        raise CannotWithdraw(str(refusal)) from refusal
