"""Where people come from, what they use, and what they read."""

from django.utils.translation import gettext_lazy as _

from dashboard.figures import metrics
from dashboard.figures.labels import type_label
from dashboard.figures.metrics import Metric
from dashboard.pages.layout import SHARE, Layout, item_ranking, type_ranking
from dashboard.widgets.page_query import PageQuery
from dashboard.widgets.tables import Column
from stats.queries.series import Sum

_ARRIVALS = [Column("value", _("Arrivals")), SHARE]
ACTION_COLUMNS = [Column("value", _("Count")), SHARE]

CHANNELS = type_ranking(
    "traffic_channel", _("Channels"), _("Channel"), _ARRIVALS, without="INTERNAL"
)
SOURCES = type_ranking("traffic_source", _("Sources"), _("Source"), _ARRIVALS)
DEVICES = type_ranking("device_type", _("Devices"), _("Device"), without="BOT")
PAGE_PATHS = type_ranking("page_path", _("Pages"), _("Page"), is_costly=True)


def acquisition(query: PageQuery) -> Layout:
    channels = [
        Metric(
            channel.lower(),
            type_label("traffic_channel", channel),
            _("Page views that came through this channel."),
            Sum("traffic_channel", channel),
        )
        for channel in ("SEARCH", "SOCIAL", "PAID", "EMAIL", "DIRECT")
    ]
    return Layout(
        [metrics.ARRIVALS, *channels],
        [
            CHANNELS,
            SOURCES,
            type_ranking("referrer_host", _("Referrers"), _("Host"), _ARRIVALS),
            type_ranking("utm_campaign", _("Campaigns"), _("Campaign")),
        ],
    )


def audience(query: PageQuery) -> Layout:
    return Layout(
        [metrics.VISITORS, metrics.USERS, metrics.PAGE_VIEWS, metrics.BOT_VIEWS],
        [
            DEVICES,
            type_ranking("os_name", _("Operating systems"), _("System")),
            type_ranking("browser_name", _("Browsers"), _("Browser")),
            type_ranking("browser_version", _("Browser versions"), _("Version")),
            type_ranking("in_app_browser", _("In-app browsers"), _("App")),
            type_ranking("domain_name", _("Domains"), _("Domain")),
        ],
    )


def content(query: PageQuery) -> Layout:
    return Layout(
        metrics.CONTENT,
        [
            PAGE_PATHS,
            item_ranking("page_view", _("Items"), _("Item")),
            item_ranking("post_view", _("Terms"), _("Term"), [Column("value", _("Post views"))]),
            type_ranking("action_count", _("Actions"), _("Action"), ACTION_COLUMNS),
        ],
    )
