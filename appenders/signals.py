from django.dispatch import Signal

#: Sent at the end of each tick of the scheduler.
ticked = Signal()
