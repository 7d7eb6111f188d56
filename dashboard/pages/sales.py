"""The funnel, revenue, products and ratings."""

from dataclasses import replace

import polars as pl
from django.utils.translation import gettext_lazy as _

from dashboard import metrics
from dashboard.metrics import Metric, ratio
from dashboard.pages.layout import SHARE, Layout, item_ranking, type_ranking
from dashboard.question import Question
from dashboard.tables import Column, Table
from stats.declarations import Scope
from stats.figures import MONEY
from stats.queries.periods import Period
from stats.queries.rankings import ITEM_KEY, by_item, by_type, rated_items
from stats.queries.reading import Subject
from stats.queries.series import Sum, series

_CURRENCIES_WITH_CARDS = 6
_SOLD = Column("value", _("Units sold"))
_RATINGS = Column("value", _("Ratings"))
_FUNNEL_STEPS = {
    "unique_visitor": _("Visitors"),
    "cart_with_products": _("Filled a cart"),
    "cart_checked_out": _("Checked out"),
    "order_paid": _("Paid"),
}

UNITS_SOLD = item_ranking("sold_quantity", _("Top products"), _("Product"), [_SOLD])


def sales(question: Question) -> Layout:
    cards = [metrics.ORDERS, metrics.PAID_ORDERS, metrics.CONVERSION, metrics.RATING]
    return Layout(
        [*money_cards(question), *cards],
        [_funnel(question), _REVENUE, _PRODUCTS, _RATED_ITEMS, stars(Scope.SITE)],
    )


def money_cards(question: Question) -> list[Metric]:
    """For the range's main currencies, and for the one that is charted."""
    selection = question.selection
    currencies = metrics.currencies_in(selection.period)
    if not currencies and selection.compared:
        currencies = metrics.currencies_in(selection.compared)
    kind, _, charted = question.asked["metric"].partition(":")
    wanted = [charted] if kind in ("revenue", "order_value") and charted else []
    return metrics.money_metrics(dict.fromkeys(currencies[:_CURRENCIES_WITH_CARDS] + wanted))


def stars(subject: Subject) -> Table:
    table = type_ranking("rating_stars", _("Stars"), _("Stars"), [_RATINGS, SHARE], subject=subject)
    return replace(table, load=lambda days: table.load(days).sort("record_type", descending=True))


def _funnel(question: Question) -> Table:
    sources = [(Scope.SITE, step) for step in _FUNNEL_STEPS]
    tracked = [Sum(key[1]) for key in sources if key in question.inventory.coverage]

    def load(period: Period) -> pl.DataFrame:
        found = series(Scope.SITE, tracked, [period])
        rows, above = [], None
        for step in _FUNNEL_STEPS:
            value = found[Sum(step)].total if Sum(step) in found else None
            kept = ratio(value and value * 100, above)
            rows.append((step, value, None if kept is None else float(round(kept, 2))))
            above = above if value is None else value
        schema = {"record_type": pl.String, "value": pl.Int128, "kept": pl.Float64}
        return pl.DataFrame(rows, schema, orient="row")

    columns = [
        Column("value", _("Count"), missing=_("not tracked")),
        Column("kept", _("Of the step above"), "percent"),
    ]
    return Table(
        "funnel",
        _("Funnel"),
        _("Step"),
        columns,
        load,
        sources,
        lambda step: ("explorer", {"statistic": step}),
        label=lambda step: str(_FUNNEL_STEPS[step]),
        is_costly=True,
    )


def _revenue(period: Period) -> pl.DataFrame:
    ranked = by_type(Scope.SITE, "order_revenue", period, "always")
    averages = map(ratio, ranked["decimal_value"], ranked["value"])
    return ranked.with_columns(
        average=pl.Series([a and round(a, 4) for a in averages], dtype=MONEY)
    )


def _products(period: Period) -> pl.DataFrame:
    sold = by_item("sold_quantity", period)
    viewed = by_item("page_view", period).filter(item_type="product")
    both = sold.join(viewed.select(*ITEM_KEY, views="value"), ITEM_KEY, "full", coalesce=True)
    return both.fill_null(0).sort("value", "views", "item_id", descending=[True, True, False])


_REVENUE = Table(
    "revenue",
    _("Revenue"),
    _("Currency"),
    [
        Column("decimal_value", _("Revenue"), "money"),
        Column("value", _("Paid orders")),
        Column("average", _("Average order"), "money"),
    ],
    _revenue,
    [(Scope.SITE, "order_revenue")],
    lambda currency: ("sales", {"metric": f"revenue:{currency}"}),
    has_bars=False,
)
_PRODUCTS = Table(
    "products",
    _("Top products"),
    _("Product"),
    [_SOLD, Column("views", _("Views"))],
    _products,
    [(Scope.ITEM, "sold_quantity"), (Scope.ITEM, "page_view")],
    is_costly=True,
)
_RATED_ITEMS = Table(
    "ratings",
    _("Most rated"),
    _("Item"),
    [_RATINGS, Column("stars", _("Average rating"), "stars")],
    rated_items,
    [(Scope.ITEM, "rating_stars")],
    is_costly=True,
)
