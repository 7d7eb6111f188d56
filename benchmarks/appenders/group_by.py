"""The baseline that recomputes `user_action`'s statistics from columns already normalized."""

import time

import polars as pl
from django.db import connection, transaction
from django.db.models import Sum

from appenders import map_distinct
from appenders.builtin.columns import with_page_and_traffic
from appenders.builtin.user_action import BREAKDOWNS, UserActionAppender
from appenders.engine.id_paging import paging_of
from benchmarks.appenders.app.models import NormalizedAction
from sources.parsing.ip import canonical_ip
from stats import sql
from stats.models import DailyStatistic

_VIEWS = "NOT is_bot AND action_type = 'PAGE_VIEW'"
_RECIPES = [
    ("page_view", "'ALL'", "COUNT(*)", _VIEWS),
    ("device_type", "'BOT'", "COUNT(*)", "is_bot AND action_type = 'PAGE_VIEW'"),
    ("action_count", "action_type", "COUNT(*)", "NOT is_bot"),
    ("action_time", "action_type", "SUM(action_time)", "NOT is_bot AND action_time > 0"),
    ("engaged_view", "'ALL'", "COUNT(*)", "NOT is_bot AND action_type = 'ENGAGED_VIEW'"),
    ("scroll_depth_sum", "'ALL'", "SUM(scroll_depth)", "NOT is_bot AND scroll_depth >= 0"),
    ("scroll_depth_sample_count", "'ALL'", "COUNT(*)", "NOT is_bot AND scroll_depth >= 0"),
    ("unique_visitor", "'IP'", "COUNT(DISTINCT ip_address)", "NOT is_bot"),
    ("unique_visitor", "'USER'", "COUNT(DISTINCT user_id)", "NOT is_bot"),
    *((s.name, s.name, "COUNT(*)", f"{_VIEWS} AND {s.name} IS NOT NULL") for s in BREAKDOWNS),
]


def seconds() -> float:
    """Call it once `user_action` has counted: each statistic's total must agree with that."""
    _normalize()
    with connection.cursor() as cursor:
        for copy, table in [
            ("daily", "ezyrating_daily_statistics"),
            ("total", "ezy_data_record_counts"),
        ]:
            cursor.execute(_empty_copy(f"recomputed_{copy}", table))
        began = time.perf_counter()
        with transaction.atomic():
            for name, record_type, value, condition in _RECIPES:
                groups = "day" if record_type.startswith("'") else f"day, {record_type}"
                cursor.execute(
                    "INSERT INTO recomputed_daily (statistic_name, statistic_date, record_type, "
                    f"record_value) SELECT '{name}', day, {record_type}, {value} "
                    f"FROM {NormalizedAction._meta.db_table} WHERE {condition} GROUP BY {groups}"
                )
            cursor.execute(
                "INSERT INTO recomputed_total (data_name, record_type, record_count) "
                "SELECT statistic_name, record_type, SUM(record_value) FROM recomputed_daily "
                "GROUP BY statistic_name, record_type"
            )
        elapsed = time.perf_counter() - began
        cursor.execute(
            "SELECT data_name, SUM(record_count) FROM recomputed_total GROUP BY data_name"
        )
        recomputed = dict(cursor.fetchall())
    counted = dict(
        DailyStatistic.objects.values_list("statistic_name").annotate(Sum("record_value"))
    )
    if counted != recomputed:
        raise AssertionError(f"The appender counted {counted}, and GROUP BY {recomputed}.")
    return elapsed


def _empty_copy(copy: str, table: str) -> str:
    return {
        "mysql": f"CREATE TABLE {copy} LIKE {table}",
        "postgresql": f"CREATE TABLE {copy} (LIKE {table} INCLUDING ALL)",
        "sqlite": f"CREATE TABLE {copy} AS SELECT * FROM {table} WHERE 0",
    }[connection.vendor]


def _normalize() -> None:
    with connection.schema_editor() as editor:
        editor.create_model(NormalizedAction)
    appender = UserActionAppender()
    columns = [field.name for field in NormalizedAction._meta.fields]
    for page in paging_of(appender).all_pages():
        rows = with_page_and_traffic(appender.normalize(page.rows.values))
        rows = map_distinct(rows, ["ip_address"], canonical_ip, ip_address=pl.String)
        rows = rows.with_columns(pl.col("is_bot").cast(pl.Int8), day=pl.col("issue_date").dt.date())
        with transaction.atomic():
            sql.insert(NormalizedAction, rows.select(columns))
