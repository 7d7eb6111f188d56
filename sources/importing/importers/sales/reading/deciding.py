"""Deciding once, from a whole sales file, what its money columns mean."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, combinations, product
from typing import NamedTuple

import polars as pl

from sources.importing.importers.sales.columns import REFUNDS
from sources.importing.importers.sales.reading.evidence import Evidence
from sources.importing.importers.sales.reading.file import SalesFile
from sources.importing.importers.sales.reading.layouts import PLAIN
from sources.importing.importers.sales.reading.meaning import (
    CHARGES,
    LINE_DISCOUNTS,
    ORDER_DISCOUNTS,
    TAX,
    Meaning,
)
from sources.importing.options import Options
from sources.importing.problems import Problem

DISCOUNTED = frozenset([LINE_DISCOUNTS, ORDER_DISCOUNTS])
QUESTIONS = {
    "level": (
        "whether {!r} is each line's own, or the order's and repeated on its lines",
        {"by-line": "add up the lines", "by-order": "take it once"},
    ),
    "unit": (
        "whether {!r}, which is never above 1, is money or a share of the price",
        {"money": "0.1 is an amount", "fraction": "0.1 is 10%"},
    ),
    "discount": (
        "whether {!r} has the discount taken off already",
        {"after-discount": "it has", "before-discount": "take the discount off"},
    ),
    "tax": (
        "whether {!r} has the tax in it",
        {"with-tax": "take the tax off", "without-tax": "the tax comes on top"},
    ),
}


def _subsets(choices: Iterable[str]) -> Iterator[frozenset[str]]:
    choices = sorted(choices)
    sizes = range(len(choices) + 1)
    return map(frozenset, chain.from_iterable(combinations(choices, size) for size in sizes))


class Trial(NamedTuple):
    rank: tuple[int, int]
    meaning: Meaning
    amounts: pl.Series


class Decision:
    """`meaning` is what the file's columns mean, unless there are `problems`."""

    def __init__(
        self, file: SalesFile, options: Options, partitions: Iterable[pl.DataFrame]
    ) -> None:
        self._layout, self._options, headers = file.layout, options, file.table.columns
        if listed := headers.get("refund_items"):
            headers = {"refunded_amount": listed} | headers
        self._headers = headers
        self._explicit = file.mapped | {c for c, header in headers.items() if header == c}
        self.problems: list[Problem] = []
        self.meaning = meaning = Meaning(set(headers))
        meaning.less |= dict.fromkeys(file.layout.discounted, frozenset())
        unknown = meaning.present if file.layout is PLAIN else file.mapped
        levelled = [c for c in meaning.levelled if c in unknown and not file.is_packed]
        rated = sorted(unknown & meaning.percent_scale.keys())
        evidence = Evidence(partitions, levelled, rated)
        levels = {c: self._is_by_line(c, evidence, c in levelled) for c in meaning.levelled}
        meaning.by_line = {column for column, is_by_line in levels.items() if is_by_line}
        for column in rated:
            self._decide_rate(column, evidence)
        doubtful = [column for column, is_by_line in levels.items() if is_by_line is None]
        adds_up = (sample := evidence.sample) is not None and self._decide_sums(sample, doubtful)
        self._take_answers()
        for column in rated if not adds_up and meaning.less[self._source] & DISCOUNTED else ():
            if not meaning.percent_scale[column] and evidence.is_never_above_1(column):
                self._ask(column, "unit")
        if file.has_doubtful_tax:
            self._ask("line_total", "tax")

    def _is_by_line(self, column: str, evidence: Evidence, is_unknown: bool) -> bool | None:
        if said := self._said(column, "level"):
            return said == "by-line"
        if is_unknown:
            return evidence.is_by_line(column, self._headers[column])
        return column in self._layout.by_line

    @property
    def _source(self) -> str:
        """The column that an order's amount starts from. Quantity times price fills line totals."""
        return next((s for s in self.meaning.sources if s != "gross"), "line_total")

    def _said(self, column: str, question: str) -> str | None:
        said = self._options.meanings_of(self._headers.get(column, ""))
        return next((answer for answer in QUESTIONS[question][1] if answer in said), None)

    def _ask(self, column: str, question: str) -> None:
        if not self._said(column, question):
            header, (wording, answers) = self._headers[column], QUESTIONS[question]
            choices = {f"{header}={answer}": says for answer, says in answers.items()}
            cause = f"The file does not show {wording.format(header)}."
            self.problems.append(Problem(cause, "meaning", answers=choices))

    def _decide_rate(self, column: str, evidence: Evidence) -> None:
        is_share = column == "discount_percent" and evidence.is_never_above_1(column)
        if is_share or self._said(column, "unit") == "fraction":
            self.meaning.percent_scale[column] = 100
        is_first_only = evidence.has_rate_on_first_lines_only(column)
        if is_first_only and column != "line_discount" and self._source == "line_total":
            self.meaning.percent_is_orders = self._said(column, "level") == "by-order"
            self._ask(column, "level")

    def _take_answers(self) -> None:
        source, less = self._source, self.meaning.less
        if said := self._said(source, "discount"):
            less[source] = less[source] - DISCOUNTED | (
                DISCOUNTED if said == "before-discount" else set()
            )
        if said := self._said(source, "tax"):
            less[source] = less[source] - {TAX} | ({TAX} if said == "with-tax" else set())

    def _decide_sums(self, sample: pl.DataFrame, doubtful: list[str]) -> bool:
        """Takes the reading under which most orders add up. Returns whether any do."""
        meaning, source = self.meaning, self._source
        trials = list(self._trials(sample, set(doubtful) - set(REFUNDS)))
        best = max(trial.rank for trial in trials)
        chosen, *rivals = (trial for trial in trials if trial.rank == best)
        meaning.by_line, meaning.less = chosen.meaning.by_line, chosen.meaning.less
        # For each reading that fits as well and gives other amounts, the levels that it changes.
        changes = [
            rival.meaning.by_line ^ meaning.by_line
            for rival in rivals
            if not rival.amounts.equals(chosen.amounts)
        ]
        least = [each for each in changes if not any(other < each for other in changes if other)]
        for column in doubtful:
            if column in REFUNDS or any(column in each for each in least):
                self._ask(column, "level")
        if not all(changes):
            self._ask(source, "discount")
        # A total that equals the prices does not show whether those have tax in them.
        is_taxed = (sample["tax"] != 0).any()
        if source in {"total"} - self._explicit and is_taxed and TAX not in meaning.less[source]:
            self._ask(source, "tax")
        return best[0] > 0

    def _trials(self, sample: pl.DataFrame, doubtful: set[str]) -> Iterator[Trial]:
        meaning, source = self.meaning, self._source
        lines = meaning.in_money(sample)
        once = meaning.orders(lines)
        summed = replace(meaning, by_line=meaning.by_line | doubtful).orders(lines)
        # Where the sums cannot tell, a column means what it usually does, but for this.
        either_way = DISCOUNTED if source in ("amount", "line_total") else frozenset()
        for by_line, less in product(_subsets(doubtful), self._ways_to_read(source)):
            way = replace(meaning, by_line=meaning.by_line | by_line, less=meaning.less.copy())
            way.less[source] = less
            orders = once.with_columns(summed.select(by_line))
            *stated, priced = (way.goods_from(each).cast(pl.Float64) for each in way.sources)
            agree = ((each - priced).abs() <= 0.02 + priced.abs() / 5000 for each in stated)
            adding_up = orders.select(pl.sum_horizontal(0, *agree).sum()).item()
            unusual = len((less ^ meaning.less[source]) - either_way)
            yield Trial((adding_up, -unusual), way, orders.select(way.goods()).to_series())

    def _ways_to_read(self, source: str) -> Iterator[frozenset[str]]:
        """What may still have to come off the column. Our own words mean what the manual says."""
        meaning = self.meaning
        unsure = {name for name in CHARGES if meaning.has(name)}
        discounts = meaning.present & {column for name in DISCOUNTED for column in CHARGES[name]}
        is_defined = self._layout is not PLAIN or source in {"amount"} & self._explicit
        if is_defined or source not in meaning.present:
            unsure = set()
        elif len(meaning.sources) == 1:  # there is nothing to check it against
            unsure &= set() if {source, *discounts} <= self._explicit else DISCOUNTED
        return (meaning.less[source] ^ flipped for flipped in _subsets(unsure))
