"""Adds the settings of `.env` to the environment, whose own values win."""

import io
import re
from contextlib import suppress
from pathlib import Path

import environ
from django.core.exceptions import ImproperlyConfigured

_LINE = re.compile(
    r"""[ \t]*(?:(?:export[ \t]+)?(?P<name>\w+)[ \t]*=(?:
        [ \t]*(?P<quoted>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')
        | (?![ \t]*["'])(?P<bare>.*?)(?=[ \t]\#|$)
    ))?[ \t]*(?:\#.*)?$ | (?P<wrong>.+)""",
    re.MULTILINE | re.VERBOSE,
)


def load_env_file(path: Path) -> None:
    try:
        with suppress(FileNotFoundError, IsADirectoryError):  # `.env` may be a virtualenv
            plain = _LINE.sub(_plain_line, path.read_text("utf-8-sig"))
            environ.Env.read_env(io.StringIO(plain))
    except (OSError, ValueError) as error:
        raise ImproperlyConfigured(f"Cannot read {path} as UTF-8 text: {error}") from None


def _plain_line(line: re.Match[str]) -> str:
    """django-environ takes no space around `=`, and cannot tell `a#b` from `a #b`."""
    if line["wrong"]:  # it warns with the whole line, which may hold a password
        number = line.string.count("\n", 0, line.start()) + 1
        return f"number {number} of the settings file"
    if quoted := line["quoted"]:  # it would also drop a backslash that escapes nothing
        value = re.sub(rf"(\\[\\'{quoted[0]}])|(\\)", r"\1\2\2", quoted[1:-1]).replace("\n", " ")
        return f'{line["name"]}="{value}"'
    return f"{line['name']}={line['bare'].strip()}" if line["name"] else ""
