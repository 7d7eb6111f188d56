"""Daytally takes four top-level package names, which a host project may have taken first."""

from importlib.util import find_spec
from pathlib import Path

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
