"""The figures on the cards: sums, and ratios of sums."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from sources import conf
from stats.declarations import Scope
from stats.queries import rankings
from stats.queries.coverage import Key
from stats.queries.periods import Period
from stats.queries.reading import Subject, scope_of
from stats.queries.series import Sum

Text = str | Promise
Unit = Literal["count", "ms", "money", "percent", "stars"]
MONEY_STATISTICS = ("order_sales", "order_revenue")


@dataclass(frozen=True)
class Metric:
    key: str
    label: Text
    formula: Text
    top: Sum
    bottom: Sum | None = None
    unit: Unit = "count"
    factor: int = 1
    currency: str = ""
    #: Taken only from the later of the two sums' first days to the bottom's last.
    joins_histories: bool = False

    @property
    def sums(self) -> list[Sum]:
        return [self.top, self.bottom] if self.bottom else [self.top]

    def sources(self, subject: Subject) -> list[Key]:
        return [(scope_of(subject), each.statistic) for each in self.sums]


def currencies_in(periods: list[Period]) -> list[str]:
    """The first period's currencies, then those that have fallen to zero."""
    return rankings.currencies(Scope.SITE, MONEY_STATISTICS, periods)


def money_metrics(currencies: Iterable[str]) -> list[Metric]:
    metrics = []
    for currency in currencies:
        code = {"currency": conf.currency_name(currency)}
        metrics += [
            Metric(
                f"revenue:{currency}",
                _("Revenue, %(currency)s") % code,
                _("Amounts paid, less refunds. A refund counts on its own day."),
                Sum("order_revenue", currency, of="amount"),
                unit="money",
                currency=currency,
            ),
            Metric(
                f"order_value:{currency}",
                _("Average order, %(currency)s") % code,
                _("Sales before refunds ÷ paid orders, in this currency alone."),
                Sum("order_sales", currency, of="amount"),
                Sum("order_sales", currency),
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
    _("Orders, on the day they were first paid. A refund does not take one back."),
    Sum("order_sales"),
)
CONVERSION = Metric(
    "conversion",
    _("Conversion"),
    _("Orders placed ÷ visitors, over the days on which both were being counted."),
    ORDERS.top,
    VISITORS.top,
    unit="percent",
    factor=100,
    joins_histories=True,
)
RATING = Metric(
    "rating",
    _("Average rating"),
    _("The average of the ratings with stars that are active at the end of the range."),
    Sum("rating_stars", of="stars", is_running=True),
    Sum("rating_stars", is_running=True),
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
