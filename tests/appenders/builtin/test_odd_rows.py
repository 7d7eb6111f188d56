"""Whatever a column's type allows, the appender judges the row and goes on."""

import json

import pytest
from django.db import connection

from sources.models import UserAction
from tests.appenders.histories import DAY, TIMES, VIEWS, pay, view
from tests.counting import command, count_all, figures, insert

pytestmark = pytest.mark.django_db


def only_on(vendor):
    if connection.vendor != vendor:
        pytest.skip(f"only {vendor} can store this")


def set_column(assignment):
    with connection.cursor() as cursor:
        cursor.execute(f"UPDATE user_action_history SET {assignment}")


def test_a_row_with_only_its_type_is_dated_by_the_database():
    insert("actions", {"action_type": "PAGE_VIEW"})
    count_all()
    assert figures()[f"{UserAction.objects.get().created_at:%Y-%m-%d} / page_view / ALL"] == 1


@pytest.mark.parametrize(
    ("vendor", "unreadable"),
    [
        ("sqlite", "last Tuesday"),
        ("mysql", "0000-00-00"),
        ("mysql", "2026-00-10"),
        ("postgresql", "infinity"),
        (None, "0001-01-01"),
        (None, "1026-10-04"),
    ],
)
def test_an_unreadable_issue_date_falls_back_to_created_at(vendor, unreadable):
    only_on(vendor or connection.vendor)
    if vendor == "mysql" and not connection.mysql_is_mariadb:
        pytest.skip("MySQL refuses zero dates")
    view()
    set_column(f"issue_date = '{unreadable}'")
    count_all()
    assert figures()["2026-12-01 / page_view / ALL"] == 1


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_a_report_of_all_time_holds_rows_of_any_year(settings, zone):
    settings.TIME_ZONE = zone
    times = ["1026-10-04", "1900-01-01", "1900-01-02", "2199-12-31", "2200-01-01", "8000-10-04"]
    for time in times:
        view(issue_date=time, created_at=time)
    count_all()
    reported = json.loads(command("report", "page_view", "--by", "type", "--format", "json"))
    assert [row["value"] for row in reported] == [len(times)]


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-10-04T23:59:59.9999Z",
        "2026-10-05 01:00:00+07:00",
        "2026-10-04",
        "2026-10-04T10:00",
        "2026-10-03 23:00:00-0500",
    ],
)
def test_sqlite_times_are_read_as_programs_spell_them(spelling):
    only_on("sqlite")
    view()
    set_column(f"issue_date = '{spelling}'")
    count_all()
    assert figures()[VIEWS] == 1


def test_bytes_that_are_no_text_block_nothing():
    only_on("sqlite")
    view()
    set_column("user_agent = NULL, url = CAST(x'2fff' AS TEXT), user_id = 'seven'")
    view()
    count_all()
    assert figures()[VIEWS] == 2
    assert figures()[f"{DAY} / page_path / /\ufffd"] == 1


@pytest.mark.skipif(connection.vendor == "postgresql", reason="it stores no NUL")
def test_an_order_number_with_a_nul_is_one_order():
    for amount in ("10", "12"):
        pay("a\0b", amount)
        count_all()
    assert figures()[f"{DAY} / order_revenue / USD"] == (1, 12)


def test_quotes_and_percent_signs_stay_text(settings):
    settings.DAYTALLY_BATCH_SIZE = 1
    nasty = "x'); DROP TABLE order_history; -- %s \\ \" é"
    pay(nasty, "5")
    pay(nasty, "5")
    pay(nasty + " ", "5")
    view(action_type="it's 100%s\\")
    count_all()
    assert figures()[f"{DAY} / order_placed / ALL"] == 2
    assert figures()[f"{DAY} / action_count / IT'S_100%S\\"] == 1


def test_long_keys_are_cut_and_long_item_types_are_passed_over():
    view(action_type="a" * 5_000, item_type="t" * 65, item_id=1)
    insert("carts", TIMES | {"cart_id": "c" * 5_000, "action": "add"})
    count_all()
    assert figures() == {
        f"{DAY} / action_count / {'A' * 191}": 1,
        f"{DAY} / cart_with_products / ALL": 1,
    }
