"""A bad row is set aside. Bad code stops the appender."""

from decimal import Decimal

import pytest
from django.core.management import CommandError

from appenders import Reject
from appenders.models import DeadLetter
from appenders.scheduling.scheduler import tick
from sources.models import Order
from tests.appenders.histories import DAY, pay, status_of
from tests.appenders.own_appenders import Signups, sign_up
from tests.counting import command, count_all, figures

FREE = f"{DAY} / signup / free"


def raising(error):
    class Raising(Signups):
        def add_data_records(self, records, increments):
            super().add_data_records(records, increments)
            if any(record.plan == "bad" for record in records):
                raise error

    return Raising


@pytest.mark.parametrize("batch_size", [1, 3, None])
@pytest.mark.parametrize(
    ("error", "reason"),
    [(Reject("No such plan."), "No such plan."), (KeyError("x"), "KeyError: 'x'")],
)
def test_a_bad_row_is_set_aside_and_its_neighbours_count(use, settings, batch_size, error, reason):
    settings.DAYTALLY_BATCH_SIZE = batch_size
    use(raising(error))
    rows = sign_up("bad", "free", "free", "bad", "free")
    count_all()
    assert figures() == {FREE: 3}
    letters = DeadLetter.objects.values_list("row_key", "reason")
    assert set(letters) == {(str(rows[0].pk), reason), (str(rows[3].pk), reason)}


def test_rejecting_every_row_is_no_fault(use):
    use(raising(Reject("No.")))
    sign_up(*["bad"] * 30)
    count_all()
    assert (status_of("signup")["state"], DeadLetter.objects.count()) == ("started", 30)


@pytest.mark.parametrize("batch_size", [1, None])
def test_code_that_fails_on_nearly_every_row_keeps_its_place(use, settings, batch_size):
    settings.DAYTALLY_BATCH_SIZE = batch_size
    use(raising(KeyError("x")))
    sign_up(*["bad"] * 30)
    command("appender", "start", "signup")
    tick()
    status = status_of("signup")
    assert (status["state"], status["page_token"], status["dead_letters"]) == ("error", 0, 0)
    assert "KeyError" in status["last_error"]

    use(Signups)
    count_all()
    assert figures() == {f"{DAY} / signup / bad": 30}


@pytest.mark.parametrize(
    ("add", "cause"),
    [
        (lambda increments, day: increments.add(day, "signup", decimal_value=0.1), "float"),
        (lambda increments, day: increments.add(day, "page_view"), "does not own"),
        (lambda increments, day: increments.add(str(day), "signup"), "must be a date"),
    ],
)
def test_a_wrong_call_is_explained(use, add, cause):
    class Wrong(Signups):
        def add_data_records(self, records, increments):
            add(increments, self.business_date(records[0]))

    use(Wrong)
    sign_up("a", "b", "c")
    with pytest.raises(CommandError, match=cause):
        count_all()


def test_an_amount_with_more_than_four_places_is_not_rounded(use):
    use(Signups)
    sign_up("free", fee=Decimal("0.00001"))
    count_all()
    assert "4 decimal places" in DeadLetter.objects.get().reason


def test_a_lost_connection_is_never_a_dead_letter(use):
    use(raising(ConnectionError("gone")))
    sign_up("free", "bad")
    command("appender", "start", "signup")
    tick()
    assert (figures(), DeadLetter.objects.count(), status_of("signup")["state"]) == (
        {},
        0,
        "started",
    )


def test_retry_counts_a_dead_letter_once_and_keeps_those_that_still_fail(db):
    pay("a", "10", issue_date="2026-10-05T10:00:00Z", payment_status="REFUNDED")
    pay("a", "10", currency=None)
    pay("b", None)
    count_all()
    Order.objects.filter(currency=None).update(currency="USD")
    for counted in (1, 0):
        with pytest.raises(CommandError, match=f"counted {counted} dead .* 1 left.* an amount"):
            command("appender", "retry", "order")
    assert figures()[f"{DAY} / order_revenue / USD"] == (1, 10)
    assert figures()["2026-10-05 / order_revenue / USD"] == (-1, -10)
    command("appender", "verify", "order")


def test_retry_drops_the_dead_letter_of_a_row_that_was_deleted(db):
    pay("a", "10")
    pay("b", None)
    count_all()
    Order.objects.filter(order_id="b").delete()
    assert "counted 0 dead letter(s); 0 left" in command("appender", "retry", "order")
    command("appender", "verify", "order")
