"""The picker's links and form, as a browser would follow them."""

import html
import re

import pytest
import time_machine

from tests.dashboard.known import PAGES

pytestmark = pytest.mark.usefixtures("known")


def follow(page, name):
    (address,) = re.findall(rf'<a href="([^"]*)"(?: aria-label="{name}"|>{name}<)', page.text)[:1]
    return page.client.get(PAGES + html.unescape(address))


def selection(page):
    return page.context["picker"]["selection"]


def fields(page):
    form = re.search(r'id="dt-range".*?</form>', page.text, re.DOTALL)[0]
    return dict(re.findall(r'name="(\w+)"[^>]* value="([^"]*)"', form))


@pytest.mark.parametrize(
    ("now", "query", "earlier"),
    [
        ("2026-10-10", {"range": "month"}, "2026-09-01 2026-09-30"),
        ("2026-10-10", {"range": "last-month"}, "2026-08-01 2026-08-31"),
        ("2026-10-10", {"range": "year"}, "2025-01-01 2025-12-31"),
        ("2026-10-10", {"from": "2026-10-01", "to": "2026-12-31"}, "2026-07-01 2026-09-30"),
        ("2026-10-10", {"from": "2024-03-01", "to": "2024-03-31"}, "2024-02-01 2024-02-29"),
        ("2026-10-07", {"range": "7d"}, "2026-09-24 2026-09-30"),
        ("2026-10-10", {"from": "2026-05-01", "to": "2026-05-30"}, "2026-04-01 2026-04-30"),
    ],
)
def test_a_range_steps_back_by_its_unit_and_forward_to_itself(show, now, query, earlier):
    with time_machine.travel(f"{now} 08:00 +0000"):
        page = show(**query)
        back = follow(page, "Earlier days")
        returned = selection(follow(back, "Later days"))
    assert f"{selection(back).period.first} {selection(back).period.last}" == earlier
    assert returned.periods == selection(page).periods


def test_new_days_keep_the_week(show):
    page = show(by="week", compare="year")
    assert fields(page) == {
        "by": "week",
        "compare": "year",
        "from": "2026-10-04",
        "to": "2026-10-10",
    }
    assert selection(follow(page, "Last 90 days")).grain == "week"


@pytest.mark.parametrize("first", ["2026-10-09", "0202-10-01", "2026-02-30"])
def test_a_wrong_date_keeps_what_was_typed_and_chosen(show, first):
    asked = {"from": first, "to": "2026-10-01", "by": "week", "compare": "year"}
    page = show(status=400, **asked)
    assert fields(page) == asked
    assert (selection(page).grain, selection(page).comparison) == ("week", "year")
    assert f"<summary>{first} \N{EN DASH} 2026-10-01</summary>" in page.text
