"""The settings that the ways in read, and how any setting is read when it is given as text."""

from collections.abc import Callable, Iterable, Mapping
from configparser import ConfigParser
from functools import partial
from pathlib import Path
from typing import Any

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

#: Takes a name and a default. The standalone site passes one that looks in the environment.
Lookup = Callable[[str, Any], Any]
_setting: Lookup = partial(getattr, settings)


def entries(name: str, default: Iterable[str] = (), look_up: Lookup = _setting) -> tuple[str, ...]:
    if (given := look_up(name, None)) is None:
        return tuple(default)
    if isinstance(given, str):
        given = given.split(",")
    return tuple(filter(None, (str(each).strip() for each in given)))


def whole_number(name: str, look_up: Lookup = _setting) -> int | None:
    value = look_up(name, None)
    try:
        return None if value in (None, "") else int(value)
    except (TypeError, ValueError):
        raise wrong(name, value, "a whole number") from None


def boolean(name: str, default: bool, look_up: Lookup = _setting) -> bool:
    """django-environ would take a misspelled `true` for false."""
    value = look_up(name, default)
    if not isinstance(value, str):
        return bool(value)
    try:
        return ConfigParser.BOOLEAN_STATES[value.strip().lower()] if value.strip() else default
    except KeyError:
        raise wrong(name, value, "true or false") from None


def wrong(name: str, value: object, expected: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(f"{name} has {value!r}. It takes {expected}.")


def trusted_proxies() -> tuple[str, ...]:
    return entries("DAYTALLY_TRUSTED_PROXIES", ["private"])


def excluded_paths() -> tuple[str, ...]:
    return entries("DAYTALLY_EXCLUDE_PATHS", EXCLUDE_PATHS)


def page_parameters() -> tuple[str, ...]:
    """The query parameters that name a page, and so are part of its `page_path`."""
    return tuple(map(str.lower, entries("DAYTALLY_PAGE_PARAMETERS")))


def search_parameters() -> tuple[str, ...]:
    """The query parameters that hold the words of the site's own search."""
    return tuple(map(str.lower, entries("DAYTALLY_SEARCH_PARAMETERS")))


def kept_parameters() -> frozenset[str]:
    """The query parameters that a stored URL keeps besides its tags."""
    return frozenset([*map(str.lower, entries("DAYTALLY_KEEP_PARAMETERS")), *page_parameters()])


def currency_names(look_up: Lookup = _setting) -> dict[str, str]:
    """Currency codes by the ids that history uses for them."""
    name = "DAYTALLY_CURRENCIES"
    given = look_up(name, None)
    texts = (pair.split(":") for pair in entries(name, look_up=look_up))
    try:
        pairs = given.items() if isinstance(given, Mapping) else texts
        return {str(number).strip(): code.strip().upper() for number, code in pairs}
    except ValueError:
        raise wrong(name, given, "pairs such as 1:VND,2:USD") from None


def currency_name(currency: str) -> str:
    return currency_names().get(currency, currency)


def collect_rate() -> int:
    """Actions a minute that one address may send to /collect. 0 lifts the limit."""
    rate = whole_number("DAYTALLY_COLLECT_RATE")
    return 3000 if rate is None else rate


def collect_variety() -> int:
    """Distinct sets of properties, and distinct searches, that visitors may bring in a day."""
    most = whole_number("DAYTALLY_COLLECT_VARIETY")
    return 50_000 if most is None else most


def country_header() -> str | None:
    return getattr(settings, "DAYTALLY_COUNTRY_HEADER", None) or None


def country_file() -> str | None:
    path = getattr(settings, "DAYTALLY_COUNTRY_FILE", None)
    return str(Path(path).expanduser()) if path else None


def data_dir() -> Path:
    return Path(getattr(settings, "DAYTALLY_DATA_DIR", None) or user_data_path("daytally"))
