"""Reads single settings from the environment. A bad value gets one message that names it."""

import os
import re
import zoneinfo
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import parse_qs

import environ
from django.core.exceptions import ImproperlyConfigured

from appenders.scheduling import redis_urls
from sources import conf
from sources.parsing.networks import EXPECTED, ranges

Value = TypeVar("Value")


def text(name: str, default: str = "") -> str:
    """An empty value counts as none: Compose passes unset variables that way."""
    # Not `environ.Env`, which would take a password that starts with `$` for another variable.
    return os.environ.get(name, "").strip() or default


def unknown_parameter(name: str, parameter: str, known: Iterable[str]) -> ImproperlyConfigured:
    return ImproperlyConfigured(
        f"{name} has the unknown parameter {parameter!r}. "
        f"Remove it, or use one of {', '.join(sorted(known))}."
    )


def _parsed(name: str, value: str, parse: Callable[[str], Value], expected: str) -> Value:
    try:
        return parse(value)
    except (ValueError, LookupError, OSError):
        raise conf.wrong(name, value, expected) from None


def boolean(name: str, default: bool) -> bool:
    return conf.boolean(name, default, text)


def choice(name: str, choices: list[str]) -> str:
    """The first choice is the default."""
    value = text(name, choices[0]).upper()
    return choices[_parsed(name, value, choices.index, f"one of {', '.join(choices)}")]


def integer(name: str, least: int = 1, most: int = 10**9) -> int | None:
    number = conf.whole_number(name, text)
    if number is not None and not least <= number <= most:
        raise conf.wrong(name, text(name), f"a whole number from {least} to {most}")
    return number


def words(name: str, shape: str = ".+", expected: str = "") -> list[str]:
    """A comma-separated list, each entry of which has the given shape."""
    entries = list(conf.entries(name, look_up=text))
    for entry in entries:
        if not re.fullmatch(shape, entry):
            raise conf.wrong(name, entry, expected)
    return entries


def header_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9-]*", text(name)):
        raise conf.wrong(name, text(name), "one header's name, such as CloudFront-Viewer-Country")
    return text(name)


def networks(name: str) -> list[str]:
    entries = words(name)
    for entry in entries:
        _parsed(name, entry, ranges, EXPECTED)
    return entries


def time_zone(name: str) -> str:
    zone = text(name, "UTC")
    return _parsed(name, zone, zoneinfo.ZoneInfo, "a zone such as UTC or Asia/Ho_Chi_Minh").key


def existing_file(name: str) -> str | None:
    path = Path(text(name)).expanduser()
    if text(name) and not path.is_file():
        raise ImproperlyConfigured(f"{name} names {path}, which is not a file.")
    return str(path.resolve()) if text(name) else None


def apps(name: str) -> list[str]:
    entries = words(name, r"\w+(\.\w+)*", "names of Python packages, separated by commas")
    for entry in entries:
        if find_spec(entry.partition(".")[0]) is None:
            raise ImproperlyConfigured(
                f"{name} names {entry!r}, which Python cannot find. "
                "Install it, or run the command in the folder that holds it."
            )
    return entries


def redis_url(name: str) -> str | None:
    url = text(name)
    if url and not re.fullmatch(r"rediss?://(.*@)?[^@/]*?(:\d{1,5})?(?<!:)(/\d*)?(\?.*)?", url):
        raise ImproperlyConfigured(f"{name} must look like redis://:PASSWORD@HOST:6379/0.")
    if unknown := parse_qs(url.partition("?")[2]).keys() - redis_urls.PARAMETERS:
        raise unknown_parameter(name, min(unknown), redis_urls.PARAMETERS)
    try:
        return redis_urls.with_certificate_checks(url) or None
    except ValueError as error:
        raise ImproperlyConfigured(f"In {name}, {error}.") from None


def email(name: str) -> dict[str, Any]:
    """Django's EMAIL_* settings. Without a server, mail is printed."""
    try:
        found: dict[str, Any] = environ.Env.email_url_config(text(name, "consolemail://"))
    except (ValueError, ImproperlyConfigured):
        raise ImproperlyConfigured(
            f"{name} must look like smtp+tls://USER:PASSWORD@HOST:587."
        ) from None
    return {key: value for key, value in found.items() if value is not None}
