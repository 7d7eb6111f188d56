"""Files to import, and the bare `executemany` that imports are measured against."""

import csv
import json
import random
import time
from collections.abc import Iterator
from itertools import chain

from django.db import connection, transaction

from benchmarks.traffic import HOST, Row, history
from sources.models import HISTORY_KINDS, own_fields

BATCH = 20_000
PAGE_VIEW_SHARE = 0.4
ASSETS = ["/static/site.css", "/static/app.js", "/favicon.ico", "/img/{}.png", "/img/{}.jpg"]


def write_table(path: str, kind: str, count: int) -> None:
    rows = _sales(count) if kind == "sales" else history(kind, count)
    with open(path, "w", newline="") as file:
        if path.endswith(".jsonl"):
            file.writelines(json.dumps(row, default=str) + "\n" for row in rows)
            return
        first = next(rows)
        writer = csv.DictWriter(file, list(first))
        writer.writeheader()
        writer.writerows(chain([first], rows))


def _sales(lines: int) -> Iterator[Row]:
    for number, row in enumerate(history("order-items", lines)):
        yield {
            "InvoiceNo": 500_000 + number // 5,
            "StockCode": f"P{row['product_id']}",
            "Description": f"Product number {row['product_id']}",
            "Quantity": row["quantity"],
            "InvoiceDate": f"{row['issue_date']:%Y-%m-%d %H:%M:%S}",
            "UnitPrice": f"{row['product_id'] % 90}.95",
        }


def write_log(path: str, lines: int) -> int:
    """Returns how many of the lines are page views."""
    rng, views = random.Random(1), 0
    with open(path, "w") as file:
        for row in history("actions", lines):
            target, referrer = row["url"].removeprefix(f"https://{HOST}"), row["referrer"] or "-"
            if rng.random() < PAGE_VIEW_SHARE:
                views += 1
            else:
                target, referrer = rng.choice(ASSETS).format(rng.randrange(2000)), row["url"]
            file.write(
                f"{row['ip_address']} - - [{row['issue_date']:%d/%b/%Y:%H:%M:%S %z}] "
                f'"GET {target} HTTP/1.1" 200 {rng.randrange(90_000)} '
                f'"{referrer}" "{row["user_agent"]}"\n'
            )
    return views


def executemany_seconds() -> float:
    """Empties history, and times the driver putting the same rows back, ready made."""
    seconds = 0.0
    for model in HISTORY_KINDS.values():
        table = model._meta.db_table
        filled = [
            field.name
            for field in own_fields(model)
            if field.name != "created_at" and model.objects.exclude(**{field.name: None}).exists()
        ]
        if not filled:
            continue
        columns, places = ", ".join(filled), ", ".join(["%s"] * len(filled))
        with connection.cursor() as cursor:
            cursor.execute(f"CREATE TABLE kept AS SELECT id, {columns} FROM {table}")
            cursor.execute("CREATE INDEX kept_id ON kept (id)")
            cursor.execute(
                f"{'DELETE FROM' if connection.vendor == 'sqlite' else 'TRUNCATE'} {table}"
            )
            last = 0
            while True:
                cursor.execute(f"SELECT * FROM kept WHERE id > {last} ORDER BY id LIMIT {BATCH}")
                if not (kept := cursor.fetchall()):
                    break
                last, rows = kept[-1][0], [row[1:] for row in kept]
                began = time.perf_counter()
                with transaction.atomic():
                    cursor.executemany(f"INSERT INTO {table} ({columns}) VALUES ({places})", rows)
                seconds += time.perf_counter() - began
            cursor.execute("DROP TABLE kept")
    return seconds
