import re
from decimal import Decimal

import pytest
from django.core.management import CommandError

from sources.models import Order
from tests.counting import assert_figures, count_all


@pytest.fixture
def sales(load):
    """Imports lines in dollars, and returns what the command printed."""

    def sales(*lines, options=""):
        words = options.split() if isinstance(options, str) else options
        return load("sales", "\n".join(lines) + "\n", "--currency", "USD", *words)

    return sales


@pytest.fixture
def refused(sales):
    """Returns the message of an import that stops before it writes."""

    def refused(*lines, options=""):
        before = Order.objects.count()
        with pytest.raises(CommandError) as stop:
            sales(*lines, options=options)
        assert Order.objects.count() == before
        return str(stop.value)

    return refused


def assert_counted(orders, revenue, units=None, printed=None, currency="USD"):
    """The all-time figures, which an import that has all the orders must also have printed."""
    count_all()
    assert_figures(f"* / order_revenue / {currency} = {orders}, {revenue}")
    if units is not None:
        assert_figures(f"* / * / * / sold_quantity / ALL = {units}")
    if printed is not None:
        said = re.search(rf"Paid in the file: (\d+) orders, (\S+) {currency}", printed)
        said = (int(said[1]), Decimal(said[2].replace(",", ""))) if said else (0, 0)
        assert said == (orders, round(Decimal(revenue), 2))
