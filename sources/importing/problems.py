"""Why an import stops, worded so that both the command and the upload screen can say it."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    #: Names no flag, since the upload screen shows it too.
    cause: str
    #: The field of `Options` that settles it. The upload screen shows the cause beside that field.
    option: str = ""
    #: What to type on the command line.
    cure: str = ""

    def __str__(self) -> str:
        return f"{self.cause} {self.cure}".strip()


class CannotImport(Exception):
    def __init__(self, cause: str, option: str = "", cure: str = "") -> None:
        self.problems = [Problem(cause, option, cure)]

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def stop_for(problems: Iterable[Problem]) -> None:
    """Names all the problems at once, if there are any."""
    if problems := list(problems):
        error = CannotImport("")
        error.problems = problems
        raise error
