"""Visitors bring only so many different properties and searches in a day."""

from datetime import timedelta

import pytest
import time_machine
from django.http import HttpResponse

from sources.http import setup_problems, variety
from sources.middleware import PageViewMiddleware
from sources.models import SetupProblem, UserAction
from tests.sources.http.test_collect import VIEW, post
from tests.sources.stored import stored

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def clock(settings):
    settings.DAYTALLY_COLLECT_VARIETY, settings.DAYTALLY_SEARCH_PARAMETERS = 2, ["q"]
    with time_machine.travel("2025-10-04 10:00:00+00:00", tick=False) as traveller:
        yield traveller


def send(sender, **props):
    assert post(VIEW | {"props": props}, REMOTE_ADDR=f"203.0.113.{sender}").status_code == 204


def test_past_the_limit_only_the_days_known_sets_are_kept_until_the_next_day(clock):
    for sender, plan in enumerate("abca"):
        send(sender, plan=plan)
    clock.shift(timedelta(days=1))
    send(1, plan="c")
    a, b, c = (f'{{"plan":"{plan}"}}' for plan in "abc")
    assert stored(UserAction, "properties") == [a, b, None, a, c]


def test_one_address_cannot_use_up_the_day_and_the_operator_is_told(caplog):
    for number in range(6):
        send(1, n=number)
    send(2, n=7)
    assert stored(UserAction, "properties") == ['{"n":"0"}', *[None] * 5, '{"n":"7"}']
    assert caplog.text.count("New sets of properties are left out") == 1
    assert setup_problems.recent()[SetupProblem.Kind.TOO_VARIED] == ["sets of properties"]


def test_a_name_too_many_goes_and_the_other_properties_stay(monkeypatch):
    monkeypatch.setattr(variety, "MOST_NAMES", 1)
    send(1, plan="a")
    send(2, plan="b", junk=1)
    assert stored(UserAction, "properties") == ['{"plan":"a"}', '{"plan":"b"}']


@pytest.mark.parametrize(("limit", "third"), [(2, "utm_term=x"), (0, "q=c&utm_term=x")])
def test_searches_are_limited_for_the_tracker_and_the_middleware(settings, rf, limit, third):
    settings.DAYTALLY_COLLECT_VARIETY = limit
    for sender, words in enumerate("abc"):
        query, meta = f"?q={words}&utm_term=x", {"REMOTE_ADDR": f"203.0.113.{sender}"}
        post(VIEW | {"url": VIEW["url"] + query}, **meta)
        PageViewMiddleware(lambda _: HttpResponse())(rf.get(f"/{query}", **meta))
    queries = [url.partition("?")[2] for url in stored(UserAction, "url")]
    assert queries[::2] == queries[1::2] == ["q=a&utm_term=x", "q=b&utm_term=x", third]
