from django.dispatch import Signal

# Sent before history rows are deleted for good, with `querysets` (the rows) and `stack` (an
# ExitStack, inside which the sender then deletes them). The receiver takes back what the rows
# added to the statistics, or raises CannotWithdraw.
withdrawing = Signal()


class CannotWithdraw(Exception):
    """The rows' statistics cannot be taken back. The message says why."""
