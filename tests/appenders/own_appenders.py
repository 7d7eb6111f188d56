"""Appenders as a developer would write them."""

from datetime import UTC, datetime

from factory import Sequence
from factory.django import DjangoModelFactory

from appenders import Appender, StateAppender
from tests.appenders.models import Ping, Signup, Subscription

AT_NOON = datetime(2026, 10, 4, 12, tzinfo=UTC)


class Signups(Appender):
    name = "signup"
    model = Signup
    statistics = ["signup"]

    def add_data_records(self, records, increments):
        for signup in records:
            increments.add(self.business_date(signup), "signup", signup.plan, 1, signup.fee)


class Subscriptions(StateAppender):
    name = "subscription"
    model = Subscription
    key = "customer"
    date_field = "changed_on"
    statistics = ["subscribers"]

    def add_worth(self, state, worth):
        if state.is_active:
            worth.add("subscribers", state.plan)


class Pings(Appender):
    """Its page token is a time."""

    name = "ping"
    model = Ping
    statistics = ["ping"]

    def default_page_token(self):
        return datetime(2000, 1, 1, tzinfo=UTC)

    def get_value_list(self, page_token):
        return Ping.objects.filter(created_at__gt=page_token).order_by("created_at")[:2]

    def extract_new_last_page_token(self, values, current_token):
        return values[-1].created_at

    def add_data_records(self, records, increments):
        for ping in records:
            increments.add(self.business_date(ping), "ping", ping.kind)


class SignupFactory(DjangoModelFactory):
    class Meta:
        model = Signup

    plan = Sequence(str)
    created_at = AT_NOON


def sign_up(*plans, **columns):
    return [SignupFactory(plan=plan, **columns) for plan in plans]
