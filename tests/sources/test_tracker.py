"""The tracker in real Chromium, on pages of another origin than Daytally's."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.db import connections
from playwright.sync_api import sync_playwright

from sources.models import UserAction
from tests.counting import all_time, count_all, figures
from tests.processes import wait_until
from tests.programs import require
from tests.sources.stored import BROWSER

PAGE = """<!doctype html>
<script defer src="{daytally}/t.js" data-item-type="product" data-item-id="7"></script>
<body style="margin: 0; height: 2000px">
<a id="away" href="/second">Second</a>
<p data-item-type="product" data-item-id="8"><button data-daytally="ADD_TO_CART"><b>Add</b></button>
"""
SET_VISIBILITY = """state => {
    Object.defineProperty(document, "visibilityState", {value: state, configurable: true});
    document.dispatchEvent(new Event("visibilitychange", {bubbles: true}));
}"""


@pytest.fixture(scope="module")
def shop(live_server):
    class Pages(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(PAGE.format(daytally=live_server.url).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def page(transactional_db, settings, monkeypatch):
    settings.DAYTALLY_DOMAINS = ["127.0.0.1"]
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop here
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=require("chromium"),
            # On the command line, the agent also holds for requests that outlive their page.
            args=[f"--user-agent={BROWSER}"],
            ignore_default_args=["--disable-back-forward-cache"],
        )
        yield browser.new_context(viewport={"width": 800, "height": 500}).new_page()
        browser.close()
        connections.close_all()  # inside that loop, Django opened connections of their own


def sent(action_type, count, **columns):
    """Waits for that many actions, and finds no more."""
    rows = UserAction.objects.filter(action_type=action_type, **columns).order_by("id")
    wait_until(lambda: rows.count() >= count, 30, lambda: str(list(UserAction.objects.values())))
    assert rows.count() == count
    return list(rows)


def paths(views):
    return ["/" + view.url.split("/", 3)[3] for view in views]


def test_a_visit_reaches_the_statistics(page, shop):
    page.goto(f"{shop}/mug?utm_campaign=Sale&token=s3", referer="http://www.google.com/?q=mug")
    page.click("button b")
    page.click("button b")
    for depth in (1000, 200):
        page.evaluate(f"scrollTo(0, {depth}); new Promise(d => addEventListener('scroll', d))")
    assert page.context.cookies() == []
    page.close(run_before_unload=True)
    sent("PAGE_TIME", 1, scroll_depth__isnull=False)
    sent("ADD_TO_CART", 2)
    sent("ENGAGED_VIEW", 1)
    assert paths(sent("PAGE_VIEW", 1)) == ["/mug?utm_campaign=Sale"]

    count_all()
    totals = {
        (name.removeprefix("ezyrating_statistic_"), kind): n
        for (name, kind), n in all_time().items()
    }
    assert totals["action_time", "PAGE_TIME"] > 0
    assert (
        totals.items()
        >= {
            ("page_view", "ALL"): 1,
            ("engaged_view", "ALL"): 1,
            ("scroll_depth_sum", "ALL"): 75,
            ("scroll_depth_sample_count", "ALL"): 1,
            ("traffic_source", "Google"): 1,
            ("utm_campaign", "sale"): 1,
            ("browser_name", "CHROME"): 1,
        }.items()
    )
    of_items = {(key.split(" / ")[1], key.split(" / ")[-1]) for key in figures()}
    assert {("7", "PAGE_VIEW"), ("8", "ADD_TO_CART")} <= of_items


def test_each_single_page_navigation_is_one_view_and_a_fragment_is_none(page, shop):
    page.goto(f"{shop}/a?utm_source=x")
    steps = [
        ("history.replaceState(null, '', '/a'); location.hash = 'x'", 1),
        ("history.pushState(null, '', '/b'); history.pushState(null, '', '/b')", 2),
        ("history.pushState(null, '', '/b#y'); history.replaceState(null, '', '/b?s=1')", 2),
        ("history.pushState(null, '', '/c'); document.body.dataset.itemType = 'post'", 3),
        ("history.back()", 4),
        ("history.forward()", 5),
    ]
    for script, views in steps:
        sent("PAGE_VIEW", 1, url__contains="/a")
        page.evaluate(script)
        found = sent("PAGE_VIEW", views)
    assert paths(found) == ["/a?utm_source=x", "/b", "/c", "/b", "/c"]
    assert [view.item_type for view in found[:3]] == ["product", None, "post"]
    assert found[1].referrer == f"{shop}/a"


def test_going_back_to_a_kept_page_is_one_view(page, shop):
    page.goto(f"{shop}/first")
    sent("PAGE_VIEW", 1)
    page.click("#away")
    sent("PAGE_VIEW", 2)
    page.evaluate("history.back()")
    assert paths(sent("PAGE_VIEW", 3)) == ["/first", "/second", "/first"]


def test_only_visible_seconds_count_and_ten_of_them_engage(page, shop):
    page.clock.install(time=0)
    page.clock.pause_at(60)
    page.goto(shop)
    for state, milliseconds in [("visible", 6000), ("hidden", 60_000), ("visible", 3000)]:
        page.evaluate(SET_VISIBILITY, state)
        page.clock.run_for(milliseconds)
    page.evaluate("daytally('MARK')")
    sent("MARK", 1)
    sent("ENGAGED_VIEW", 0)
    page.clock.run_for(20_000)
    sent("ENGAGED_VIEW", 1)
    page.evaluate(SET_VISIBILITY, "hidden")
    assert sorted(action.action_time for action in sent("PAGE_TIME", 2)) == [6000, 23_000]


def test_a_prerendered_page_is_a_view_once_it_is_shown(page, shop):
    page.add_init_script("Object.defineProperty(document, 'prerendering', {value: true})")
    requests = []
    page.on("request", lambda request: requests.append(request.method))
    page.goto(shop, wait_until="networkidle")
    assert "POST" not in requests
    page.evaluate("document.dispatchEvent(new Event('prerenderingchange'))")
    sent("PAGE_VIEW", 1)
