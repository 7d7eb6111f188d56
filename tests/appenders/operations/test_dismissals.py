"""What a recount and the anchors make of dead letters."""

import pytest
from django.core.management import CommandError

from appenders import Reject
from sources.models import Order
from tests.appenders.histories import pay, status_of
from tests.appenders.models import Ping
from tests.appenders.own_appenders import AT_NOON, Pings
from tests.counting import command, count_all

pytestmark = pytest.mark.django_db


def pay_three(**columns):
    for row_id, amount in enumerate([None, "1", None], start=1):
        pay(f"order {row_id}", amount, id=row_id, **columns)


def from_scratch():
    command("appender", "rebuild", "order", "--from-scratch", "--noinput")
    return command("appender", "letters")


def test_a_dismissal_outlasts_a_rebuild_from_scratch_unless_the_reason_is_new():
    pay_three()
    count_all()
    command("appender", "dismiss", "order", "--all-rows")
    assert from_scratch() == ""
    Order.objects.filter(id=3).update(amount=1, currency=None)
    assert from_scratch() == "order row 3: A PAID order needs a currency.\n"


def test_a_refill_is_caught_between_two_dead_letters_and_ends_their_dismissal():
    pay_three()
    count_all()
    command("appender", "dismiss", "order", "--all-rows")
    Order.objects.all().delete()
    pay_three(created_at="2026-12-02T00:00:00Z")
    with pytest.raises(CommandError, match="emptied and refilled"):
        command("appender", "run", "order")
    assert len(from_scratch().splitlines()) == 2


def test_without_marks_a_rebuild_passes_over_a_dismissed_row_too(use):
    class Refusing(Pings):
        def add_data_records(self, records, increments):
            raise Reject("No.")

    use(Refusing)
    Ping.objects.create(kind="a", created_at=AT_NOON)
    count_all()
    command("appender", "dismiss", "ping", "--all-rows")
    command("appender", "rebuild", "ping", "--noinput")
    assert status_of("ping")["dead_letters"] == 0
    use(Pings)
    command("appender", "verify", "ping")
