"""The baseline: ClickHouse, given ready-made visits, and views that carry their visit's values."""

import json
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl
from chdb.session import Session

from benchmarks.questions.audience import Audience

_DIMENSIONS = ["channel", "source", "campaign", "device", "browser", "country"]
_VISIT = "day Date, visitor UInt32, visit UInt32, views UInt16, duration UInt32, " + ", ".join(
    f"{name} LowCardinality(String)" for name in _DIMENSIONS
)


class ClickHouse:
    def __init__(self, folder: Path) -> None:
        self._folder, self._session = folder, Session(str(folder / "clickhouse"))

    def load(self, audience: Audience) -> None:
        visits = audience.visits.select(
            "day", "visitor", "visit", "views", "duration", *_DIMENSIONS
        )
        views = visits[audience.views["visit"]].with_columns(audience.views["page"])
        self._session.query("CREATE DATABASE IF NOT EXISTS site")
        self._table("visits", _VISIT, visits)
        self._table("views", f"{_VISIT}, page LowCardinality(String)", views)

    def close(self) -> None:
        self._session.close()

    def overview(self, where: list[str], first: date, last: date, tops: list[str]) -> list[list]:
        filters = dict(each.split("=", 1) for each in where)
        conditions = [f"day BETWEEN '{first}' AND '{last}'"]
        conditions += [f"{name} = '{value}'" for name, value in filters.items()]
        views, visits = (f"site.{t} WHERE {' AND '.join(conditions)}" for t in ("views", "visits"))
        either, whole, seen = visits, visits, "views"
        if "page" in filters:  # a visit counts once, and only its views of that page count
            either, seen = views, "seen"
            whole = (
                "(SELECT any(visitor) AS visitor, any(views) AS views, any(duration) AS duration, "
                f"count() AS seen FROM {views} GROUP BY visit)"
            )
        statements = [
            f"SELECT uniqExact(visitor), count(), sum({seen}), 100 * avg(views = 1), avg(duration) "
            f"FROM {whole} HAVING count() > 0",
            f"SELECT day, uniqExact(visitor) FROM {either} GROUP BY day ORDER BY day",
            *(
                f"SELECT {name}, uniqExact(visitor) AS visitors "
                f"FROM {views if name == 'page' else either} "
                f"GROUP BY {name} ORDER BY visitors DESC LIMIT 10"
                for name in tops
            ),
        ]
        return [self._rows(statement) for statement in statements]

    def _rows(self, statement: str) -> list[list[Any]]:
        numbers = "SETTINGS output_format_json_quote_64bit_integers = 0"
        return json.loads(self._session.query(f"{statement} {numbers}", "JSONCompact").bytes())[
            "data"
        ]

    def _table(self, name: str, columns: str, rows: pl.DataFrame) -> None:
        file = self._folder / f"{name}.parquet"
        rows.write_parquet(file)
        for statement in [
            f"CREATE OR REPLACE TABLE site.{name} ({columns}) "
            "ENGINE = MergeTree ORDER BY (day, visitor, visit)",
            f"INSERT INTO site.{name} SELECT {', '.join(rows.columns)} FROM file('{file}')",
            f"OPTIMIZE TABLE site.{name} FINAL",
        ]:
            self._session.query(statement)
        file.unlink()
