"""Why an import stops, worded so that both the command and the upload screen can say it."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Problem:
    #: Names no flag, since the upload screen shows it too.
    cause: str
    #: The field of `Options` that settles it. The upload screen shows the cause beside that field.
    option: str = ""
    #: What to type on the command line.
    cure: str = ""
    #: Where the option has a few values to choose from: each with what it says.
    answers: dict[str, str] = field(default_factory=dict)
    #: The columns of which the file needs one.
    columns: tuple[str, ...] = ()

    def __str__(self) -> str:
        flag = f"--{self.option.replace('_', '-')}"
        choices = (f"{flag} {shlex.quote(value)} ({says})" for value, says in self.answers.items())
        offer = f"Add {' or '.join(choices)}." if self.answers else ""
        return f"{self.cause} {self.cure or offer}".strip()


class CannotImport(Exception):
    def __init__(self, cause: str, option: str = "", cure: str = "") -> None:
        self.problems = [Problem(cause, option, cure)]

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def causes_of(error: BaseException) -> str:
    problems = error.problems if isinstance(error, CannotImport) else [Problem(str(error))]
    return "\n".join(problem.cause for problem in problems)


def stop_for(problems: Iterable[Problem]) -> None:
    """Names all the problems at once, if there are any."""
    if problems := list(problems):
        error = CannotImport("")
        error.problems = problems
        raise error
