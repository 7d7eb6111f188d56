from dashboard.figures import metrics
from dashboard.figures.declared import VISITS
from dashboard.pages.layout import Layout
from dashboard.pages.sales import UNITS_SOLD, money_cards
from dashboard.pages.traffic import CHANNELS, DEVICES, PAGE_PATHS, SOURCES
from dashboard.widgets.page_query import PageQuery


def overview(query: PageQuery) -> Layout:
    has_sales = UNITS_SOLD.sources[0] in query.declared.coverage
    addresses = [metrics.ADDRESSES] if query.unknown_days([VISITS]) else []
    return Layout(
        [*metrics.HEADLINE, *money_cards(query), *addresses],
        [PAGE_PATHS, SOURCES, UNITS_SOLD if has_sales else CHANNELS, DEVICES],
        other_metrics=metrics.ATTENTION,
    )
