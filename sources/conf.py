"""The settings that the ways in read, with their defaults. Each may be given as text."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

EXCLUDE_PATHS = (
    "/admin/",
    "/api/",
    "/wp-admin/",
    "/wp-login.php",
    "/wp-cron.php",
    "/wp-json/",
    "/xmlrpc.php",
)


def entries(name: str, default: Iterable[str] = ()) -> tuple[str, ...]:
    given = getattr(settings, name, None)
    if given is None:
        return tuple(default)
    if isinstance(given, str):
        given = given.split(",")
    return tuple(filter(None, (str(each).strip() for each in given)))


def whole_number(name: str) -> int | None:
    value = getattr(settings, name, None)
    try:
        return None if value in (None, "") else int(value)
    except (TypeError, ValueError):
        raise wrong(name, value, "a whole number") from None


def wrong(name: str, value: object, expected: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(f"{name} has {value!r}. It takes {expected}.")


def trusted_proxies() -> tuple[str, ...]:
    return entries("DAYTALLY_TRUSTED_PROXIES", ["private"])


def excluded_paths() -> tuple[str, ...]:
    return entries("DAYTALLY_EXCLUDE_PATHS", EXCLUDE_PATHS)


def page_parameters() -> tuple[str, ...]:
    """The query parameters that name a page, and so are part of its `page_path`."""
    return tuple(map(str.lower, entries("DAYTALLY_PAGE_PARAMETERS")))


def kept_parameters() -> frozenset[str]:
    """The query parameters that a stored URL keeps besides its tags."""
    return frozenset([*map(str.lower, entries("DAYTALLY_KEEP_PARAMETERS")), *page_parameters()])


def currency_names() -> dict[str, str]:
    """Currency codes by the ids that history uses for them."""
    name = "DAYTALLY_CURRENCIES"
    given = getattr(settings, name, None)
    pairs = given.items() if isinstance(given, Mapping) else (p.split(":") for p in entries(name))
    try:
        return {str(number).strip(): code.strip().upper() for number, code in pairs}
    except ValueError:
        raise wrong(name, given, "pairs such as 1:VND,2:USD") from None


def currency_name(currency: str) -> str:
    return currency_names().get(currency, currency)


def collect_rate() -> int:
    """Actions a minute that one address may send to /collect. 0 lifts the limit."""
    rate = whole_number("DAYTALLY_COLLECT_RATE")
    return 3000 if rate is None else rate


def data_dir() -> Path:
    return Path(getattr(settings, "DAYTALLY_DATA_DIR", None) or user_data_path("daytally"))
