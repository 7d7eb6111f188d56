"""An operator's process: it presses each button that it reads, and prints how that went.

It stays loaded, because starting a command for each press would leave no time for counting.
"""

import io
import sys

import django
from django.core.management import CommandError, call_command
from django.db import Error, connections


def press(button, *arguments):
    if button == "rebuild":
        if "--to" not in arguments:
            press("verify", *arguments)  # or the rebuild would hide an earlier miscount
        arguments = (*arguments, "--noinput")
    call_command("appender", button, *arguments, stdout=io.StringIO())


if __name__ == "__main__":
    django.setup()
    for line in sys.stdin:
        try:
            press(*line.split())
            print("DONE", line, end="", flush=True)
        except (CommandError, Error) as error:
            verdict = "MISCOUNT" if "difference(s)" in str(error) else "INTERRUPTED"
            print(verdict, line.strip(), error, flush=True)
            connections.close_all()
