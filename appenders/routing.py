"""Keeps the statistics in a database of their own, and checks which tables share one."""

from collections import defaultdict
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core import checks
from django.db import router
from django.db.models import Model

STATISTICS_APPS = ("daytally_stats", "daytally_appenders")
# One transaction writes all the tables of a group.
_GROUPS = {
    "daytally.E101": ("A batch saves figures, marks and page token together.", STATISTICS_APPS),
    "daytally.E102": ("An import saves its rows and its record together.", ("daytally_sources",)),
}


class StatisticsRouter:
    """Sends statistics and their bookkeeping to the database that DAYTALLY_DATABASE names."""

    def db_for_write(self, model: type[Model], **hints: Any) -> str | None:
        return _alias() if model._meta.app_label in STATISTICS_APPS else None

    db_for_read = db_for_write

    def allow_migrate(self, db: str, app_label: str, **hints: Any) -> bool | None:
        if app_label in STATISTICS_APPS:
            return db == _alias()
        return False if db == _alias() != "default" else None


@checks.register(checks.Tags.models, "daytally")
def check_shared_databases(**kwargs: Any) -> list[checks.Error]:
    if _alias() not in settings.DATABASES:
        message = f"DAYTALLY_DATABASE is {_alias()!r}, which is not in DATABASES."
        return [checks.Error(message, id="daytally.E100")]
    errors = []
    for code, (reason, labels) in _GROUPS.items():
        if len(places := _tables_by_database(labels)) > 1:
            found = "; ".join(
                f"{alias!r} has {', '.join(names)}" for alias, names in places.items()
            )
            message = f"The tables of {' and '.join(labels)} must share one database, but {found}."
            errors.append(checks.Error(message, hint=f"{reason} Route whole apps.", id=code))
    if _alias() != "default" and list(_tables_by_database(STATISTICS_APPS)) == ["default"]:
        hint = f'Put "{__name__}.StatisticsRouter" first in DATABASE_ROUTERS.'
        errors.append(checks.Error("DAYTALLY_DATABASE has no effect.", hint, id="daytally.E103"))
    return errors


def _tables_by_database(labels: tuple[str, ...]) -> dict[str, list[str]]:
    places = defaultdict(list)
    for model in apps.get_models():
        if model._meta.app_label in labels:
            places[router.db_for_write(model)].append(model._meta.db_table)
    return places


def _alias() -> str:
    return getattr(settings, "DAYTALLY_DATABASE", "default")
