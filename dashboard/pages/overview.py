from dashboard import metrics
from dashboard.pages.layout import Layout
from dashboard.pages.sales import UNITS_SOLD, money_cards
from dashboard.pages.traffic import CHANNELS, DEVICES, PAGE_PATHS, SOURCES
from dashboard.question import Question


def overview(question: Question) -> Layout:
    has_sales = UNITS_SOLD.sources[0] in question.inventory.coverage
    return Layout(
        [*metrics.HEADLINE, *money_cards(question)],
        [PAGE_PATHS, SOURCES, UNITS_SOLD if has_sales else CHANNELS, DEVICES],
    )
