"""A batch sees what earlier ones changed, however many of them still wait to be saved."""

from datetime import date

import polars as pl
import pytest

from stats.declarations import Statistic
from stats.increments import Increments
from stats.models import Visitor
from stats.storage.writer import Writer
from tests.counting import figures

pytestmark = pytest.mark.django_db(transaction=True)
STATISTICS = [Statistic("unique_visitor", cap=None), Statistic("page", cap=0)]
FIRST = date(2026, 10, 1)


def prepared(writer, day, address, pages):
    increments = Increments(STATISTICS)
    increments.add_visitors(pl.DataFrame({"business_date": [day]}), "IP", pl.lit(address))
    for _ in range(pages):
        increments.add(day, "page", "/sale")
    return writer.take_changes(writer.prepare(increments.additions()))


@pytest.mark.parametrize("saved_at_once", [0, 1, 12])
def test_a_visitor_and_a_candidate_are_remembered_across_waiting_batches(
    saved_at_once, monkeypatch
):
    monkeypatch.setattr("stats.storage.visitors._REMEMBERED_IDENTITIES", 0)
    others = [(date(2026, 9, day), f"203.0.113.{day}", 1) for day in range(2, 12)]
    writer, waiting = Writer(STATISTICS), []
    for at, batch in enumerate([(FIRST, "192.0.2.1", 19), *others, (FIRST, "192.0.2.1", 1)]):
        waiting.append(prepared(writer, *batch))
        if at < saved_at_once:
            waiting.pop()()
    for write in waiting:
        write()
    assert {key: value for key, value in figures().items() if key.startswith(str(FIRST))} == {
        f"{FIRST} / unique_visitor / IP": 1,
        f"{FIRST} / page / OTHER": 19,
        f"{FIRST} / page / /sale": 1,
    }
    assert Visitor.objects.count() == 11
