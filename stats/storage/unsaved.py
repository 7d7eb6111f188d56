"""Changes that are settled in memory before they reach the database."""

from collections import ChainMap
from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")
Write = Callable[[], None]

# While one batch is settled, another may be waiting and a third being saved.
_BATCHES_UNDER_WAY = 3


class Unsaved(ChainMap[Key, Value]):
    """Lies over what is stored. A batch's changes stay visible until it is surely saved."""

    def take(self) -> dict[Key, Value]:
        """The changes since the last call."""
        changes = dict(self.maps[0])
        self.maps = [{}, *self.maps[:_BATCHES_UNDER_WAY]]
        return changes
