"""Imports and undos write in turn, so that two at once cannot both find a row to be new."""

from collections.abc import Iterator
from contextlib import contextmanager

from sources.models import ImportTurn, UserAction
from stats import sql


@contextmanager
def import_lock() -> Iterator[None]:
    """A transaction that no other import's overlaps."""
    ImportTurn.objects.get_or_create(pk=1)
    with sql.atomic(UserAction):
        ImportTurn.objects.filter(pk=1).update(id=1)
        yield
