"""The figures on the cards: those that `query` answers, and sums or ratios of statistics."""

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
Unit = Literal["count", "ms", "money", "percent", "stars", "average"]
MONEY_STATISTICS = ("order_sales", "order_revenue")


@dataclass(frozen=True)
class Metric:
    key: str
    label: Text
    formula: Text
    #: What is read for an item, and for the site where `query` has no such metric.
    top: Sum | None = None
    bottom: Sum | None = None
    unit: Unit = "count"
    factor: int = 1
    currency: str = ""
    #: Its name in `query`.
    asked: str = ""
    #: For a ratio, the count that keeps its row in an answer when the ratio is zero.
    asked_with: str = ""
    #: For one without sums, the statistics that tell whether and since when it is counted.
    statistics: tuple[str, ...] = ()
    is_better_low: bool = False

    @property
    def sums(self) -> list[Sum]:
        return [each for each in (self.top, self.bottom) if each]

    @property
    def column(self) -> str:
        return f"{self.asked}:{self.currency}" if self.currency else self.asked

    def is_asked(self, subject: Subject) -> bool:
        return bool(self.asked) and subject == Scope.SITE

    def sources(self, subject: Subject) -> list[Key]:
        names = self.statistics or [each.statistic for each in self.sums]
        return [(scope_of(subject), name) for name in names]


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
                unit="money",
                currency=currency,
                asked="revenue",
                statistics=("order_revenue",),
            ),
            Metric(
                f"order_value:{currency}",
                _("Average order, %(currency)s") % code,
                _("Sales before refunds ÷ paid orders, in this currency alone."),
                unit="money",
                currency=currency,
                asked="average_order",
                asked_with="paid_orders",
                statistics=("order_sales",),
            ),
        ]
    return metrics


VISITORS = Metric(
    "visitors",
    _("Visitors"),
    _("Distinct pairs of an IP address and a browser, over the whole range. Never a sum of days."),
    asked="visitors",
    statistics=("visit",),
)
VISITS = Metric(
    "visits",
    _("Visits"),
    _("A visit ends after a pause of 30 minutes, at midnight, or on arriving from another source."),
    asked="visits",
    statistics=("visit",),
)
BOUNCE_RATE = Metric(
    "bounce_rate",
    _("Bounce rate"),
    _("Visits with one page view and no other action ÷ visits. Time on the page is no action."),
    unit="percent",
    asked="bounce_rate",
    asked_with="visits",
    statistics=("visit",),
    is_better_low=True,
)
VISIT_DURATION = Metric(
    "visit_duration",
    _("Visit duration"),
    _("The time from each visit's first action to its last ÷ visits."),
    unit="ms",
    asked="visit_duration",
    asked_with="visits",
    statistics=("visit",),
)
VIEWS_PER_VISIT = Metric(
    "views_per_visit",
    _("Views per visit"),
    _("Page views ÷ visits."),
    unit="average",
    asked="views_per_visit",
    asked_with="visits",
    statistics=("visit",),
)
ADDRESSES = Metric(
    "addresses",
    _("Addresses"),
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
    "page_views",
    _("Page views"),
    _("Pages viewed by people, without bots."),
    Sum("page_view"),
    asked="page_views",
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
    asked="time_per_view",
    asked_with="page_views",
)
ENGAGEMENT = Metric(
    "engagement_rate",
    _("Engagement rate"),
    _("Engaged views ÷ page views."),
    Sum("engaged_view"),
    PAGE_VIEWS.top,
    unit="percent",
    factor=100,
    asked="engagement_rate",
    asked_with="page_views",
)
SCROLL_DEPTH = Metric(
    "scroll_depth",
    _("Scroll depth"),
    _("The sum of scroll depths ÷ the number of samples."),
    Sum("scroll_depth_sum"),
    Sum("scroll_depth_sample_count"),
    unit="percent",
    asked="scroll_depth",
    asked_with="actions",
)
ORDERS = Metric(
    "orders",
    _("Orders"),
    _("Orders placed, paid or not."),
    asked="orders",
    statistics=("order_placed",),
)
PAID_ORDERS = Metric(
    "paid_orders",
    _("Paid orders"),
    _("Orders, on the day they were first paid. A refund does not take one back."),
    asked="paid_orders",
    statistics=("order_sales",),
)
CONVERSION = Metric(
    "conversion",
    _("Conversion"),
    _("Orders placed ÷ visitors, over the days on which both were being counted."),
    unit="percent",
    asked="conversion_rate",
    asked_with="visits",
    statistics=("order_placed", "visit"),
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
ATTENTION = [TIME_PER_VIEW, ENGAGEMENT, SCROLL_DEPTH]
CONTENT = [PAGE_VIEWS, *ATTENTION]
HEADLINE = [VISITORS, VISITS, PAGE_VIEWS, BOUNCE_RATE, VISIT_DURATION, ORDERS, CONVERSION]
