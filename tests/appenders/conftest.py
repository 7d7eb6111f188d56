import pytest
from django.db import connection

from appenders import registry
from tests.appenders.models import Entry, Ping, Signup, Subscription


@pytest.fixture(scope="session")
def _own_tables(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), connection.schema_editor() as editor:
        for model in (Signup, Subscription, Ping, Entry):
            editor.create_model(model)


@pytest.fixture
def use(_own_tables, db, monkeypatch):
    """Registers these appenders, and no others, for one test."""
    usual = list(registry.registered)

    def register(*classes):
        registry.registered[:] = classes

    yield register
    registry.registered[:] = usual
