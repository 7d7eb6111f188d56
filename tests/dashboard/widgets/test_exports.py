import pytest

from sources.models import Item
from tests.dashboard.known import FORMULA
from tests.dashboard.shown import cells

pytestmark = pytest.mark.usefixtures("known")


def test_a_chart_exports_each_point_beside_the_one_it_is_compared_with(show):
    assert cells(show(metric="page_views", by="week", format="csv")) == [
        ["From", "To", "Page views", "From (compared)", "To (compared)", "Page views (compared)"],
        ["2026-10-04", "2026-10-04", "0", "2026-09-27", "2026-09-27", "0"],
        ["2026-10-05", "2026-10-10", "5", "", "", ""],
    ]


def test_a_table_exports_exact_amounts(show):
    assert cells(show("sales", table="revenue", compare="none", format="csv"))[1:] == [
        ["USD", "30.0000", "2", "15.0000"],
        ["VND", "250000.0000", "1", "250000.0000"],
    ]


def test_a_visitors_formula_stays_text(show):
    assert cells(show("acquisition", table="utm_campaign", format="csv"))[1][0] == f"'{FORMULA}"


@pytest.mark.parametrize("name", ["@SUM(A1)", "+1+1", "-1+1", "\t=1+1", "\r=1+1", " =1+1"])
def test_an_items_name_stays_text(show, name):
    Item.objects.filter(item_id=101).update(name=name)
    assert cells(show("content", table="items:page_view", format="csv"))[1][0] == f"'{name}"
