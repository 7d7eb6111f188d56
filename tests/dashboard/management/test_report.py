import json

import pytest
from django.core.management import CommandError

from tests.counting import command, count_all, insert
from tests.dashboard.known import paid

WEEK = ["--from", "2026-10-05", "--to", "2026-10-07"]


def report(*words):
    return json.loads(command("report", *words, "--format", "json"))


def test_by_day_includes_both_ends_and_fills_empty_days(known):
    assert report("page_view", *WEEK) == [
        {"date": "2026-10-05", "value": 3},
        {"date": "2026-10-06", "value": 0},
        {"date": "2026-10-07", "value": 2},
    ]


def test_types_and_items_come_largest_first_over_all_time(known):
    assert report("traffic_channel", "--by", "type")[0] == {"record_type": "DIRECT", "value": 5}
    assert report("page_view", "--by", "item") == [
        {"item_type": "product", "item_id": 101, "value": 2},
        {"item_type": "product", "item_id": 102, "value": 1},
    ]


def test_visitors_by_type_are_distinct_and_by_day_have_a_row_a_kind(known):
    assert report("unique_visitor", "--by", "type", *WEEK) == [
        {"record_type": "IP", "value": 3},
        {"record_type": "USER", "value": 1},
    ]
    assert report("unique_visitor", *WEEK)[:2] == [
        {"date": "2026-10-05", "record_type": "IP", "value": 2},
        {"date": "2026-10-05", "record_type": "USER", "value": 1},
    ]


def test_each_currency_has_its_row_on_a_day(known):
    assert report("order_revenue", "--from", "2026-10-07") == [
        {"date": "2026-10-07", "record_type": "USD", "value": 1, "decimal_value": "10.0100"},
        {"date": "2026-10-07", "record_type": "VND", "value": 1, "decimal_value": "250000.0000"},
    ]


def test_money_adds_up_exactly_past_what_a_float_holds(db):
    days = [f"2026-09-{day:02}" for day in range(1, 31)]
    insert("orders", *(paid(day, day, "99999999999.9999") for day in days))
    count_all()
    assert report("order_revenue", "--by", "type")[0]["decimal_value"] == "2999999999999.9970"


def test_a_statistic_of_items_alone_is_reported_by_day_too(known):
    assert report("sold_quantity") == [{"date": "2026-10-05", "value": 3}]


@pytest.mark.parametrize("name", ["page_view", "order_revenue", "unique_visitor"])
@pytest.mark.parametrize("by", ["day", "type"])
def test_an_empty_statistic_has_no_rows(db, name, by):
    assert report(name, "--by", by) == []


def test_the_table_names_items_and_csv_keeps_formulas_as_text(known):
    assert "Trà sen Đà Lạt" in command("report", "page_view", "--by", "item")
    printed = command("report", "utm_campaign", "--by", "type", "--format", "csv")
    assert printed == "record_type,value\n'=1+1,1\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["views"], "There is no statistic “views”. There are: action_count"),
        (["page_path", "--by", "item"], "not kept per item"),
        (["page_view", "--from", "05/10/2026"], "YYYY-MM-DD"),
        (["page_view", "--from", "2026-10-07", "--to", "2026-10-05"], "is after the last"),
    ],
)
def test_a_bad_question_gets_one_message(db, words, message):
    with pytest.raises(CommandError, match=message):
        report(*words)


def test_a_report_of_too_many_days_and_currencies_is_refused(db):
    insert("orders", *(paid("2026-10-05", f"A{n}", "1", f"C{n}") for n in range(10)))
    count_all()
    with pytest.raises(CommandError, match="Choose fewer days"):
        report("order_revenue", "--from", "1900-01-01", "--to", "2199-12-31")
