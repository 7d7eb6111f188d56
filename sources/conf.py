"""The settings that the ways in read, with their defaults."""

from collections.abc import Iterable
from pathlib import Path

from django.conf import settings
from platformdirs import user_data_path

TRUSTED_PROXIES = (
    "127.0.0.0/8",
    "10.0.0.0/8",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "::1",
    "fc00::/7",
)
EXCLUDE_PATHS = (
    "/admin/",
    "/api/",
    "/wp-admin/",
    "/wp-login.php",
    "/wp-cron.php",
    "/wp-json/",
    "/xmlrpc.php",
)


def _list(name: str, default: Iterable[str] = ()) -> tuple[str, ...]:
    entries = getattr(settings, name, None)
    if isinstance(entries, str):
        entries = entries.split(",")
    return tuple(filter(None, map(str.strip, default if entries is None else entries)))


def domains() -> tuple[str, ...]:
    return _list("DAYTALLY_DOMAINS")


def trusted_proxies() -> tuple[str, ...]:
    return _list("DAYTALLY_TRUSTED_PROXIES", TRUSTED_PROXIES)


def excluded_paths() -> tuple[str, ...]:
    return _list("DAYTALLY_EXCLUDE_PATHS", EXCLUDE_PATHS)


def kept_parameters() -> frozenset[str]:
    """The query parameters that a stored URL keeps besides its tags."""
    return frozenset(map(str.lower, _list("DAYTALLY_KEEP_PARAMETERS")))


def collect_rate() -> int:
    """Actions a minute that one address may send to /collect. 0 lifts the limit."""
    rate = getattr(settings, "DAYTALLY_COLLECT_RATE", None)
    return 3000 if rate is None else int(rate)


def data_dir() -> Path:
    return Path(getattr(settings, "DAYTALLY_DATA_DIR", None) or user_data_path("daytally"))
