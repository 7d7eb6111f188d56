"""Checks that a host project has all of Daytally's packages, and hides none of them."""

from importlib.util import find_spec
from pathlib import Path

from django.apps import apps
from django.core import checks
from django.core.exceptions import ImproperlyConfigured

PACKAGES = ("sources", "stats", "appenders", "dashboard")


def refuse_name_clashes() -> None:
    home = Path(__file__).resolve().parent.parent
    for name in PACKAGES:
        spec = find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve().parent != home / name:
            raise ImproperlyConfigured(
                f"{spec.origin} hides Daytally's package {name!r}. Daytally takes the names "
                f"{', '.join(PACKAGES)}: rename your {name!r}, or move it into another package."
            )


@checks.register("daytally")
def check_required_apps(**kwargs: object) -> list[checks.Error]:
    return [
        checks.Error(f"Daytally needs {name!r} in INSTALLED_APPS.", id="daytally.E104")
        for name in (*PACKAGES, "django_htmx")
        if not apps.is_installed(name)
    ]
