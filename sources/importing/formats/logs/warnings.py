"""What a user should know before trusting the figures of a log."""

from collections.abc import Iterator

import polars as pl

from sources.importing.formats.logs.layouts import LogLayout
from sources.importing.formats.logs.pages import unusual_extensions
from sources.parsing.log_fields import distinct, is_proxy

MANY = 20


def commonest(values: pl.Series) -> str:
    return str(values.mode().min())[:60]


def warnings_about(views: pl.DataFrame, layout: LogLayout) -> Iterator[str]:
    """`views` is a sample, as the layout reads it."""
    yield from _about_clients(views)
    if layout.agent is None:
        yield "No agent is recorded, so bots cannot be told, and count as people."
    elif 2 * (views["user_agent"] == "-").sum() > views.height:
        yield "Most page views came with no agent, and count as bots."
    if not views["has_method"].any():
        yield "No method is recorded, so forms that were sent count as page views too."
    if not views["referrer"].count():
        yield "No referrer was found, so views without tags count as direct."
    extensions = unusual_extensions(views["target"])
    if len(extensions):
        extension = commonest(extensions)
        if (count := int((extensions == extension).sum())) >= max(MANY, views.height / 50):
            yield (
                f"About {count / views.height:.0%} of the page views end in .{extension}. If these "
                "are files, add their folder to DAYTALLY_EXCLUDE_PATHS."
            )


def _about_clients(views: pl.DataFrame) -> Iterator[str]:
    views = views.drop_nulls("ip_address")
    if views.is_empty():
        yield "No client is recorded, so visitors cannot be counted."
        return
    # Health checks come from private addresses too, and are no visitors in any case.
    browsers = views.filter(pl.col("user_agent").str.starts_with("Mozilla/"))
    views = browsers if browsers.height else views
    clients = views["ip_address"]
    proxies = clients.filter(is_proxy(clients))
    shared = views.filter(pl.col("user_agent").n_unique().over("ip_address") >= MANY)["ip_address"]
    for found, kind in (proxies, "private or proxy addresses"), (shared, "shared by many browsers"):
        if 4 * len(found) >= len(clients):
            yield (
                f"In {len(found) / len(clients):.0%} of the page views the clients are {kind}, "
                f"like {commonest(found)}. If the log leaves out the address that a proxy "
                "forwards, visitors cannot be told apart."
            )
            return
    shortened = clients.filter(clients.str.contains(r"\.0$|::$"))
    if 2 * len(shortened) > len(clients) and distinct(shortened) > 1:
        yield (
            f"The addresses are shortened, like {commonest(shortened)}, so visitors from one "
            "network may count as one."
        )
