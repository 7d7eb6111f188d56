"""A changed world stops the appender with its cure, and the cure works."""

import pytest
from django.core.management import CommandError

from appenders.scheduler import tick
from sources.models import UserAction
from tests.appenders.histories import DAY, VIEWS, status_of, view, views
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
