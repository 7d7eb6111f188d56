"""The Analysts and Operators groups, created on migrate."""

from typing import Any

from django.apps import apps as installed_apps
from django.contrib.auth.management import create_permissions
from django.db import DEFAULT_DB_ALIAS, router

from dashboard.models import VIEW_STATISTICS

GROUPS = {
    "Analysts": [VIEW_STATISTICS],
    "Operators": [
        VIEW_STATISTICS,
        "daytally_appenders.view_checkpoint",
        "daytally_appenders.operate_appenders",
        "daytally_appenders.view_deadletter",
    ],
}


def create_groups(using: str = DEFAULT_DB_ALIAS, apps: Any = installed_apps, **_: object) -> None:
    """A group that exists is left alone: it may be a host project's own, or have been edited."""
    try:
        group_model, permission_model = (apps.get_model("auth", m) for m in ("Group", "Permission"))
        for label in ("daytally_dashboard", "daytally_appenders"):
            apps.get_app_config(label)
    except LookupError:  # a partial migrate: a later one creates them
        return
    if not router.allow_migrate_model(using, group_model):
        return
    # Django creates each app's permissions in turn, and their turn may come after this one.
    for label in ("daytally_dashboard", "daytally_appenders"):
        create_permissions(installed_apps.get_app_config(label), 0, using=using, apps=apps)
    for name, permissions in GROUPS.items():
        group, is_new = group_model.objects.using(using).get_or_create(name=name)
        for permission in permissions if is_new else ():
            label, codename = permission.split(".")
            group.permissions.add(
                permission_model.objects.using(using).get(
                    content_type__app_label=label, codename=codename
                )
            )
