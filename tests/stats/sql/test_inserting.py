from datetime import UTC, date, datetime

import polars as pl
import pytest
from django.db import DataError, connection
from hypothesis import example, given
from hypothesis import strategies as st

from sources.models import Order, UserAction
from stats import sql
from stats.models import DailyItemStatistic
from tests.stats.sql.values import AWKWARD, INTEGERS, amounts, texts

pytestmark = pytest.mark.django_db

TIMES = st.datetimes(timezones=st.just(UTC)).filter(lambda time: 1000 < time.year < 9999)
ORDER = {
    "order_id": pl.String,
    "import_id": pl.Int64,
    "amount": pl.Decimal(24, 4),
    "issue_date": pl.Datetime("us", "UTC"),
}
ORDERS = st.tuples(
    *(st.none() | values for values in (texts(), st.integers(-9, 9), amounts(24), TIMES))
)
FIGURE = {
    "record_type": pl.String,
    "item_id": pl.Int64,
    "record_value": pl.Int64,
    "record_decimal_value": pl.Decimal(38, 4),
}
FIGURES = st.dictionaries(
    st.tuples(texts(), INTEGERS), st.tuples(st.integers(-(2**62), 2**62 - 1), amounts(14))
)


def stored(model, *names):
    return list(model.objects.order_by("pk").values_list(*names))


@given(st.lists(ORDERS, max_size=5), st.sampled_from([1, 200]))
@example([(text, None, None, None) for text in AWKWARD], 1)
def test_any_text_number_and_time_is_stored_as_given(sql_mode, rows, copies):
    Order.objects.all().delete()
    sql.insert(Order, pl.DataFrame(rows * copies, ORDER, orient="row"))
    assert stored(Order, *ORDER) == rows * copies


@given(FIGURES)
@example({(text, number): (number, 0) for text in AWKWARD for number in range(5)})
def test_figures_under_any_key_add_up_exactly(sql_mode, figures):
    DailyItemStatistic.objects.all().delete()
    rows = pl.DataFrame([key + sums for key, sums in figures.items()], FIGURE, orient="row")
    rows = rows.with_columns(
        statistic_name=pl.lit("a"), item_type=pl.lit(""), statistic_date=date(2025, 1, 5)
    )
    for _ in range(2):
        sql.add(DailyItemStatistic, rows)
    assert set(stored(DailyItemStatistic, *FIGURE)) == {
        (*key, 2 * value, 2 * amount) for key, (value, amount) in figures.items()
    }


@pytest.mark.parametrize("urls", [[None, "", "\\."], [None, "", "\\."] * 50, [None] * 150])
def test_in_a_single_column_null_and_empty_text_stay_apart(urls):
    sql.insert(UserAction, pl.DataFrame({"url": urls}))
    assert stored(UserAction, "url") == [(url,) for url in urls]


def test_a_time_is_found_by_the_orm():
    times = [datetime(2025, 1, 5, microsecond=part, tzinfo=UTC) for part in (0, 500_000)]
    sql.insert(UserAction, pl.DataFrame({"issue_date": times}))
    assert [UserAction.objects.filter(issue_date=time).count() for time in times] == [1, 1]


def test_more_text_than_a_mysql_packet_holds_is_stored_in_order():
    urls = ["/"] * 5_000 + [f"{number}" + "'\\" * 50_000 for number in range(100)]
    sql.insert(UserAction, pl.DataFrame({"url": urls}))
    assert stored(UserAction, "url") == [(url,) for url in urls]


def test_a_refused_value_raises_djangos_own_error():
    if connection.vendor != "postgresql":
        pytest.skip("only PostgreSQL refuses a NUL")
    with pytest.raises(DataError):
        sql.insert(UserAction, pl.DataFrame({"url": ["\0"] * 150}))
