"""Walks every URL of the site, so that a new page cannot be left open by mistake."""

import re
from itertools import product

import pytest
from django.contrib.admindocs.views import extract_views_from_urlpatterns, simplify_regex
from django.contrib.auth.models import Group
from django.urls import get_resolver

from appenders.admin.buttons import BUTTONS
from appenders.models import Checkpoint, DeadLetter, Job
from appenders.operations import control, counting
from appenders.registry import get_appender
from sources.models import UserAction

SAMPLES = {
    "name": ["user_action", "page_view"],
    "action": list(BUTTONS),
    "app_label": ["auth", "daytally_appenders", "daytally_sources"],
    "statistic": ["page_view"],
    "item_type": ["product"],
}
PUBLIC = r"/(t\.js|collect|healthz|admin/login/|api/openapi\.json)"
STAFF = rf"{PUBLIC}|/admin/(manage/|logout/|jsi18n/|password_change/.*)?"
ANALYST = rf"{STAFF}|/admin/daytally_dashboard/.*"
OPERATOR = rf"{ANALYST}|/admin/daytally_appenders/.*"


def every_path():
    for _view, pattern, *_names in extract_views_from_urlpatterns(get_resolver().url_patterns):
        parts = re.split(r"<(?:\w+:)?(\w+)>", simplify_regex(pattern))
        choices = [SAMPLES.get(part, ["1"]) if at % 2 else [part] for at, part in enumerate(parts)]
        yield from map("".join, product(*choices))


@pytest.fixture
def walk(client, django_user_model):
    UserAction.objects.create(pk=1, action_type="", ip_address="203.0.113.7")
    control.start(get_appender("user_action"))
    counting.catch_up(get_appender("user_action"))
    DeadLetter.objects.update(id=1)

    def open_paths(groups):
        """The paths that answer a GET or a POST with a page. None of them may crash."""
        user = django_user_model.objects.create_user("someone", is_staff=True)
        user.groups.set(Group.objects.get(name=name) for name in groups or [])
        found = set()
        for path, send in product(every_path(), [client.get, client.post]):
            if groups is not None and not client.session.keys():
                client.force_login(user)
            status = send(path).status_code
            assert status < 500, path
            if status < 300:
                found.add(path)
        return found

    return open_paths


def state_of_counting():
    return [*Checkpoint.objects.values(), *Job.objects.values()]


@pytest.mark.parametrize(
    ("groups", "allowed", "example"),
    [(None, PUBLIC, "/healthz"), ([], STAFF, "/admin/"), (["Analysts"], ANALYST, "/admin/")],
    ids=["anonymous", "staff", "analyst"],
)
def test_a_visitor_sees_only_what_the_role_allows_and_presses_no_button(
    walk, groups, allowed, example
):
    before = state_of_counting()
    opened = walk(groups)
    assert example in opened
    assert [path for path in opened if not re.fullmatch(allowed, path)] == []
    assert state_of_counting() == before


def test_an_operator_presses_buttons_and_sees_no_accounts_tokens_or_history(walk):
    before = state_of_counting()
    opened = walk(["Operators"])
    assert "/admin/daytally_appenders/deadletter/1/change/" in opened
    assert [path for path in opened if not re.fullmatch(OPERATOR, path)] == []
    assert state_of_counting() != before
