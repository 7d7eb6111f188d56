"""Telling another export of an order from a part of it, and from another order of its number."""

from collections import Counter
from datetime import timedelta

import polars as pl

from sources.importing.importers.sales.merging.standing import ranked, standing
from sources.importing.importers.sales.statements import ADDITION, WHOLE, lines_of
from sources.importing.options import Options
from sources.importing.problems import Problem

DAY, MINUTE = timedelta(days=1), timedelta(minutes=1)
# The shop itself may record an order only when it is paid.
LONGEST_WAIT = timedelta(days=31)
PREFIX = (
    "If they are other orders, give their numbers a prefix: the shop's name, or {year} or "
    "{year}{month}{day} where numbers start again."
)
PREFIX_CURE = "For example: --order-prefix '{year}-'."
ADD = {"add": "the lines belong to one order"}
REPLACE = {"replace": "this file has those orders whole and right"}
CLASHES = {
    "far": ("has lines on different days", ADD),
    "date": ("is in history already, with another date", REPLACE),
    "currency": ("is in history already, in another currency", REPLACE),
    "lines": ("is in history already, and one of the two lacks lines of the other", ADD | REPLACE),
}


class Clashes:
    """Collects what would put a wrong order in another's place."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._unprefixed: Counter[bool] = Counter()

    def note(self, kind: str, order_ids: pl.Series) -> None:
        if len(order_ids) and self._options.same_number not in CLASHES[kind][1]:
            self._counts[kind] += order_ids.n_unique()
            self._examples.setdefault(kind, str(order_ids.min()))

    def problems(self) -> list[Problem]:
        problems = []
        for kind, count in self._counts.items():
            what, answers = CLASHES[kind]
            more = f" The same goes for {count - 1:,} more." * (count > 1)
            cause = f"Order {self._examples[kind]!r} {what}.{more}"
            problems.append(Problem(cause, "same_number", answers=answers))
        if problems:
            problems.append(Problem(PREFIX, "order_prefix", PREFIX_CURE))
        if self._unprefixed[True] > self._unprefixed[False]:
            cause = (
                f"{self._unprefixed[True]:,} of these orders are in history already without the "
                "prefix, and would count twice. Undo their import first, or leave their days out."
            )
            problems.append(Problem(cause, "order_prefix"))
        return problems

    def note_unprefixed(self, new: pl.DataFrame, stored: pl.DataFrame) -> None:
        """Of the orders whose bare `number` history has at that time, notes if the sums agree."""
        first = stored.unique("order_id", keep="first").select("time", "amount", number="order_id")
        both = new.join(first, on=["number", "time"], suffix="_stored")
        self._unprefixed.update(both["amount"].eq_missing(both["amount_stored"].abs()))

    def settled(self, new: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
        """The new statements, each with its place beside the earlier ones."""
        if earlier.is_empty():
            return new
        earlier = ranked(earlier)
        known_file = earlier.filter(pl.col("file") == new["file"][0])["order_id"]
        unseen = new.filter(~pl.col("order_id").is_in(known_file.implode()))
        self._check_refunds(pl.concat([unseen, earlier]), unseen["order_id"])
        pairs = self._compared(unseen.filter(~pl.col("is_refund")), earlier)
        for kind in ("date", "currency", "lines"):
            self.note(kind, pairs.filter(clash=kind)["order_id"])
        answer = self._options.same_number
        joining = pairs.filter(pl.col("joins") | (pl.col("clash") == "lines") & (answer == "add"))
        is_joining = pl.col("order_id").is_in(joining["order_id"].implode()) & (answer != "replace")
        return new.with_columns(
            role=pl.when(is_joining).then(pl.lit(ADDITION)).otherwise("role"),
            overrules=~pl.col("is_refund") & (answer == "replace"),
        )

    def _check_refunds(self, statements: pl.DataFrame, order_ids: pl.Series) -> None:
        is_refund, time = pl.col("is_refund"), pl.col("time")
        sold, refunded = (pl.when(which).then(time).min() for which in (~is_refund, is_refund))
        orders = (
            statements.filter(pl.col("order_id").is_in(order_ids.implode()))
            .filter(is_refund.any().over("order_id"))
            .group_by("order_id")
            .agg(date=refunded < sold - DAY, currency=pl.min("currency") != pl.max("currency"))
        )
        for kind in ("date", "currency"):
            self.note(kind, orders.filter(kind)["order_id"])

    def _compared(self, new: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
        """For each order that both have: any `clash`, and whether the new one `joins` the old."""
        old, old_lines = standing(earlier)
        new_lines = lines_of(new)
        pairs = new.join(old, on="order_id", suffix="_old")
        for name, lines in {
            "count": new_lines,
            "count_old": old_lines,
            "same_ids": new_lines.join(old_lines, on="order_item_id", how="semi"),
            "same_names": new_lines.join(old_lines, on=["order_id", "name"], how="semi"),
        }.items():
            counts = lines.group_by("order_id").len(name)
            pairs = pairs.join(counts, on="order_id", how="left").with_columns(
                pl.col(name).fill_null(0)
            )
        # Another kind of export may have the same products under other codes.
        shared = pl.when(pl.col("same_ids") > 0).then("same_ids").otherwise("same_names")
        count, count_old = pl.col("count"), pl.col("count_old")
        is_disjoint = (shared == 0) & (count > 0) & (count_old > 0)
        is_live, holds = pl.col("since_old").is_not_null(), pl.col("reach") >= pl.col("reach_old")

        def holder(column: str) -> pl.Expr:
            return pl.when(holds).then(column).otherwise(f"{column}_old")

        gap = pl.col("time_old") - pl.col("time")
        time = pl.col("time").dt.convert_time_zone(self._options.zone)
        time_old = pl.col("time_old").dt.convert_time_zone(self._options.zone)
        day, day_old = time.dt.truncate("1d"), time_old.dt.truncate("1d")
        is_dateonly = (time == day) | (time_old == day_old)
        is_same_time = (gap.abs() < MINUTE) | is_dateonly & (day == day_old)
        is_same_time |= is_live & gap.is_between(-DAY, LONGEST_WAIT)
        lacks_lines = pl.when(holds).then(count_old).otherwise(count) > shared
        lacks_lines &= ~is_live & (holder("role") == WHOLE)
        is_same_sum = pl.col("amount") == pl.col("amount_old")
        is_subset = shared == pl.min_horizontal(count, count_old)
        joins = (
            is_disjoint & ((pl.col("role") != WHOLE) | (pl.col("role_old") != WHOLE)) & ~is_live
            | lacks_lines & pl.col("has_addition")
            | lacks_lines & ~holder("is_itemized") & is_same_sum & is_subset
        ).fill_null(False)
        # A shop's own total vouches for its lines, but not that the order is this shop's.
        is_doubtful = holder("is_itemized") | is_disjoint & is_dateonly & ~is_same_sum
        return pairs.select(
            "order_id",
            joins=joins,
            clash=pl.when(pl.col("currency") != pl.col("currency_old"))
            .then(pl.lit("currency"))
            .when(~is_same_time)
            .then(pl.lit("date"))
            .when(lacks_lines, is_doubtful, ~joins)
            .then(pl.lit("lines")),
        )
