"""What a developer's own appender gets, and each hook."""

from datetime import date, timedelta
from decimal import Decimal

import pytest
import time_machine
from django.core.management import CommandError

from appenders import Reject, Statistic
from appenders.models import DeadLetter
from appenders.scheduling.scheduler import tick
from appenders.testing import count
from tests.appenders.histories import DAY, status_of
from tests.appenders.models import Ping, Signup, Subscription
from tests.appenders.own_appenders import (
    AT_NOON,
    Pings,
    SignupFactory,
    Signups,
    Subscriptions,
    sign_up,
)
from tests.counting import command, count_all, figures

FREE, PRO = f"{DAY} / signup / free", f"{DAY} / signup / pro"


def test_late_rows_reload_and_the_cap_come_free(use):
    class Capped(Signups):
        statistics = [Statistic("signup", cap=2)]

    use(Capped)
    sign_up("free", id=1)
    sign_up("pro", id=3, fee=Decimal("9.99"))
    count_all()
    sign_up("team", id=2)
    tick()
    command("appender", "reload", "signup")
    command("appender", "run")
    assert figures() == {FREE: 1, PRO: (1, Decimal("9.99")), f"{DAY} / signup / OTHER": 1}


def test_a_plain_name_is_capped_at_a_thousand_types(use):
    use(Signups)
    Signup.objects.bulk_create(SignupFactory.build_batch(1_003))
    count_all()
    assert (len(figures()), figures()[f"{DAY} / signup / OTHER"]) == (1_001, 3)


def test_empty_keys_and_invalid_items_are_passed_over(use):
    class Items(Signups):
        def add_data_records(self, records, increments):
            for item in [(" Plan ", 1), ("plan", 0), ("", 1), (None, None), ("plan", 2**63)]:
                increments.add_item(*item, self.business_date(records[0]), "signup")
            for record_type in ("", None, 5):
                increments.add(self.business_date(records[0]), "signup", record_type, -2)

    use(Items)
    sign_up("free")
    count_all()
    assert figures() == {f"plan / 1 / {DAY} / signup / ALL": 1, f"{DAY} / signup / 5": -2}


def test_records_may_be_anything_that_has_the_time(use):
    class Shouting(Signups):
        def to_data_record(self, value):
            if value.plan != "free":
                return {"created_at": value.created_at, "plan": value.plan.upper()}
            return None

        def add_data_records(self, records, increments):
            for record in records:
                increments.add(self.business_date(record), "signup", record["plan"])

    use(Shouting)
    sign_up("free", "pro")
    count_all()
    assert figures() == {f"{DAY} / signup / PRO": 1}


def test_an_own_way_of_reading_keeps_marks_and_late_rows(use):
    class OnlyPro(Signups):
        def get_value_list(self, page_token):
            return list(Signup.objects.filter(id__gt=page_token, plan="pro").order_by("id")[:2])

        def extract_new_last_page_token(self, values, current_token):
            return values[-1].id

    use(OnlyPro)
    for row_id, plan in [(1, "pro"), (2, "free"), (4, "pro"), (5, "pro"), (6, "free")]:
        sign_up(plan, id=row_id)
    count_all()
    sign_up("pro", id=3)
    tick()
    command("appender", "reload", "signup")
    command("appender", "run")
    assert figures() == {PRO: 4}
    assert status_of("signup")["pending"] == 0
    command("appender", "verify", "signup")


def test_rows_up_to_the_default_token_are_never_counted(use):
    class FromThree(Signups):
        def default_page_token(self):
            return 2

    use(FromThree)
    for row_id in (1, 2, 3):
        sign_up("free", id=row_id)
    count_all()
    tick()
    assert figures() == {FREE: 1}


def test_a_token_that_is_a_time_works_but_cannot_be_reloaded(use):
    def ping(minutes):
        Ping.objects.create(kind="up", created_at=AT_NOON + timedelta(minutes=minutes))

    use(Pings)
    for minutes in range(3):
        ping(minutes)
    count_all()
    ping(3)
    assert status_of("ping")["page_token"] == "2026-10-04T12:02:00Z"
    assert "no difference in 3 row(s)" in command("appender", "verify", "ping")
    with pytest.raises(CommandError, match="count them twice"):
        command("appender", "reload", "ping")
    command("appender", "run")
    assert figures() == {f"{DAY} / ping / up": 4}


def test_a_token_that_does_not_move_is_an_error_and_no_double_count(use):
    class Stuck(Pings):
        def extract_new_last_page_token(self, values, current_token):
            return current_token

    use(Stuck)
    Ping.objects.create(kind="up", created_at=AT_NOON)
    with pytest.raises(CommandError, match="does not move"):
        count_all()
    assert figures() == {}


def test_a_row_without_a_time_stays_on_the_day_it_was_read(use):
    use(Signups)
    sign_up("free", created_at=None)
    with time_machine.travel(AT_NOON):
        count_all()
    command("appender", "verify", "signup")
    command("appender", "rebuild", "signup", "--noinput")
    assert figures() == {FREE: 1}


def test_a_state_appender_says_only_what_a_state_is_worth(use, settings):
    def change(day, plan, is_active=True):
        Subscription.objects.create(
            customer="a", plan=plan, is_active=is_active, changed_on=date(2026, 10, day)
        )

    settings.TIME_ZONE = "Pacific/Kiritimati"
    use(Subscriptions)
    change(1, "free")
    change(9, "pro", is_active=False)
    count_all()
    change(5, "pro")
    count_all()
    assert figures() == {
        "2026-10-01 / subscribers / free": 1,
        "2026-10-05 / subscribers / free": -1,
        "2026-10-05 / subscribers / pro": 1,
        "2026-10-09 / subscribers / pro": -1,
    }


def test_the_test_helper_returns_figures_and_writes_none(use):
    class Picky(Signups):
        def to_data_record(self, value):
            if not value.plan:
                raise Reject("No plan.")
            return value

    rows = [Signup(plan=plan, fee=Decimal(2), created_at=AT_NOON) for plan in ("pro", "pro", "")]
    counted = count(Picky, rows)
    assert (counted.values, counted.amounts) == ({PRO: 2}, {PRO: 4})
    assert counted.dead_letters == {rows[2].pk: "No plan."}
    assert (figures(), DeadLetter.objects.count()) == ({}, 0)
