"""Verify and Rebuild: replay history into staging, compare, and write only what differs."""

from appenders.recount.actions import Outcome, rebuild, verify
from appenders.recount.days import Days
from appenders.recount.withdrawal import withdrawn

__all__ = ["Days", "Outcome", "rebuild", "verify", "withdrawn"]
