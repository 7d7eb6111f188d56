"""Measurements that are taken inside a benchmark's site."""

import time

from django.db import connection
from django.test.utils import CaptureQueriesContext

from appenders.models import Checkpoint, MarkChunk
from appenders.scheduling.scheduler import tick
from stats.models import Candidates


def bookkeeping_bytes() -> int:
    """The stored values of marks, candidates and run records, keys included."""
    return sum(
        len(value) if isinstance(value, bytes | memoryview) else len(str(value))
        for model in (MarkChunk, Candidates, Checkpoint)
        for row in model.objects.values_list()
        for value in row
    )


def idle_tick() -> str:
    tick()
    with CaptureQueriesContext(connection) as queries:
        began = time.perf_counter()
        tick()
        seconds = time.perf_counter() - began
    writes = [query for query in queries if not query["sql"].startswith(("SELECT", "WITH"))]
    return f"{len(queries)} {len(writes)} {seconds}"
