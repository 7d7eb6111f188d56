import re
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone

from stats.models import DailyStatistic, Visitor, VisitorSet
from stats.storage.visitors import daily_sets
from tests.appenders.histories import view
from tests.counting import count_all

pytestmark = pytest.mark.django_db
REFERENCE = Path(__file__).parents[2] / "docs" / "statistics.md"


def test_the_five_documented_queries_run_as_written():
    view(item_type="product", item_id=7)
    view(item_type="product", item_id=7)
    count_all()
    (block,) = re.findall(r"```sql\n(.*?)```", REFERENCE.read_text("utf-8"), re.DOTALL)
    given = {"statistic_name": "page_view", "from_date": "2026-10-01", "to_date": "2026-10-31"}
    answers = []
    with connection.cursor() as cursor:
        for query in re.sub(r":(\w+)", lambda name: f"'{given[name[1]]}'", block).split(";")[:-1]:
            cursor.execute(query)
            answers.append([" ".join(map(str, row)) for row in cursor.fetchall()])
    assert "ezyrating_statistic_page_view ALL 2" in answers[0]
    assert any(row.startswith("2026-10-04 page_view ALL 2 0") for row in answers[1])
    assert "product 7 2026-10-04 page_view ALL 2" in answers[2]
    assert answers[3:] == [["2026-10-04 2"], ["product 7 2"]]


def test_a_range_has_each_visitor_once_and_no_address_is_stored():
    for day, address in [(4, "203.0.113.1"), (5, "203.0.113.1"), (5, "203.0.113.2")]:
        view(issue_date=f"2026-10-0{day}T10:00:00Z", ip_address=address)
        count_all()
    first, second = daily_sets("IP").values()
    assert len(first | second) == Visitor.objects.filter(address=None).count() == 2
    assert "203.0" not in str([*Visitor.objects.values(), *VisitorSet.objects.values()])


def test_a_figure_is_timed_in_utc_whatever_the_zone_of_the_connection():
    if connection.vendor != "mysql":
        pytest.skip("only MySQL's clock follows the connection")
    with connection.cursor() as cursor:
        cursor.execute("SET time_zone = '+07:00'")
        try:
            for _ in range(2):
                view()
                count_all()
        finally:
            cursor.execute("SET time_zone = DEFAULT")
    figure = DailyStatistic.objects.get(statistic_name="page_view")
    assert figure.created_at < figure.updated_at <= timezone.now()
