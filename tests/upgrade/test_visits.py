"""Visits are filled from the history that 0.1.0 left. Those of its pruned day are not known."""

import json
from datetime import UTC, date
from random import Random

import pytest

from tests.nodes import Node
from tests.questions import known
from tests.questions.histories import DAYS, METRICS, random_history
from tests.questions.recount import STATISTICS, Recount, assert_same_rows
from tests.upgrade import dumps, files
from tests.upgrade.record import RELEASE

PRUNED = "2025-03-01"
STRAY = {
    "issue_date": f"{PRUNED} 12:00:00",
    "action_type": "PAGE_VIEW",
    "ip_address": "203.0.113.9",
    "url": "/",
}
#: Worked out from files.py. On the 10th one reader has two views. On the 11th she comes from two
#: sources. On the 12th a user signs up. The views of the 13th and the 25th have no visitor.
FILLED = {
    ("2025-03-10", "visitor"): 1,
    ("2025-03-10", "visit"): 1,
    ("2025-03-11", "visitor"): 1,
    ("2025-03-11", "visit"): 2,
    ("2025-03-11", "bounce"): 2,
    ("2025-03-12", "visitor"): 1,
    ("2025-03-12", "visit"): 1,
}


@pytest.fixture
def node(database_server, tmp_path):
    """Not yet migrated."""
    database = database_server.new_database()
    dumps.restore(database, RELEASE)
    return Node(tmp_path, database, DAYTALLY_SEARCH_PARAMETERS="q")


def ask(node, *questions):
    """The rows and the unknown days of each."""
    script = (
        "import datetime, json; from stats import query; "
        f"answers = [query(**each) for each in {questions!r}]; "
        "print(json.dumps([(a.rows, a.unknown_days) for a in answers], default=str))"
    )
    return json.loads(node.run("shell", "-v0", "-c", script))


def statistics(node):
    rows = node.database.query(
        "SELECT statistic_date, statistic_name, record_value FROM ezyrating_daily_statistics"
    )
    return {(str(day), name): value for day, name, value in rows if value and name in STATISTICS}


def test_migrate_and_counting_fill_the_visits_of_the_history_that_is_there(node):
    new_columns = {"country": None, "properties": None}
    rows = [
        row | new_columns | {"id": 10_000 + number}
        for number, row in enumerate(random_history(Random(5), UTC, sittings=60))
    ]
    node.database.insert("user_action_history", [_as_0_1_0_has_it(row) for row in rows])
    recount = Recount(known.actions_of(rows), UTC)
    assert len(recount.visits) > 10

    node.run("migrate")
    [(_, unknown)] = ask(node, {"metrics": ["visits"]})
    assert unknown == [PRUNED, *(f"2025-03-{day}" for day in (10, 11, 12, 13))]

    node.run("appender", "run")
    assert statistics(node) == FILLED | recount.statistics()
    later = {"metrics": METRICS, "by": ["country", "source", "page"], "first": DAYS[0]}
    march = {"metrics": ["visits", "page_views"], "by": ["source"], "last": date(2025, 3, 31)}
    (of_later, none), (of_march, unknown) = ask(node, later, march)
    assert_same_rows(of_later, recount.answer(**later), later["by"])
    assert {row["source"]: (row["visits"], row["page_views"]) for row in of_march} == {
        "DIRECT": (1, 2 + files.CAMPAIGNS),
        "Facebook": (2, 2),
        "TikTok": (1, 1),
        "Google": (0, 1),
    }
    assert (none, unknown) == ([], [PRUNED])
    node.run("appender", "verify", "--all")


def _as_0_1_0_has_it(row):
    times = {name: row[name] for name in ("issue_date", "created_at") if row[name]}
    spelled = {name: str(time.replace(tzinfo=None)) for name, time in times.items()}
    return {k: v for k, v in (row | spelled).items() if k not in ("country", "properties")}


@pytest.mark.parametrize("stray_row", ["is left", "arrives later"])
def test_one_old_row_does_not_pass_for_the_visits_of_a_pruned_day(node, stray_row):
    if stray_row == "is left":
        node.database.insert("user_action_history", [STRAY])
    node.run("migrate")
    node.run("appender", "run")
    if stray_row == "arrives later":
        node.database.insert("user_action_history", [STRAY])
        node.run("appender", "run")

    def check():
        node.run("appender", "verify", "--all")
        assert statistics(node) == FILLED
        that_day = {"metrics": ["page_views", "visits"], "last": date(2025, 3, 1)}
        assert ask(node, that_day | {"by": ["day"]}, that_day | {"where": ["page=/"]}) == [
            [[{"day": PRUNED, "page_views": 3, "visits": None}], [PRUNED]],
            [[], [PRUNED]],
        ]

    check()
    node.run("appender", "rebuild", "visit", "--noinput")
    check()
