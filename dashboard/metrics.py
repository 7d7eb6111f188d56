"""The figures on the cards: sums, and ratios of sums."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Literal

from django.utils.translation import gettext_lazy as _

from dashboard import conf
from stats.declarations import Scope
from stats.queries.periods import Period
from stats.queries.rankings import by_type
from stats.queries.reading import Subject
from stats.queries.series import Number, Sum, series

if TYPE_CHECKING:
    from django.utils.functional import _StrOrPromise as Text

Unit = Literal["count", "ms", "money", "percent", "stars"]


@dataclass(frozen=True)
class Metric:
    key: str
    label: "Text"
    formula: "Text"
    top: Sum
    bottom: Sum | None = None
    unit: Unit = "count"
    factor: int = 1
    currency: str = ""

    @property
    def sums(self) -> list[Sum]:
        return [self.top, self.bottom] if self.bottom else [self.top]


@dataclass(frozen=True)
class Reading:
    """A metric over a range and in each of its buckets. A ratio over zero is None."""

    total: Number | None
    values: list[Number | None]


def measure(
    subject: Subject, metrics: Sequence[Metric], buckets: Sequence[Period]
) -> list[Reading]:
    found = series(subject, {each for metric in metrics for each in metric.sums}, buckets)
    readings = []
    for metric in metrics:
        top = found[metric.top]
        values: list[Number | None] = [top.total, *top.values]
        if metric.bottom:
            bottom = found[metric.bottom]
            pairs = zip([top.total, *top.values], [bottom.total, *bottom.values], strict=True)
            values = [ratio(above * metric.factor, below) for above, below in pairs]
        readings.append(Reading(values[0], values[1:]))
    return readings


def ratio(top: Number | None, bottom: Number | None) -> Decimal | None:
    return Decimal(top) / bottom if top is not None and bottom else None


def currencies_in(period: Period) -> list[str]:
    return by_type(Scope.SITE, "order_revenue", period, "always")["record_type"].to_list()


def money_metrics(currencies: Iterable[str]) -> list[Metric]:
    metrics = []
    for currency in currencies:
        code = {"currency": conf.currency_names().get(currency, currency)}
        revenue = Sum("order_revenue", currency, of="amount")
        metrics += [
            Metric(
                f"revenue:{currency}",
                _("Revenue, %(currency)s") % code,
                _("Amounts paid, less refunds. A refund counts on its own day."),
                revenue,
                unit="money",
                currency=currency,
            ),
            Metric(
                f"order_value:{currency}",
                _("Average order, %(currency)s") % code,
                _("Revenue ÷ paid orders, in this currency alone."),
                revenue,
                Sum("order_revenue", currency),
                unit="money",
                currency=currency,
            ),
        ]
    return metrics


VISITORS = Metric(
    "visitors",
    _("Visitors"),
    _("Distinct IP addresses over the whole range, without bots. Never a sum of days."),
    Sum("unique_visitor", "IP"),
)
USERS = Metric(
    "users",
    _("Signed-in users"),
    _("Distinct user ids over the whole range. They are not added to visitors."),
    Sum("unique_visitor", "USER"),
)
PAGE_VIEWS = Metric(
    "page_views", _("Page views"), _("Pages viewed by people, without bots."), Sum("page_view")
)
BOT_VIEWS = Metric(
    "bot_views",
    _("Bot views"),
    _("Pages fetched by crawlers, monitors and scripts. They count nowhere else."),
    Sum("device_type", "BOT"),
)
TIME_PER_VIEW = Metric(
    "time_per_view",
    _("Time per view"),
    _("The time of all actions ÷ page views."),
    Sum("action_time"),
    PAGE_VIEWS.top,
    unit="ms",
)
ENGAGEMENT = Metric(
    "engagement_rate",
    _("Engagement rate"),
    _("Engaged views ÷ page views."),
    Sum("engaged_view"),
    PAGE_VIEWS.top,
    unit="percent",
    factor=100,
)
SCROLL_DEPTH = Metric(
    "scroll_depth",
    _("Scroll depth"),
    _("The sum of scroll depths ÷ the number of samples."),
    Sum("scroll_depth_sum"),
    Sum("scroll_depth_sample_count"),
    unit="percent",
)
ORDERS = Metric("orders", _("Orders"), _("Orders placed, paid or not."), Sum("order_placed"))
PAID_ORDERS = Metric(
    "paid_orders",
    _("Paid orders"),
    _("Orders paid, less paid orders that were refunded or cancelled."),
    Sum("order_paid"),
)
CONVERSION = Metric(
    "conversion",
    _("Conversion"),
    _("Orders placed ÷ visitors."),
    ORDERS.top,
    VISITORS.top,
    unit="percent",
    factor=100,
)
RATING = Metric(
    "rating",
    _("Average rating"),
    _("Stars given ÷ ratings with stars."),
    Sum("rating_stars", of="stars"),
    Sum("rating_stars"),
    unit="stars",
)
UNITS_SOLD = Metric(
    "units_sold", _("Units sold"), _("Units paid for, less units refunded."), Sum("sold_quantity")
)
POST_VIEWS = Metric(
    "post_views", _("Post views"), _("Views of posts that have this term."), Sum("post_view")
)
ARRIVALS = Metric(
    "arrivals",
    _("Arrivals"),
    _("Page views that did not come from the site's own pages."),
    Sum("traffic_channel", without="INTERNAL"),
)
CONTENT = [PAGE_VIEWS, TIME_PER_VIEW, ENGAGEMENT, SCROLL_DEPTH]
HEADLINE = [VISITORS, *CONTENT, ORDERS, CONVERSION]
