import pytest
import time_machine
from django.contrib.auth.models import Group, User
from django.utils import translation

from dashboard.management.groups import create_groups
from sources.http import tokens
from tests.dashboard.known import NOW, PAGES, count_known_history


@pytest.fixture(autouse=True)
def _known_surroundings(settings):
    settings.TIME_ZONE = "UTC"
    with time_machine.travel(NOW), translation.override("en"):
        yield


@pytest.fixture
def known(db):
    count_known_history()


@pytest.fixture
def member_of(db):
    def member_of(*groups):
        create_groups()  # a transactional test before this one empties the tables
        user = User.objects.create_user("-".join(groups) or "staff", password="pw", is_staff=True)
        user.groups.set(Group.objects.filter(name__in=groups))
        return user

    return member_of


@pytest.fixture
def log_in(client, member_of):
    def log_in(*groups):
        client.force_login(member_of(*groups), "django.contrib.auth.backends.ModelBackend")
        return client

    return log_in


@pytest.fixture
def show(log_in):
    """Opens a page as an analyst, over the last 7 days unless the query names others."""
    client = log_in("Analysts")

    def show(page="", /, status=200, **query):
        response = client.get(f"{PAGES}{page}{'/' if page else ''}", {"range": "7d", **query})
        assert response.status_code == status
        return response

    return show


@pytest.fixture
def ask(client, db):
    token = tokens.create("tests", "read")
    return lambda path: client.get(f"/api/{path}", headers={"Authorization": f"Bearer {token}"})
