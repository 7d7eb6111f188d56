"""A changed world stops the appender with its cure, and the cure works."""

import pytest
from django.core.management import CommandError

from appenders.scheduling.scheduler import tick
from sources.models import Order, UserAction
from tests.appenders.histories import DAY, VIEWS, pay, status_of, view, views
from tests.appenders.own_appenders import Signups, sign_up
from tests.counting import all_time, command, count_all, figures, sums_of_days

pytestmark = pytest.mark.django_db


class Renamed(Signups):
    name = "registration"


@pytest.mark.parametrize("new_ids", [[1], [1, 2, 3, 4], [7, 8]])
def test_a_refilled_table_stops_its_appender_until_a_rebuild_from_scratch(new_ids):
    views(1, 2, 3)
    count_all()
    UserAction.objects.all().delete()
    for row_id in new_ids:
        view(id=row_id, created_at="2026-12-02T00:00:00Z")
    tick()
    assert "--from-scratch" in status_of("user_action")["last_error"]
    assert figures()[VIEWS] == 3
    with pytest.raises(CommandError, match="emptied and refilled"):
        command("appender", "start", "user_action")

    command("appender", "rebuild", "--all", "--from-scratch", "--noinput")
    view(id=20)
    command("appender", "run")
    assert figures()[VIEWS] == len(new_ids) + 1


def test_deleting_the_oldest_or_the_newest_row_stops_nothing():
    views(1, 2, 3)
    count_all()
    UserAction.objects.exclude(id=2).delete()
    views(4)
    command("appender", "run")
    assert figures()[VIEWS] == 4


@pytest.mark.parametrize("column", ["issue_date", "created_at"])
@pytest.mark.parametrize("amounts", [[None], [None, "1"], ["1", None], [None, "1", None]], ids=str)
def test_correcting_the_date_of_the_first_or_newest_dead_letter_stops_nothing(amounts, column):
    for number, amount in enumerate(amounts):
        pay(f"order {number}", amount)
    count_all()
    Order.objects.filter(amount=None).update(amount=1, **{column: "2026-11-01T00:00:00Z"})
    command("appender", "run", "order")
    command("appender", "retry", "order")
    pay("later", "1")
    command("appender", "run", "order")
    assert all_time()["ezyrating_statistic_order_paid", "ALL"] == len(amounts) + 1
    command("appender", "verify", "order")


@pytest.mark.parametrize("row_id", [1, 3])
def test_editing_the_date_of_the_first_or_newest_counted_row_is_for_verify_and_rebuild(row_id):
    views(1, 2, 3)
    count_all()
    UserAction.objects.filter(id=row_id).update(issue_date="2026-10-01T12:00:00Z")
    command("appender", "run")
    with pytest.raises(CommandError, match="difference"):
        command("appender", "verify", "user_action")
    command("appender", "rebuild", "user_action", "--noinput")
    assert figures()[VIEWS] == 2


@pytest.mark.parametrize(
    ("column", "changed"), [("issue_date", [1, 2, 3]), ("created_at", [3]), ("created_at", [1])]
)
def test_a_refill_that_keeps_some_of_the_times_is_caught(column, changed):
    views(1, 2, 3)
    count_all()
    UserAction.objects.all().delete()
    for row_id in (1, 2, 3):
        view(id=row_id, **({column: "2026-11-01T00:00:00Z"} if row_id in changed else {}))
    with pytest.raises(CommandError, match="emptied and refilled"):
        command("appender", "run", "user_action")


def test_a_new_time_zone_stops_counting_until_a_rebuild(settings):
    view(issue_date=f"{DAY}T20:00:00Z", user_id=1)
    count_all()
    settings.TIME_ZONE = "Asia/Ho_Chi_Minh"
    view(issue_date=f"{DAY}T21:00:00Z", user_id=1)
    tick()
    assert status_of("user_action")["state"] == "error"
    assert "appender rebuild user_action" in status_of("user_action")["last_error"]
    with pytest.raises(CommandError, match="recount all days"):
        command("appender", "rebuild", "user_action", "--noinput", "--from", DAY)

    command("appender", "rebuild", "--all", "--noinput")
    tick()
    assert VIEWS not in figures()
    assert figures()["2026-10-05 / page_view / ALL"] == 2
    assert figures()["2026-10-05 / unique_visitor / USER"] == 1
    assert all_time() == sums_of_days()


def test_a_renamed_appender_refuses_to_start_and_can_keep_its_old_place(use):
    class Keeping(Renamed):
        def get_appender_name_prefix(self):
            return "signup"

    use(Signups)
    sign_up("free")
    count_all()
    use(Renamed)
    with pytest.raises(CommandError, match="get_appender_name_prefix"):
        count_all()
    use(Keeping)
    sign_up("free")
    count_all()
    assert figures() == {f"{DAY} / signup / free": 2}


def test_a_renamed_appender_can_count_anew(use):
    use(Signups)
    sign_up("free")
    count_all()
    use(Renamed)
    command("appender", "rebuild", "registration", "--from-scratch", "--noinput")
    sign_up("free")
    count_all()
    assert figures() == {f"{DAY} / signup / free": 2}
