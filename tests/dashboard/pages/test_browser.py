"""Clicks through the dashboard in Chromium. A console error or a foreign request fails a test."""

from pathlib import Path

import pytest
from django.db import connections
from playwright.sync_api import expect, sync_playwright

from sources.models import Item
from tests.counting import count_all, insert
from tests.dashboard.known import MARKUP, PAGES, count_known_history, paid
from tests.programs import require

expect.set_options(timeout=30_000)


@pytest.fixture
def page(live_server, member_of, monkeypatch):
    count_known_history()
    member_of("Analysts")
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop here
    errors, requests = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=require("chromium"))
        page = browser.new_page(base_url=live_server.url, locale="en-US", has_touch=True)
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.on("pageerror", errors.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto("/admin/")
        page.get_by_label("Username").fill("Analysts")
        page.get_by_label("Password").fill("pw")
        page.get_by_role("button", name="Log in").click()
        expect(page.locator("#dt-plot .main-svg").first).to_be_visible()
        yield page
        browser.close()
        connections.close_all()  # inside that loop, Django opened connections of their own
    assert errors == []
    assert [url for url in requests if not url.startswith(live_server.url)] == []


def card(page, key):
    return page.locator(f'[data-card="{key}"] .dt-value')


def click(page, name):
    page.get_by_role("link", name=name, exact=True).click()
    page.wait_for_load_state()


def test_a_range_is_chosen_charted_exported_and_kept_across_pages(page):
    expect(card(page, "page_views")).to_have_text("7")
    page.locator("#dt-range summary").click()
    click(page, "Last 7 days")
    expect(card(page, "page_views")).to_have_text("5")
    page.locator('[data-card="page_views"]').click()
    expect(page.locator(".dt-chart-panel h2")).to_have_text("Page views")
    page.locator("#dt-plot .nsewdrag").hover(force=True)
    expect(page.locator("#dt-tooltip")).to_have_text("Wed, Oct 7, 20262Wed, Sep 30, 20262")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV: Page views").click()
    assert "2026-10-05,2026-10-05,3," in Path(download.value.path()).read_text()

    page.locator("#dt-range summary").click()
    page.get_by_label("From", exact=True).fill("2026-10-06")
    page.get_by_role("button", name="Show these days").click()
    expect(card(page, "page_views")).to_have_text("2")
    click(page, "Week")
    page.get_by_text("Show as a table").click()
    expect(page.locator(".dt-chart-table tbody tr")).to_have_count(1)
    click(page, "Sales")
    expect(card(page, "revenue:USD")).to_have_text("$10.01")
    page.go_back()
    click(page, "Earlier days")
    expect(card(page, "page_views")).to_have_text("3")


def test_rows_lead_to_their_own_pages_and_visitors_text_stays_text(page):
    click(page, "Content")
    click(page, f"{MARKUP} product")
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(card(page, "page_views")).to_have_text("1")
    click(page, "Content")
    click(page, f"/{MARKUP}")
    expect(page.locator(".dt-chart-panel h2")).to_have_text(f"/{MARKUP}")
    page.get_by_label("Statistic", exact=True).select_option("order_revenue")
    page.get_by_role("button", name="Show", exact=True).click()
    expect(card(page, "amount:VND")).to_have_text("₫250,000")
    page.goto(f"{PAGES}sales/?range=7d&metric=revenue:{MARKUP}")
    page.locator("#dt-plot .nsewdrag").hover(force=True)
    expect(page.locator("#dt-tooltip")).to_contain_text(MARKUP)
    page.goto(f"{PAGES}content/?range=7d&table=page_path")
    page.get_by_role("searchbox").fill("TEA")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_text(["/tea 2 40%"], use_inner_text=True)


def test_the_keyboard_charts_a_card_and_shows_its_formula_and_active_now_is_live(page):
    page.get_by_role("link", name="Engagement rate").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Engaged views ÷ page views.")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_text("Engaged views ÷ page views.")).to_be_hidden()
    page.clock.install()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".dt-chart-panel h2")).to_have_text("Engagement rate")
    expect(card(page, "active_now")).to_have_text("0")
    insert("actions", {"action_type": "CLICK", "user_id": 1, "created_at": "2026-10-10 12:00:00"})
    page.clock.fast_forward(10_000)
    expect(card(page, "active_now")).to_have_text("1")


def test_every_page_fits_a_phone_in_vietnamese_and_in_the_dark(page):
    page.set_viewport_size({"width": 340, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.get_by_role("button", name="Tiếng Việt").click()
    expect(page.locator("h1")).to_have_text("Tổng quan")
    expect(card(page, "revenue:VND")).to_have_text("250.000 ₫")
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 17, 25)")
    item = "item/?item_type=product&item_id=102"
    for path in ("", "acquisition/", "audience/", "content/", "sales/", "explorer/", item):
        page.goto(PAGES + path)
        page.locator("#dt-range summary").click()
        assert page.evaluate("document.documentElement.scrollWidth") == 340, path


# The texts that take several lines, or that reach out of their card or table.
UNREADABLE = """(elements, mayWrap) => elements.filter((element) => {
  const range = new Range();
  range.selectNodeContents(element);
  const { right } = element.closest(".dt-card, th, td").getBoundingClientRect();
  const lines = [...range.getClientRects()];
  return lines.some((line) => line.right > right + 1 || (!mayWrap && line.top > lines[0].top));
}).map((element) => element.textContent)"""


def test_amounts_and_names_are_whole_at_every_width(page):
    insert("orders", paid("2026-10-06", "B1", "31250000000", "VND"))
    Item.objects.filter(item_id=101).update(name="Buôn Ma Thuột Robusta, whole beans, 500 g")
    count_all()
    page.goto(f"{PAGES}sales/")
    expect(card(page, "revenue:VND")).to_have_text("₫31,250,250,000")
    for width in (360, 500, 768, 1024, 1280):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.locator(".dt-value, .dt-ranking td").evaluate_all(UNREADABLE, False) == []
        assert page.locator(".dt-ranking bdi").evaluate_all(UNREADABLE, True) == []


def test_a_tap_on_the_chart_shows_its_figure_and_days_to_come_are_not_drawn(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{PAGES}?from=2026-10-05&to=2026-10-13&compare=none&metric=page_views")
    area, tooltip = page.locator("#dt-plot .nsewdrag"), page.locator("#dt-tooltip")
    width = area.bounding_box()["width"]
    for eighths, shown in [(2, "Wed, Oct 7, 20262"), (7, "Mon, Oct 12, 2026—")]:
        area.tap(position={"x": width * eighths / 8, "y": 100}, force=True)
        expect(tooltip).to_be_visible()
        expect(tooltip).to_have_text(shown)
    page.locator(".dt-chart-panel h2").tap()
    expect(tooltip).to_be_hidden()
    drawn = page.locator("#dt-plot").evaluate("(plot) => plot.data.at(-1).y.slice(4)")
    assert drawn == [0, 0, None, None, None]
