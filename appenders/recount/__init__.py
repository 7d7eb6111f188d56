"""Verify, Rebuild and undo: replay history into staging, compare, and write only what differs."""

from appenders.recount.actions import Outcome, days_between, rebuild, verify

__all__ = ["Outcome", "days_between", "rebuild", "verify"]
