"""Numbers the combinations of a question's dimensions, and holds sums by those numbers."""

from collections import defaultdict
from collections.abc import Sequence
from math import prod

import numpy as np
import polars as pl

from stats.queries.facts.axes import Axis, ColumnOf, Value
from stats.queries.questions import BadQuestion
from stats.queries.vocabulary import MOST_COMBINATIONS

#: Up to this many possible combinations, each has its number whether it occurs or not.
MOST_NUMBERED_IN_ADVANCE = 2_000_000


class Groups:
    def __init__(self, axes: Sequence[Axis]) -> None:
        self._axes, self._shape = axes, [max(1, len(axis)) for axis in axes]
        self.size = prod(self._shape)
        #: Otherwise: the combinations that occur, in the order of their numbers.
        self._found: pl.Series | None = None
        if self.size >= 2**63:
            raise _too_many()
        if len(axes) > 1 and self.size > MOST_NUMBERED_IN_ADVANCE:
            self._found, self.size = pl.Series(dtype=pl.Int64), MOST_COMBINATIONS
        self.sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(self.size, np.int64))

    def of(self, column_of: ColumnOf, count: int) -> np.ndarray:
        """The group of each of `count` rows."""
        if len(self._axes) < 2:
            return self._axes[0].codes(column_of) if self._axes else np.zeros(count, np.uint8)
        combined = np.zeros(count, np.int64)
        for axis, size in zip(self._axes, self._shape, strict=True):
            combined *= size
            combined += axis.codes(column_of)
        return (combined if self._found is None else self._numbered(combined)).astype(np.uint32)

    def add(self, name: str, groups: np.ndarray, values: np.ndarray | None = None) -> None:
        """1 for each row, unless it has a value."""
        if self.size == 1:
            self.sums[name] += len(groups) if values is None else int(values.sum(dtype=np.int64))
        else:
            np.add.at(self.sums[name], groups, 1 if values is None else values.astype(np.int64))

    def values_of(self, groups: np.ndarray) -> list[list[Value]]:
        """A list for each dimension."""
        combined = groups if self._found is None else self._found.gather(groups).to_numpy()
        codes = np.unravel_index(combined, self._shape) if self._axes else ()
        return [axis.values_of(some) for axis, some in zip(self._axes, codes, strict=True)]

    def _numbered(self, combined: np.ndarray) -> np.ndarray:
        assert self._found is not None
        asked = pl.Series(combined)
        distinct = asked.unique()
        known = self._found.is_in(distinct.implode()).arg_true()
        old = self._found.gather(known)
        new = distinct.filter(~distinct.is_in(old.implode()))
        numbers = np.append(known.to_numpy(), len(self._found) + np.arange(len(new)))
        if len(self._found.append(new)) > MOST_COMBINATIONS:
            raise _too_many()
        return asked.replace_strict(pl.concat([old, new]), numbers).to_numpy()


def _too_many() -> BadQuestion:
    return BadQuestion(
        f"Those dimensions have more than {MOST_COMBINATIONS:,} combinations. "
        "Choose fewer days or dimensions, or add a filter."
    )
