"""Visitors and files write text that ends up in a terminal, which would obey its controls."""

import logging
import re
import traceback
from contextlib import suppress
from typing import Any

from django.core.management.base import BaseCommand, CommandError, OutputWrapper

# C0 and C1 controls, what breaks a line or reverses it, and halves of surrogate pairs.
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, with each control character spelled as in Python: `\\x1b`, `\\n`."""
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def printable_traceback(error: BaseException) -> str:
    return printable_lines("".join(traceback.format_exception(error)).rstrip("\n"))


def printable_record(record: logging.LogRecord) -> bool:
    """A logging filter that lets every record pass, in printable form."""
    with suppress(TypeError, ValueError, KeyError):  # the handler reports a wrong format
        if (message := record.getMessage()) != (spelled := printable_lines(message)):
            record.msg, record.args = spelled, ()
    if record.exc_info and record.exc_info[1]:
        record.exc_text = printable_traceback(record.exc_info[1])
    return True


class PrintableOutput(OutputWrapper):
    def write(self, msg: str = "", style_func: Any = None, ending: str | None = None) -> None:  # type: ignore[override]
        super().write(printable_lines(msg), style_func, ending)


class PrintingCommand(BaseCommand):
    """Its output and its errors are printable. CSV and JSON go to `data_out`."""

    def execute(self, *args: Any, **options: Any) -> Any:
        stdout: Any = options.pop("stdout", None) or self.stdout._out
        stderr: Any = options.pop("stderr", None) or self.stderr._out
        error_style = self.stderr.style_func
        self.stdout, self.stderr = PrintableOutput(stdout), PrintableOutput(stderr)
        self.stderr.style_func = error_style
        self.data_out = self.stdout if self.stdout.isatty() else OutputWrapper(stdout)
        try:
            return super().execute(*args, **options)
        except CommandError as error:
            if type(error) is CommandError:  # a failed system check brings its own colours
                error.args = (printable_lines(str(error)),)
            raise
