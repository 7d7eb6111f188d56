"""Changes that later batches must see before they reach the database."""

from collections import ChainMap
from collections.abc import Callable
from typing import TypeVar

from django.db import transaction

from stats import sql
from stats.models import DailyStatistic
from stats.storage.store import Write

Key = TypeVar("Key")
Value = TypeVar("Value")


class _Changes(dict):
    is_committed = False


class Unsaved(ChainMap[Key, Value]):
    """Lies over what is stored. A batch's changes stay visible until they are committed."""

    def take(self, save: Callable[[dict[Key, Value]], None]) -> list[Write]:
        """What saves the changes since the last call, if there are any."""
        changes = _Changes(self.maps[0])

        def write() -> None:
            save(changes)
            transaction.on_commit(
                lambda: setattr(changes, "is_committed", True),
                sql.connection_of(DailyStatistic).alias,
            )

        # They are dropped here, between two batches, and not at the commit: a batch that had
        # read the database just before that would find them in neither place.
        earlier = [changes, *self.maps[1:]]
        self.maps = [{}, *(m for m in earlier if m and not getattr(m, "is_committed", False))]
        return [write] if changes else []
