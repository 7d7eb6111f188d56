"""The funnel, revenue, products and ratings."""

from dataclasses import replace
from decimal import Decimal
from itertools import pairwise

import polars as pl
from django.utils.translation import gettext_lazy as _

from dashboard.figures import metrics
from dashboard.figures.metric_series import measure, ratio
from dashboard.figures.metrics import Metric
from dashboard.pages.layout import SHARE, Layout, item_ranking, type_ranking
from dashboard.widgets.page_query import PageQuery
from dashboard.widgets.tables import Column, Table
from stats.declarations import Scope
from stats.figures import MONEY
from stats.queries.periods import Period
from stats.queries.rankings import ITEM_KEY, by_currency, by_item, rated_items
from stats.queries.reading import Subject
from stats.queries.series import Sum

_CURRENCIES_WITH_CARDS = 6
_SOLD = Column("value", _("Units sold"))
_RATINGS = Column("value", _("Ratings"))
_FUNNEL_STEPS = {
    "unique_visitor": _("Visitors"),
    "cart_with_products": _("Filled a cart"),
    "cart_checked_out": _("Checked out"),
    "order_sales": _("Paid"),
}

UNITS_SOLD = item_ranking("sold_quantity", _("Top products"), _("Product"), [_SOLD])


def sales(query: PageQuery) -> Layout:
    cards = [metrics.ORDERS, metrics.PAID_ORDERS, metrics.CONVERSION, metrics.RATING]
    return Layout(
        [*money_cards(query), *cards],
        [_funnel(query), _REVENUE, _PRODUCTS, _RATED_ITEMS, stars(Scope.SITE)],
    )


def money_cards(query: PageQuery) -> list[Metric]:
    """For the range's main currencies, and for the one that is charted."""
    found = metrics.currencies_in(query.selection.periods)
    kind, _, charted = query.asked["metric"].partition(":")
    wanted = [charted] if kind in ("revenue", "order_value") and charted else []
    return metrics.money_metrics(dict.fromkeys(found[:_CURRENCIES_WITH_CARDS] + wanted))


def stars(subject: Subject) -> Table:
    """The ratings that are active at the end of the range."""
    table = type_ranking("rating_stars", _("Stars"), _("Stars"), [_RATINGS, SHARE], subject=subject)
    return replace(table, load=lambda days: table.load(days.since_earliest()))


def _funnel(query: PageQuery) -> Table:
    declared = query.declared
    sources = [(Scope.SITE, step) for step in _FUNNEL_STEPS]
    tracked = [step for scope, step in sources if (scope, step) in declared.coverage]
    visitors = [step for step in tracked if declared.statistic(step).counts_visitors]
    counts = [Metric(step, "", "", Sum(step)) for step in tracked]
    rates = [
        Metric(step, "", "", Sum(step), Sum(above), factor=100, joins_histories=above in visitors)
        for above, step in pairwise(tracked)
    ]

    def load(period: Period) -> pl.DataFrame:
        measured = measure(Scope.SITE, [*counts, *rates], period, declared)
        found = {(each.metric.key, bool(each.bottom)): each.over(period) for each in measured}
        rows = []
        for step, name in _FUNNEL_STEPS.items():
            value, rate = found.get((step, False)), found.get((step, True))
            kept = None if rate is None else float(round(Decimal(rate), 2))
            rows.append((step, str(name), value, kept))
        schema = {"record_type": str, "name": str, "value": pl.Int128, "kept": pl.Float64}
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
        is_costly=True,
    )


def _revenue(period: Period) -> pl.DataFrame:
    both = by_currency(metrics.MONEY_STATISTICS, period)
    sold, revenue = (both.filter(statistic_name=name) for name in metrics.MONEY_STATISTICS)
    averages = map(ratio, sold["decimal_value"], sold["value"])
    average = pl.Series([a and round(a, 4) for a in averages], dtype=MONEY)
    return (
        sold.select("record_type", "value", average=average)
        .join(revenue.select("record_type", "decimal_value"), "record_type", "full", coalesce=True)
        .with_columns(pl.col("value", "decimal_value").fill_null(strategy="zero"))
        .sort("value", "record_type", descending=[True, False])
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
    [(Scope.SITE, "order_revenue"), (Scope.SITE, "order_sales")],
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
