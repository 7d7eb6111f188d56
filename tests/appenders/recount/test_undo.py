"""What the appenders do when an undo takes rows back."""

from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError
from pyroaring import BitMap64

from appenders import Statistic
from sources.models import Order, UserAction
from sources.signals import CannotWithdraw, withdrawing
from stats import query
from tests.appenders.histories import pay, view
from tests.appenders.models import Signup
from tests.appenders.own_appenders import Signups, sign_up
from tests.counting import all_time, command, count_all, figures, sums_of_days

pytestmark = pytest.mark.django_db


def march(day):
    return datetime(2025, 3, day, 12, tzinfo=UTC)


def withdraw(model, *ids, span=None):
    """Returns the notes."""
    with ExitStack() as stack:
        ((_, notes),) = withdrawing.send(None, ids={model: BitMap64(ids)}, span=span, stack=stack)
        model.objects.filter(pk__in=ids).delete()
    assert all_time() == sums_of_days()
    return notes


def by_day(statistic):
    return {int(key[8:10]): value for key, value in figures().items() if key[13:] == statistic}


def view_on(*days):
    """Row n is a view by user n."""
    for number, day in enumerate(days, 1):
        view(id=number, user_id=number, issue_date=march(day))
    count_all()


@pytest.mark.parametrize("span", [None, (march(1), march(2))])
def test_a_row_that_was_deleted_by_sql_loses_its_figures_too(span):
    view_on(1, 1, 2, 3)
    UserAction.objects.filter(pk=3).delete()
    withdraw(UserAction, 2, 3, span=span)
    assert by_day("page_view / ALL") == by_day("unique_visitor / USER") == {1: 1, 3: 1}
    command("appender", "verify", "--all")


def test_other_deleted_rows_keep_their_figures_even_on_the_same_day():
    view_on(1, 1, 1, 2)
    deleted = list(UserAction.objects.filter(pk__in=[1, 4]))
    UserAction.objects.filter(pk__in=[1, 4]).delete()
    withdraw(UserAction, 2)
    assert by_day("page_view / ALL") == by_day("unique_visitor / USER") == {1: 2, 2: 1}
    UserAction.objects.bulk_create(deleted)
    command("appender", "verify", "--all")


def test_a_deleted_row_stays_in_its_visit_while_the_others_are_cut_anew():
    for number, minute in enumerate([0, 20, 40, 50], 1):
        view(id=number, user_id=7, issue_date=march(1).replace(minute=minute), url=f"/{number}")
    count_all()
    deleted = UserAction.objects.get(pk=3)
    UserAction.objects.filter(pk=3).delete()
    withdraw(UserAction, 2)
    assert query("visit_duration", "entry_page,exit_page").rows == [
        {"entry_page": "/3", "exit_page": "/4", "visit_duration": 600_000}
    ]
    assert (by_day("visit / ALL"), by_day("bounce / ALL")) == ({1: 2}, {1: 1})
    UserAction.objects.bulk_create([deleted])
    command("appender", "verify", "--all")


def test_a_later_state_is_recounted_beside_another_orders_deleted_row():
    pay("a", 10, id=1, issue_date=march(1))
    pay("b", 7, id=2, issue_date=march(5))
    pay("a", 10, id=3, issue_date=march(5), refunded_amount=4)
    count_all()
    Order.objects.filter(pk=2).delete()
    withdraw(Order, 1)
    assert by_day("order_revenue / USD") == {5: (2, 13)}


def test_beside_a_deleted_row_what_went_to_other_leaves_other(use):
    use(type("Capped", (Signups,), {"statistics": [Statistic("signup", cap=1)]}))
    first, _ = sign_up("first", "first")
    late = sign_up(*["late"] * 21)
    count_all()
    first.delete()
    withdraw(Signup, *(row.pk for row in late))
    assert figures() == {"2026-10-04 / signup / first": 2}


def test_deleted_rows_of_both_kinds_cannot_be_told_apart():
    view_on(1, 1, 1)
    UserAction.objects.filter(pk__in=[1, 2]).delete()
    with pytest.raises(CannotWithdraw, match=r"1 other row.*--from-scratch"):
        withdraw(UserAction, 2, 3)
    assert by_day("page_view / ALL") == {1: 3}


def test_pruned_rows_are_refused_until_every_reader_has_forgotten_them():
    view(id=1, issue_date=march(1), user_id=1, item_type="PRODUCT", item_id="7")
    view(id=2, issue_date=None, created_at=datetime.now(UTC))
    count_all()
    command("prune", "--older-than", 30)
    for name in ("user_action", "visit", "item_action"):
        with pytest.raises(CannotWithdraw, match="pruned"):
            withdraw(UserAction, 1, 2)
        printed = command("appender", "rebuild", name, "--from-scratch", "--noinput")
        assert ("item_action --from-scratch" in printed) == (name != "item_action")
    withdraw(UserAction, 1, 2)
    assert figures() == {}


def test_a_rebuild_still_refuses_to_lose_deleted_rows_after_an_undo():
    view_on(1, 2, 3)
    UserAction.objects.filter(pk=1).delete()
    withdraw(UserAction, 2)
    with pytest.raises(CommandError, match="no longer in history"):
        command("appender", "rebuild", "user_action", "--noinput")
