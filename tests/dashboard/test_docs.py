"""Runs the examples of the two pages over the known history, and compares what they print."""

import os
import re
import shlex
import subprocess
from json import loads
from pathlib import Path

from sources.http import tokens
from tests.counting import command
from tests.dashboard.known import count_known_history
from tests.dashboard.shown import cards, cells, chart
from tests.programs import require

DOCS = Path(__file__).parents[2] / "docs"


def examples(page):
    """Each shell block that is followed by its output."""
    found = re.findall(
        r"```sh\n([^`]+)```\s+```(?:json|text)\n([^`]+)```", (DOCS / page).read_text()
    )
    assert found
    return found


def test_the_api_examples_answer_as_written(live_server):
    require("curl")
    count_known_history()
    env = os.environ | {"TOKEN": tokens.create("docs", "read"), "no_proxy": "*"}
    for script, answer in examples("api.md"):
        script = script.replace("http://127.0.0.1:8000", live_server.url)
        result = subprocess.run(["sh", "-c", script], env=env, capture_output=True, check=True)
        assert loads(result.stdout) == loads(answer)


def test_the_report_examples_print_as_written(known):
    for script, printed in examples("dashboard.md"):
        assert command(*shlex.split(script)[1:]) == printed


def test_the_example_addresses_show_their_figures(known, log_in):
    client = log_in("Analysts")
    addresses = re.findall(r"^/admin/\S+", (DOCS / "dashboard.md").read_text(), re.MULTILINE)
    by_week, products, google = map(client.get, addresses)
    assert (cards(by_week)["page_views"], chart(by_week)[-2:]) == ("7", ["1", "3"])
    assert cells(products)[1][:6] == ["Trà sen Đà Lạt", "TEA-1", "product", "101", "3", "2"]
    assert cards(google) == {"total": "1"}
