"""Counting events in fixed windows of time, in Django's default cache."""

import time

from django.core.cache import cache


def window(key: str, seconds: int) -> str:
    """The cache key of the current window."""
    return f"daytally:{key}:{int(time.time()) // seconds}"


def count(key: str, seconds: int, events: int = 1) -> int:
    """Adds events to the key's current window and returns the window's total."""
    key = window(key, seconds)
    if cache.add(key, events, seconds):
        return events
    try:
        return cache.incr(key, events)
    except ValueError:  # evicted since add()
        return events
