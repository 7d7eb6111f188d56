"""Two runners, a stop or a crash can neither double nor lose a row."""

from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from appenders.engine import fence
from appenders.engine.runner import Runner
from appenders.errors import Fenced, Refusal
from appenders.models import Checkpoint, DeadLetter
from appenders.operations import counting
from appenders.registry import get_appender
from appenders.scheduling.scheduler import tick
from tests.appenders.histories import VIEWS, status_of, view, views
from tests.counting import all_time, command, count_all, figures

pytestmark = pytest.mark.django_db


def runner():
    return Runner(get_appender("user_action"), fence.load_checkpoint("user_action"))


def test_a_runner_that_read_an_old_version_is_rolled_back():
    views(1, 2)
    slow, quick = runner(), runner()
    quick.count_new_rows()
    views(3)
    with pytest.raises(Fenced):
        slow.count_new_rows()
    assert figures()[VIEWS] == 2


def test_no_batch_is_saved_after_stop():
    views(1)
    command("appender", "start", "user_action")
    in_hand = runner()
    command("appender", "stop", "user_action")
    with pytest.raises(Fenced):
        in_hand.count_new_rows()
    tick()
    assert figures() == {}


@pytest.mark.parametrize(
    "table", ["ezy_data_record_counts", "daytally_visitor_set", "daytally_mark_chunk"]
)
def test_a_failure_in_the_middle_of_a_save_leaves_nothing_and_is_tried_again(table):
    def fail(execute, sql, *rest):
        if sql.startswith("INSERT") and table in sql:
            raise OperationalError("Lock wait timeout exceeded")
        return execute(sql, *rest)

    view(ip_address="203.0.113.1")
    command("appender", "start", "user_action")
    with connection.execute_wrapper(fail):
        tick()
    assert (figures(), all_time(), DeadLetter.objects.count()) == ({}, {}, 0)
    assert "Lock wait" in status_of("user_action")["last_error"]
    tick()
    assert figures()[VIEWS] == figures()["2026-10-04 / unique_visitor / IP"] == 1
    assert status_of("user_action")["last_error"] == ""


def test_a_lease_pauses_counting_until_it_runs_out():
    views(1)
    command("appender", "start", "user_action")
    with fence.Lease("user_action") as lease:
        tick()
        assert figures() == {}
        Checkpoint.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
        tick()
        assert figures()[VIEWS] == 1
        with pytest.raises(Refusal, match="ran out"):
            lease.renew()


def test_a_node_that_is_not_primary_counts_nothing(settings):
    settings.DAYTALLY_PRIMARY = False
    views(1)
    command("appender", "start", "--all")
    tick()
    with pytest.raises(Refusal, match="DAYTALLY_PRIMARY"):
        counting.catch_up(get_appender("user_action"))
    assert figures() == {}


def test_an_idle_tick_writes_only_its_heartbeat():
    views(1, 3)
    count_all()
    tick()
    with CaptureQueriesContext(connection) as queries:
        tick()
    (write,) = [
        query["sql"] for query in queries if not query["sql"].startswith(("SELECT", "WITH"))
    ]
    assert "daytally_heartbeat" in write


def test_a_backlog_leaves_the_other_appenders_their_turn(settings, monkeypatch):
    settings.DAYTALLY_BATCH_SIZE = 1
    monkeypatch.setattr("appenders.scheduling.scheduler.SLICE_SECONDS", 0.5)
    for _ in range(300):
        view(item_type="product", item_id=1)
    command("appender", "start", "--all")
    assert tick() is True
    assert 0 < figures()[VIEWS] < 300
    assert figures()[f"product / 1 / {VIEWS}"] > 0
