"""Deciding once, from a whole sales file, what its money columns mean."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, combinations, product

import polars as pl

from sources.importing.options import Options
from sources.importing.problems import Problem
from sources.importing.sales.columns import REFUNDS
from sources.importing.sales.evidence import Evidence
from sources.importing.sales.layouts import PLAIN, Layout
from sources.importing.sales.meaning import CHARGES, LINE_DISCOUNTS, ORDER_DISCOUNTS, TAX, Meaning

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


class Decision:
    """`meaning` is what the file's columns mean, unless there are `problems`."""

    def __init__(self, layout: Layout, headers: dict[str, str], options: Options) -> None:
        if listed := headers.get("refund_items"):
            headers = {"refunded_amount": listed} | headers
        self._layout, self._headers, self._options = layout, headers, options
        self.problems: list[Problem] = []
        self.meaning = meaning = Meaning(set(headers), set(layout.by_line))
        for source in layout.discounted:
            meaning.less[source] = frozenset()

    def make(self, piles: Iterable[pl.DataFrame], mapped: set[str], *, is_packed: bool) -> None:
        meaning, is_plain = self.meaning, self._layout is PLAIN
        self._explicit = mapped | {column for column, h in self._headers.items() if h == column}
        unsettled = meaning.present if is_plain else mapped
        levelled = [c for c in meaning.levelled if c in unsettled and not is_packed]
        rated = unsettled & meaning.percent_scale.keys()
        evidence = Evidence(piles, levelled, rated) if (levelled or rated) and piles else None
        doubtful = []
        for column in meaning.levelled:
            if said := self._said(column, "level"):
                is_by_line: bool | None = said == "by-line"
            elif evidence and column in levelled:
                is_by_line = evidence.is_by_line(column, self._headers[column])
            else:
                is_by_line = column in meaning.by_line
            meaning.by_line = meaning.by_line - {column} | ({column} if is_by_line else set())
            doubtful += [column] * (is_by_line is None)
        for column in rated if evidence else ():
            assert evidence
            self._decide_rate(column, evidence)
        adds_up = self._decide_sums(evidence.sample, doubtful) if evidence else False
        self._take_answers()
        if evidence and not adds_up and meaning.less[self._source] & DISCOUNTED:
            for column in sorted(rated):
                if not meaning.percent_scale[column] and evidence.is_never_above_1(column):
                    self.ask(column, "unit")

    @property
    def _source(self) -> str:
        """The column that an order's amount starts from. Quantity times price fills line totals."""
        return next((s for s in self.meaning.sources if s != "gross"), "line_total")

    def _said(self, column: str, question: str) -> str | None:
        said = self._options.meanings_of(self._headers.get(column, ""))
        return next((answer for answer in QUESTIONS[question][1] if answer in said), None)

    def ask(self, column: str, question: str) -> None:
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
            self.ask(column, "level")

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
        for column in (column for column in doubtful if column in REFUNDS):
            self.ask(column, "level")
        doubtful = [column for column in doubtful if column not in REFUNDS]
        lines = meaning.in_money(sample)
        once = meaning.orders(lines)
        summed = replace(meaning, by_line=meaning.by_line | set(doubtful)).orders(lines)
        usual, trials = meaning.less[source], []
        for by_line, less in product(_subsets(doubtful), self._ways_to_read(source)):
            way = replace(
                meaning, by_line=meaning.by_line | by_line, less=meaning.less | {source: less}
            )
            orders = once.with_columns(summed.select(by_line))
            goods = [way.goods_from(each).cast(pl.Float64) for each in way.sources]
            agree = (
                (each - goods[-1]).abs() <= 0.02 + goods[-1].abs() / 5000 for each in goods[:-1]
            )
            score = orders.select(pl.sum_horizontal(0, *agree).sum()).item()
            # Where the sums cannot tell, only the discount of an amount is in doubt.
            unusual = (less ^ usual) - (DISCOUNTED if source in ("amount", "line_total") else set())
            trials.append(((score, -len(unusual)), way, orders.select(way.goods()).to_series()))
        best = max(rank for rank, *_ in trials)
        (_, chosen, amounts), *rivals = [trial for trial in trials if trial[0] == best]
        meaning.by_line, meaning.less = chosen.by_line, chosen.less
        ways = [
            (way, way.by_line ^ chosen.by_line) for _, way, a in rivals if not a.equals(amounts)
        ]
        for column in doubtful:
            if any(column in other for _, other in ways if not self._is_implied(other, ways)):
                self.ask(column, "level")
        if any(not other for _, other in ways):
            self.ask(source, "discount")
        is_taxed = (once["tax"] != 0).any()
        # A total that equals the prices does not show whether those have tax in them.
        if source in {"total"} - self._explicit and is_taxed and TAX not in chosen.less[source]:
            self.ask(source, "tax")
        return bool(best[0])

    @staticmethod
    def _is_implied(columns: set[str], ways: list[tuple[Meaning, set[str]]]) -> bool:
        """Whether fewer of these columns make a difference by themselves."""
        return any(other < columns for _, other in ways if other)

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
