from datetime import date, timedelta

import polars as pl
import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from stats.declarations import Scope
from stats.figures import schema
from stats.models import Rollup
from stats.queries import rollups
from stats.storage.rollups import add as add_figures

pytestmark = pytest.mark.django_db
days = st.dates(date(2024, 1, 25), date(2024, 4, 5))


def add(values):
    rows = [("s", day, name, value, 0) for (day, name), value in values.items()]
    add_figures(Scope.SITE, pl.DataFrame(rows, schema(Scope.SITE), orient="row"))


@settings(max_examples=30)
@given(
    st.lists(
        st.dictionaries(st.tuples(days, st.sampled_from("ab")), st.integers(-5, 5)), max_size=4
    ),
    days,
    days,
)
def test_any_range_sums_to_its_days(batches, first, last):
    expected = sum(v for batch in batches for (day, _), v in batch.items() if first <= day <= last)
    with transaction.atomic():
        for batch in batches:
            add(batch)
        for by_day in (False, True):
            assert (
                rollups.read(Scope.SITE, ["s"], first, last, by_day=by_day)["record_value"].sum()
                == expected
            )
        transaction.set_rollback(True)


def test_small_batches_neither_pile_up_nor_rewrite_a_large_month():
    first = date(2024, 1, 1)
    add({(first, str(n)): 1 for n in range(10_000)})
    large = set(Rollup.objects.values_list("pk", flat=True))
    for n in range(30):
        add({(first + timedelta(days=n), "new"): 1})
    assert Rollup.objects.filter(pk__in=large).count() == 2
    assert Rollup.objects.count() == 4
    assert rollups.read(Scope.SITE, ["s"])["record_value"].sum() == 10_030
