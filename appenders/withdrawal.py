"""Takes back the statistics of rows that an undo is about to delete."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from django.db.models import Model
from pyroaring import BitMap64

from appenders import recount
from appenders.errors import Refusal
from appenders.recount.undo import Span
from sources.signals import CannotWithdraw


def take_back(
    ids: Mapping[type[Model], BitMap64], span: Span, stack: ExitStack, **_signal: Any
) -> list[str]:
    try:
        return stack.enter_context(recount.withdrawn(ids, span))
    except Refusal as refusal:
        raise CannotWithdraw(str(refusal)) from refusal
