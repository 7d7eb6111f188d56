from datetime import datetime, timedelta

import pytest
import time_machine

from appenders.operations import jobs
from appenders.scheduling.scheduler import tick
from sources.models import Order, PostView, UserAction
from stats.storage.visitors import daily_sets
from tests.appenders.histories import TIMES, VIEWS, pay, status_of, view
from tests.counting import all_time, command, count_all, figures, insert, sums_of_days

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _on_the_first_of_december():
    with time_machine.travel("2026-12-01T12:00:00Z"):
        yield


def test_only_old_counted_actions_and_post_views_go_and_every_figure_stays():
    view(user_id=1)
    view(action_type=None)
    view(user_id=1, issue_date="2026-11-01T00:00:00Z")
    insert("post-views", TIMES | {"term_ids": "3"})
    pay("a", "5")
    count_all()
    before, visitors = figures(), daily_sets("USER")
    view()

    assert "deleted 1 row(s); kept 2" in command("prune", "--older-than", 30)
    assert [model.objects.count() for model in (UserAction, PostView, Order)] == [3, 0, 1]
    command("appender", "verify", "--all")
    command("appender", "rebuild", "--all", "--noinput")
    assert (figures(), daily_sets("USER")) == (before, visitors)
    command("appender", "reload", "--all")
    command("appender", "run")
    assert figures()[VIEWS] == 2
    assert all_time() == sums_of_days()


def test_a_row_stays_until_every_reader_has_counted_it():
    view()
    command("appender", "start", "user_action")
    command("appender", "run")
    command("prune", "--older-than", 1)
    assert UserAction.objects.count() == 1


def test_counting_goes_on_after_everything_was_pruned():
    view()
    count_all()
    command("prune", "--older-than", 1)
    view()
    tick()
    assert (figures()[VIEWS], status_of("user_action")["state"]) == (2, "started")


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles"])
def test_a_new_time_zone_after_a_prune_keeps_the_total(settings, zone):
    for time in ("10-31T23:00", "11-01T01:00", "11-05T20:00"):
        view(issue_date=f"2026-{time}:00Z")
    count_all()
    command("prune", "--older-than", 30)
    settings.TIME_ZONE = zone
    command("appender", "rebuild", "--all", "--noinput")
    assert all_time()["ezyrating_statistic_page_view", "ALL"] == 3
    command("appender", "verify", "--all")


@pytest.mark.parametrize(
    ("zone", "midnight"),
    [
        ("Asia/Ho_Chi_Minh", "10-31T17"),
        ("America/Los_Angeles", "11-01T07"),
        ("Etc/UTC", "11-01T00"),
    ],
)
def test_the_days_are_cut_at_the_sites_own_midnight(settings, zone, midnight):
    settings.TIME_ZONE = zone
    first_kept = datetime.fromisoformat(f"2026-{midnight}:00:00Z")
    for moment in (first_kept - timedelta(seconds=1), first_kept):
        view(issue_date=moment, created_at=moment)
    count_all()
    before = figures()
    command("prune", "--older-than", 30)
    assert [row.issue_date for row in UserAction.objects.all()] == [first_kept]
    command("appender", "verify", "--all")
    command("appender", "rebuild", "--all", "--noinput")
    assert figures() == before


def test_retention_is_off_until_it_is_set(settings):
    view()
    count_all()
    tick()
    jobs.apply_retention()
    assert UserAction.objects.count() == 1
    settings.DAYTALLY_RETENTION_DAYS = 30
    jobs.apply_retention()
    assert UserAction.objects.count() == 0
