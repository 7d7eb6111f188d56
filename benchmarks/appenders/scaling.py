"""What stays flat as history grows: rate, memory, bookkeeping and the idle tick."""

from collections.abc import Iterator

from benchmarks.appenders.counting import first_count, memory
from benchmarks.harness import Bench, Figure


def measure(bench: Bench) -> Iterator[Figure]:
    tenth = bench.rows // 10
    with bench.site() as site:
        site.load("actions", tenth)
        small = first_count(site, "user_action", tenth)
    with bench.site() as site:
        site.load("actions", bench.rows)
        large = first_count(site, "user_action", bench.rows)
        rates = bench.rows / large.seconds, tenth / small.seconds
        yield Figure("user_action", rates[0], "rows/s", "at a tenth of the rows", rates[1], 0.85)
        yield memory("user_action", large)
        size = int(site.call("benchmarks.appenders.probes.bookkeeping_bytes").output)
        yield Figure("bookkeeping", size / bench.rows, "bytes/row", "limit", 1, 1, True)
        site.manage("appender", "start", "--all")
        site.manage("appender", "run")
        queries, writes, seconds = map(
            float, site.call("benchmarks.appenders.probes.idle_tick").output.split()
        )
        yield Figure("idle tick", queries, "queries", "appenders", 8, None, True)
        yield Figure("idle tick", writes, "writes", "the heartbeat", 1, 1, True)
        yield Figure("idle tick", seconds * 1000, "ms", "between ticks", 1000, None, True)
    with bench.site() as site:
        site.load("strangers", bench.rows)
        yield memory("no agent, IP or URL twice", first_count(site, "user_action", bench.rows))
