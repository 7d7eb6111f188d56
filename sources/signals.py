from collections.abc import Iterable

from django.dispatch import Signal

# Sent before history rows are deleted for good, with:
#   ids    for each history model, a BitMap64 of the rows. Some may be gone from history already.
#   span   their earliest and latest business time, or None if that is not known.
#   stack  an ExitStack, inside which the sender then deletes them.
# The receiver takes back what the rows added to the statistics and returns a list of notes for the
# operator, or raises CannotWithdraw.
withdrawing = Signal()
# Sent with `kinds` of history. The receiver names their readers that are not running.
asking_for_idle_readers = Signal()


class CannotWithdraw(Exception):
    """The rows' statistics cannot be taken back. The message says why."""


def idle_readers(kinds: Iterable[str]) -> list[str]:
    answers = asking_for_idle_readers.send(None, kinds=list(kinds))
    return [name for _, names in answers for name in names or ()]
