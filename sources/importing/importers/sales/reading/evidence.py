"""What a whole sales file shows of how its money columns are written."""

import re
from collections import Counter
from collections.abc import Iterable

import polars as pl

from sources.importing.importers.sales.columns import STATED
from sources.importing.importers.sales.reading.lines import GROUP

SAMPLE = 500  # orders for each column
# Among this many orders that repeat a figure, one that does not may be a slip.
STRAY_RATIO = 10
# Lines of their own would hardly agree in this many orders that differ from each other.
TELLING_REPEATS = 5
OF_THE_ORDER = re.compile(r"(?i)order|invoice|grand|cart")
OF_THE_LINE = re.compile(r"(?i)line|item")


class Evidence:
    def __init__(
        self, partitions: Iterable[pl.DataFrame], levelled: list[str], rated: list[str]
    ) -> None:
        self.counts: Counter[tuple[str, str]] = Counter()
        self.repeated: dict[str, set[object]] = {column: set() for column in levelled}
        self._samples: list[pl.DataFrame] = []
        for lines in partitions if levelled or rated else ():
            for column in rated:
                self._watch_discount(lines, column)
            orders = [self._watch_level(lines, column) for column in levelled]
            orders += [self._some(lines.filter(pl.col(c) != 0), c) for c in {*levelled, *rated}]
            self._samples.append(
                lines.filter(pl.col("order_id").is_in(pl.concat(orders).implode()))
            )

    @property
    def sample(self) -> pl.DataFrame | None:
        """The lines of the orders that could tell more."""
        return pl.concat(self._samples) if self._samples else None

    def _some(self, orders: pl.DataFrame, what: str) -> pl.Series:
        ids = orders["order_id"].unique(maintain_order=True).head(SAMPLE - self.counts[what, ""])
        self.counts[what, ""] += len(ids)
        return ids

    def _watch_level(self, lines: pl.DataFrame, column: str) -> pl.Series:
        cells = pl.col(column)
        if f"{column} is percent" in lines.columns:
            cells = pl.when(~pl.col(f"{column} is percent")).then(cells)
        cells, worth = cells.fill_null(0), pl.coalesce("gross", "line_total").abs()
        price = pl.coalesce(worth, "quantity")
        orders = lines.group_by(GROUP, maintain_order=True).agg(
            figure=cells.first(),
            is_even=cells.min() == cells.max(),
            is_on_later_lines=(cells != 0).sum() > (cells.first() != 0),
            is_no_lines=(price.min() != price.max()) | (2 * cells.first() > 3 * worth.max()),
        )
        shared = orders.filter("is_on_later_lines")
        repeated = shared.filter("is_even")
        self.counts[column, "own"] += shared.height - repeated.height
        first_only = orders.filter(is_even=False, is_on_later_lines=False)
        self.counts[column, "first only"] += first_only.height
        self.counts[column, "repeated"] += repeated.height
        self.counts[column, "unlike its lines"] += int(repeated["is_no_lines"].sum())
        self.repeated[column].update(repeated["figure"].unique().head(TELLING_REPEATS))
        return self._some(repeated, f"{column} repeated")

    def _watch_discount(self, lines: pl.DataFrame, column: str) -> None:
        size, is_signed = pl.col(column).abs(), pl.col(f"{column} is percent")
        is_rate = (size > 0) & (is_signed | (column == "discount_percent"))
        nth = pl.int_range(pl.len()).over(GROUP)
        found = lines.select(
            (~is_signed & (size > 1)).sum().alias("above 1"),
            (~is_signed & (size > 0) & (size < 1)).sum().alias("below 1"),
            (is_rate & (nth == 0) & (pl.len().over(GROUP) > 1)).sum().alias("first rate"),
            ((size > 0) & (nth > 0)).sum().alias("later"),
        )
        self.counts.update({(column, name): found[name].item() for name in found.columns})

    def is_by_line(self, column: str, header: str) -> bool | None:
        own, first_only, repeated = (
            self.counts[column, name] for name in ("own", "first only", "repeated")
        )
        if not repeated:  # both readings give the same sums
            return bool(own) or not (first_only or OF_THE_ORDER.search(header))
        telling = self.counts[column, "unlike its lines"] * (column in (*STATED, "tax"))
        if uneven := own + first_only:
            is_usual = uneven * STRAY_RATIO >= repeated and uneven > telling * STRAY_RATIO
            return True if is_usual else None
        if bool(OF_THE_LINE.search(header)) != bool(OF_THE_ORDER.search(header)):
            return bool(OF_THE_LINE.search(header))
        return False if telling or len(self.repeated[column]) >= TELLING_REPEATS else None

    def is_never_above_1(self, column: str) -> bool:
        return bool(self.counts[column, "below 1"] and not self.counts[column, "above 1"])

    def has_rate_on_first_lines_only(self, column: str) -> bool:
        return bool(self.counts[column, "first rate"] and not self.counts[column, "later"])
