"""Verify and Rebuild: replay history into staging, compare, and write only what differs."""

from appenders.recount.actions import Outcome, rebuild, verify
from appenders.recount.undo import withdrawn
from stats.storage.days import Days

__all__ = ["Days", "Outcome", "rebuild", "verify", "withdrawn"]
