"""Reads the chart with a mouse, a finger and the keyboard."""

from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.counting import count_all, insert
from tests.dashboard.known import PAGES, paid

WEEK = f"{PAGES}?range=7d&metric=page_views"


def test_the_mouse_shows_and_marks_the_nearest_point(page):
    page.goto(WEEK)
    plot, tooltip = page.locator("#dt-plot"), page.locator("#dt-tooltip")
    box = plot.bounding_box()
    for sixths, shown in [
        (5.9, "Sat, Oct 10, 2026 (unfinished)0"),
        (0.6, "Mon, Oct 5, 20263Mon, Sep 28, 20260"),
        (3.4, "Wed, Oct 7, 20262Wed, Sep 30, 20262"),
    ]:
        plot.hover(position={"x": box["width"] * sixths / 6, "y": 100})
        expect(tooltip).to_be_visible()
        expect(tooltip).to_have_text(shown)
    # The middle day's 2 views, on an axis from 0 to 3.
    dot = page.locator("#dt-crosshair .now").bounding_box()
    assert dot["x"] + dot["width"] / 2 == pytest.approx(box["x"] + box["width"] / 2, abs=1)
    assert dot["y"] + dot["height"] / 2 == pytest.approx(box["y"] + box["height"] / 3, abs=1)
    page.locator(".dt-chart-panel h2").hover()
    expect(tooltip).to_be_hidden()
    expect(page.locator("#dt-crosshair .now")).to_be_hidden()


def test_a_tap_shows_its_figure_until_a_tap_elsewhere(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{PAGES}?from=2026-10-05&to=2026-10-13&compare=none&metric=page_views")
    plot, tooltip = page.locator("#dt-plot"), page.locator("#dt-tooltip")
    width = plot.bounding_box()["width"]
    for eighths, shown in [(2, "Wed, Oct 7, 20262"), (7, "Mon, Oct 12, 2026—")]:
        plot.tap(position={"x": width * eighths / 8, "y": 100})
        expect(tooltip).to_be_in_viewport(ratio=1)
        expect(tooltip).to_have_text(shown)
    page.locator(".dt-chart-panel h2").tap()
    expect(tooltip).to_be_hidden()


def test_the_keyboard_walks_through_the_points(page):
    page.goto(WEEK)
    tooltip = page.locator("#dt-tooltip")
    page.get_by_role("link", name="CSV: Page views").focus()
    for key, shown in [
        ("Tab", "Sat, Oct 10, 2026 (unfinished)0"),
        ("Home", "Sun, Oct 4, 20260Sun, Sep 27, 20260"),
        ("ArrowLeft", "Sun, Oct 4, 20260Sun, Sep 27, 20260"),
        ("ArrowRight", "Mon, Oct 5, 20263Mon, Sep 28, 20260"),
        ("End", "Sat, Oct 10, 2026 (unfinished)0"),
        ("ArrowLeft", "Fri, Oct 9, 20260Fri, Oct 2, 20260"),
    ]:
        page.keyboard.press(key)
        expect(tooltip).to_be_visible()
        expect(tooltip).to_have_text(shown)
    for key in ("Escape", "Tab"):
        page.keyboard.press("Home")
        page.keyboard.press(key)
        expect(tooltip).to_be_hidden()


def test_days_are_labelled_legibly_at_every_width(page):
    insert("orders", paid("2026-10-06", "B1", "31250000000", "VND"))
    count_all()
    page.get_by_role("button", name="Tiếng Việt").click()
    expect(page.locator("h1")).to_have_text("Tổng quan")
    page.goto(f"{PAGES}?from=2025-10-01&to=2026-10-10&by=month&metric=revenue:VND")
    for width in (340, 500, 700, 768, 1150, 1280):
        page.set_viewport_size({"width": width, "height": 700})
        panel = page.locator(".dt-chart-panel").bounding_box()
        labels = [each.bounding_box() for each in page.locator("#dt-plot text:visible").all()]
        edges = [edge for box in labels for edge in (box["x"], box["x"] + box["width"])]
        assert len(labels) >= 3
        assert all(a < b for a, b in pairwise([panel["x"], *edges, panel["x"] + panel["width"]]))
