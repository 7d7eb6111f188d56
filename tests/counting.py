"""What tests do to history and statistics, by plain SQL and through the commands."""

import io
import re
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal

from django.core.management import call_command
from django.db import connection

from sources.models import HISTORY_KINDS


def insert(kind, *rows):
    """Inserts as any program would, naming only the columns that it has."""
    table = HISTORY_KINDS[kind]._meta.db_table
    with connection.cursor() as cursor:
        for row in rows:
            values = [_stored(column, value) for column, value in row.items()]
            places = ", ".join(["%s"] * len(row))
            cursor.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({places})", values)


def _stored(column, value):
    if value == "":
        return None
    if column in ("issue_date", "created_at") and value is not None:
        time = datetime.fromisoformat(value) if isinstance(value, str) else value
        return connection.ops.adapt_datetimefield_value(time.replace(tzinfo=time.tzinfo or UTC))
    return value


def command(*words):
    printed = io.StringIO()
    call_command(*map(str, words), stdout=printed)
    return printed.getvalue()


def count_all():
    command("appender", "start", "--all")
    return command("appender", "run")


def figures():
    """Both daily tables, as `day / statistic / type` to a value, or to a value and an amount."""
    found = {}
    tables = {
        "ezyrating_daily_statistics": "",
        "ezyrating_daily_item_statistics": "item_type, item_id,",
    }
    with connection.cursor() as cursor:
        for table, item in tables.items():
            cursor.execute(
                f"SELECT {item} statistic_date, statistic_name, record_type, record_value, "
                f"record_decimal_value FROM {table}"
            )
            for *key, value, amount in cursor.fetchall():
                if value or amount:
                    found[" / ".join(map(str, key))] = (
                        (value, Decimal(str(amount))) if amount else value
                    )
    return found


def assert_figures(lines):
    """Each line is `key = value[, amount]`. A star sums over that part of the key."""
    stored = {key: f if isinstance(f, tuple) else (f, 0) for key, f in figures().items()}
    for line in lines.strip().splitlines():
        key, _, expected = line.strip().rpartition(" = ")
        value, _, amount = expected.partition(", ")
        *parts, last = key.split(" / ")
        pattern = "".join(r"[^/]+ / " if part == "*" else re.escape(f"{part} / ") for part in parts)
        pattern += ".*" if last == "*" else re.escape(last)
        matches = [f for k, f in stored.items() if re.fullmatch(pattern, k, re.DOTALL)]
        found = sum(f[0] for f in matches), sum(f[1] for f in matches)
        assert found == (int(value), Decimal(amount or 0)), f"{line}, but it is {found}"


def all_time():
    with connection.cursor() as cursor:
        cursor.execute("SELECT data_name, record_type, record_count FROM ezy_data_record_counts")
        return {
            (name, record_type): count for name, record_type, count in cursor.fetchall() if count
        }


def sums_of_days():
    sums = Counter()
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT statistic_name, record_type, record_value FROM ezyrating_daily_statistics"
        )
        for name, record_type, value in cursor.fetchall():
            sums[f"ezyrating_statistic_{name}", record_type] += value
    return {key: total for key, total in sums.items() if total}
