"""Verify and Rebuild: replay history into staging, compare, and write only what differs."""

from appenders.recount.actions import Outcome, rebuild, verify, withdrawn
from appenders.recount.replay import Days

__all__ = ["Days", "Outcome", "rebuild", "verify", "withdrawn"]
