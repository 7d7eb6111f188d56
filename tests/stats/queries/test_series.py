from datetime import date

import pytest

from stats.declarations import Scope, Statistic
from stats.increments import Increments
from stats.queries.periods import Period
from stats.queries.rankings import by_type
from stats.queries.reading import ItemKey
from stats.queries.series import Sum, series
from stats.storage.writer import Writer

DAY = date(2026, 10, 4)


@pytest.mark.django_db
def test_an_item_statistic_named_as_the_visitors_shows_its_own_figures():
    statistics = [Statistic("unique_visitor", scopes=(Scope.ITEM,))]
    increments, writer = Increments(statistics), Writer(statistics)
    increments.add_item("post", 1, DAY, "unique_visitor", "IP", 3)
    writer.take_changes(writer.prepare(increments.additions()))()

    post, days, visitors = ItemKey("post", 1), Period(DAY, DAY), Sum("unique_visitor", "IP")
    assert series(post, [visitors], days)[visitors].over(days) == 3
    assert by_type(post, "unique_visitor", days).rows() == [("IP", 3)]
