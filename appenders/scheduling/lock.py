"""Elects the one primary that ticks. It only saves work: the fence keeps the counts right."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

from django.conf import settings
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from appenders import conf
from appenders.scheduling.redis_urls import with_certificate_checks

KEY = "daytally:primary"
#: How long a dead holder keeps the others waiting.
EXPIRY_SECONDS = 10
logger = logging.getLogger(__name__)
_is_failing = False


@contextmanager
def primary_lock() -> Iterator[Callable[[], bool] | None]:
    """Yields a function that renews the lock and says whether it is still held, or None."""
    if not conf.is_primary():
        yield None
        return
    if (url := _url()) is None:  # a host project on another broker
        yield lambda: True
        return
    lock = _client(url).lock(KEY, timeout=EXPIRY_SECONDS, blocking=False, thread_local=False)
    if not _succeeds(lock.acquire):
        yield None
        return
    try:
        yield lambda: _succeeds(lock.reacquire)
    finally:
        with suppress(RedisError):
            lock.release()


def redis_problem() -> str | None:
    if (url := _url()) is None:
        return (
            "Celery needs Redis. Set REDIS_URL, such as redis://127.0.0.1:6379/0, "
            "or use the serve command, which needs neither."
        )
    try:
        _client(url).ping()
    except (RedisError, ValueError) as error:
        cure = (
            "Use the host name in its certificate, and name a private authority with "
            "?ssl_ca_certs=/path/ca.pem in REDIS_URL"
            if "CERTIFICATE_VERIFY_FAILED" in str(error)
            else "Start it, or correct REDIS_URL"
        )
        return f"Cannot reach Redis: {str(error).rstrip('.')}. {cure}."
    return None


def _succeeds(step: Callable[[], object]) -> bool:
    """Warns once an outage, not on each tick."""
    global _is_failing
    try:
        has_succeeded = bool(step())
    except RedisError as error:
        if not _is_failing:
            logger.warning("This node does not hold the primary's lock: %s", error)
        _is_failing = True
        return False
    _is_failing = False
    return has_succeeded


def _url() -> str | None:
    return getattr(settings, "DAYTALLY_REDIS_URL", None)


@cache
def _client(url: str) -> Redis:
    # One retry replaces a connection that a restart of Redis has closed.
    return Redis.from_url(
        with_certificate_checks(url),
        socket_connect_timeout=2,
        socket_timeout=2,
        retry=Retry(NoBackoff(), 1),
    )
