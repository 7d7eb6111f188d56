"""An nginx or Apache format string as a regular expression, with a group for each known field."""

import re
import shlex

import polars as pl

from sources.importing.formats.logs.fields import FIELD_OF, lacking, plain
from sources.importing.problems import CannotImport

VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
DIRECTIVE = re.compile(r"%[<>!0-9,]*(?:\{([^}]*)\})?[<>]?(\^t[io]|[a-zA-Z%])")
# Apache's times in parts, as in %{%d/%b/%Y %T}t.%{msec_frac}t %{%z}t.
TIME_PARTS = re.compile(r"%\{[^}]*\}t(?:[ .]?%\{[^}]*\}t)*")
DIRECTIVES = {
    "a": "${remote_addr}",
    "h": "${remote_host}",
    "m": "${request_method}",
    "q": "${args}",
    "r": "${request}",
    "s": "${status}",
    "t": "[${time_local}]",
    "u": "${remote_user}",
    "U": "${uri}",
    "v": "${server_name}",
    "V": "${host}",
    "%": "%",
}
HEADERS = {"i": "http", "o": "sent_http"}
WORD_OR_LIST = r"(?:[^\s,]|, ?| : )*"
# What a field looks like where no quote or bracket ends it.
SHAPES = {
    "time": r"\S+(?: [0-9:.,]{5,})?(?: [-+][0-9]{4})?",
    "request": r"\S+(?: \S+)?(?: HTTP/\S+)?",
    "path": r"[^\s?]*",
    "host": r"[^\s/]*",
    "agent": r".*",
    "content_type": r"[^\s;]*(?:; ?\S+)?",
    "status": r"[0-9]{1,3}|-",
}
ENDS = {'"': r'[^"]*', "]": r"[^\]]*", "\t": r"[^\t]*", "|": r"[^|]*"}


def pattern_of(format_string: str) -> str:
    """Lines may go on after the last field, as they do when a format gains one."""
    text = _unquoted(format_string.strip()).replace(r"\"", '"').replace(r"\t", "\t")
    if not VARIABLE.search(text):
        text = DIRECTIVE.sub(_as_variable, TIME_PARTS.sub("${time}", text))
    pieces = VARIABLE.split(text)
    literals = pieces[::3]
    names = [plain(braced or bare) for braced, bare in zip(pieces[1::3], pieces[2::3], strict=True)]
    if missing := lacking(names):
        raise _unusable(f"The log format has no {missing}.")
    pattern = "^" + _literal(literals[0])
    for index, (name, after) in enumerate(zip(names, literals[1:], strict=True)):
        shape = SHAPES.get(FIELD_OF.get(name, ""), WORD_OR_LIST)
        if name == "is_args":
            shape = r"\??"
        elif after[:1] in (",", ";") and FIELD_OF.get(name) not in ("agent", "status"):
            shape = f"[^{after[0]}]*"
        elif name != "status":
            shape = ENDS.get(after[:1], shape)
        is_wanted = name in FIELD_OF and name not in names[:index]
        pattern += f"(?<{name}>{shape})" if is_wanted else f"(?:{shape})"
        pattern += _literal(after)
    pattern += r"(?:\s.*)?$"
    try:
        pl.Series([""]).str.extract_groups(pattern)
    except pl.exceptions.ComputeError:
        raise _unusable("The log format is too long.") from None
    return pattern


def _unquoted(text: str) -> str:
    """The format itself, where the whole line of the server's configuration was pasted."""
    if not text.startswith(("log_format ", "LogFormat ", "'")):
        return text
    try:
        words = shlex.split(text.removesuffix(";"))
    except ValueError:
        raise _unusable("A quote in the log format is not closed.") from None
    if words[0] == "LogFormat":
        return "".join(words[1:2])
    parts = words[2:] if words[0] == "log_format" else words
    return "".join(part for part in parts if not part.startswith("escape="))


def _as_variable(directive: re.Match[str]) -> str:
    argument, letter = directive.groups()
    if letter in HEADERS:
        return f"${{{HEADERS[letter]}_{plain(argument or '')}}}"
    return DIRECTIVES.get(letter, "${other}")


def _literal(text: str) -> str:
    return re.sub(" +", " +", pl.escape_regex(text))


def _unusable(cause: str) -> CannotImport:
    cure = "Give --log-format the server's own log_format or LogFormat line, in single quotes."
    return CannotImport(cause, "log_format", cure)
