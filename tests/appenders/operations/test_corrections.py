"""A dead letter is corrected or dismissed, on its page or by a command. Nothing counts twice."""

from decimal import Decimal

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, Permission
from django.contrib.messages import get_messages
from django.core.management import CommandError
from django.db import transaction
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from appenders import Appender, Reject
from appenders.builtin.order import OrderAppender
from appenders.models import DeadLetter
from appenders.operations import control, corrections, counting, retries
from appenders.registry import get_appender
from sources.models import Order, UserAction
from tests.appenders.histories import DAY, VIEWS, pay, status_of, view
from tests.appenders.own_appenders import Signups, sign_up
from tests.counting import all_time, command, count_all, figures

pytestmark = pytest.mark.django_db
REVENUE = f"{DAY} / order_revenue / USD"
LIST = "admin:daytally_appenders_deadletter_changelist"


def correct(name, row, *assignments):
    return command("appender", "correct", name, "--row", row, *(f"--set={a}" for a in assignments))


def letter_page():
    return reverse("admin:daytally_appenders_deadletter_change", args=[DeadLetter.objects.get().pk])


def press(client, action, **typed):
    """The level and the text of what the page answers."""
    answer = client.post(letter_page(), {"action": action, **typed})
    said = [(each.level_tag, each.message) for each in get_messages(answer.wsgi_request)]
    assert client.get(answer.url).status_code == 200
    return said


@pytest.fixture
def _order_without_amount():
    pay("a", "10", id=1)
    pay("b", None, id=2)
    assert "set 1 aside" in count_all()


@pytest.mark.usefixtures("_order_without_amount")
class TestAnOrderWithoutAmount:
    def test_it_counts_once_on_its_corrected_day(self):
        assert command("appender", "letters") == "order row 2: A PAID order needs an amount.\n"
        Order.objects.filter(id=2).update(created_at="2020-01-01T00:00:00Z")
        said = correct("order", 2, "amount=2.5", "issue_date=2020-12-24 10:00")
        assert "counted 1 dead letter(s); 0 left" in said
        command("appender", "reload", "order")
        command("appender", "run")
        assert figures()["2020-12-24 / order_revenue / USD"] == (1, Decimal("2.5"))
        assert figures()[REVENUE] == (1, 10)
        command("appender", "verify", "order")

    @pytest.mark.parametrize(
        ("row", "assignment", "cause"),
        [
            (1, "amount=3", "Row 1 is no dead letter"),
            (2, "amount=ten", "amount: Enter a number"),
            (2, "amount=0.00001", "4 decimal places"),
            (2, "issue_date=soon", "issue_date: Enter a valid date"),
            (2, "created_at=", "created_at: This field is required"),
            (2, "id=9", "'id' is none of the columns"),
        ],
    )
    def test_a_wrong_correction_changes_nothing(self, row, assignment, cause):
        before = list(Order.objects.values())
        with pytest.raises(CommandError, match=cause):
            correct("order", row, assignment)
        assert list(Order.objects.values()) == before

    def test_a_correction_that_is_not_enough_fails_with_the_new_reason(self):
        with pytest.raises(CommandError, match=r"changed row 2; counted 0 .* a currency"):
            correct("order", 2, "amount=1", "currency=")

    def test_once_dismissed_it_stays_away_until_it_is_retried_by_name(self):
        assert "dismissed 1" in command("appender", "dismiss", "order", "--row", 2)
        Order.objects.filter(id=2).update(amount=5)
        for action in (["reload"], ["run"], ["retry"], ["rebuild", "--noinput"], ["verify"]):
            command("appender", *action, "order")
            assert (status_of("order")["dead_letters"], figures()[REVENUE]) == (0, (1, 10))
        assert command("appender", "letters") == ""
        assert "order row 2" in command("appender", "letters", "--dismissed")
        command("appender", "retry", "order", "--row", 2)
        assert figures()[REVENUE] == (2, 15)

    def test_its_page_calls_only_a_counted_row_a_success(self, admin_client):
        failure = "order: 0 of 1 counted. A PAID order needs an amount."
        assert press(admin_client, "retry") == [("error", failure)]
        times = dict.fromkeys(("created_at", "initial-created_at"), "2026-12-01 00:00Z")
        wrong = admin_client.post(letter_page(), {"action": "correct", "amount": "x", **times})
        assert "Enter a number" in wrong.text
        success = [("success", "order: 1 of 1 counted.")]
        assert press(admin_client, "correct", amount="5", **times) == success
        assert figures()[REVENUE] == (2, 15)
        entry = LogEntry.objects.latest("pk")
        assert (entry.change_message, entry.object_repr) == ("Correct", "order 2 amount")

    def test_dismissing_moves_it_to_another_list_and_retry_brings_it_back(self, admin_client):
        def listed():
            pages = [admin_client.get(reverse(LIST) + query) for query in ("", "?dismissed=yes")]
            return [page.context["cl"].result_count for page in pages]

        assert press(admin_client, "dismiss") == [("success", "order: 1 dismissed.")]
        assert listed() == [0, 1]
        press(admin_client, "retry")
        assert listed() == [1, 0]

    def test_who_may_see_it_may_not_act_on_it(self, client, django_user_model):
        user = django_user_model.objects.create_user("viewer", is_staff=True)
        client.force_login(user)
        assert client.get(letter_page()).status_code == 403
        user.user_permissions.add(Permission.objects.get(codename="view_deadletter"))
        assert 'name="action"' not in client.get(letter_page()).text
        for action in ("retry", "dismiss", "correct"):
            assert client.post(letter_page(), {"action": action}).status_code == 403
        chosen = {"action": "dismiss", "_selected_action": [DeadLetter.objects.get().pk]}
        client.post(reverse(LIST), chosen)
        assert status_of("order")["dead_letters"] == 1


def test_a_corrected_action_also_counts_for_its_item():
    view(id=1, action_type=None, item_type="product", item_id=7)
    count_all()
    correct("user_action", 1, "action_type=PAGE_VIEW", "url=/tea?password=1")
    assert (figures()[VIEWS], figures()[f"product / 7 / {VIEWS}"]) == (1, 1)
    assert (UserAction.objects.get().url, DeadLetter.objects.count()) == ("/tea", 0)
    assert status_of("item_action")["rows_counted"] == 1
    command("appender", "verify", "--all")


def test_a_row_that_another_appender_has_added_up_is_not_changed(use):
    class Currencies(Appender):
        name = "currencies"
        model = Order
        statistics = ["currencies"]

        def add_data_records(self, records, increments):
            for order in records:
                increments.add(self.business_date(order), "currencies", order.currency)

    use(OrderAppender, Currencies)
    pay("a", None, id=1)
    count_all()
    with pytest.raises(CommandError, match="currencies has counted this row"):
        correct("order", 1, "amount=1", "currency=EUR")
    assert Order.objects.get().currency == "USD"
    command("appender", "verify", "--all")


def test_an_operator_cannot_change_a_developers_own_table(use, client, django_user_model):
    class Refusing(Signups):
        def add_data_records(self, records, increments):
            raise Reject("No.")

    use(Refusing)
    sign_up("free")
    count_all()
    user = django_user_model.objects.create_user("operator", is_staff=True)
    user.groups.add(Group.objects.get(name="Operators"))
    client.force_login(user)
    assert 'value="correct"' not in client.get(letter_page()).text
    assert client.post(letter_page(), {"action": "correct", "plan": "x"}).status_code == 403


@settings(max_examples=10)
@given(st.lists(st.sampled_from(["good", "bad", "correct", "dismiss", "reload"]), max_size=10))
def test_whatever_the_order_each_good_or_corrected_row_counts_once(steps):
    orders, paid, dead = get_appender("order"), 0, []
    with transaction.atomic():
        control.start(orders)
        for row_id, step in enumerate(["bad", *steps], start=1):
            if step in ("good", "bad"):
                pay(f"order {row_id}", "1" if step == "good" else None, id=row_id)
                paid += step == "good"
                dead += [str(row_id)] * (step == "bad")
            elif step == "reload":
                control.reload(orders)
            elif dead and step == "dismiss":
                retries.dismiss(orders, dead[:1])
            elif dead:
                key, texts = dead.pop(), {"amount": "1", "created_at": "2026-12-02"}
                corrections.correct(orders, key, corrections.parsed(orders, key, texts))
                paid += 1
            counting.catch_up(orders)
        assert all_time().get(("ezyrating_statistic_order_paid", "ALL"), 0) == paid
        assert status_of("order")["rows_counted"] == paid
        command("appender", "verify", "order")
        transaction.set_rollback(True)
