"""Erases a person's user id, addresses and queries from history, and changes no total."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack
from ipaddress import IPv6Address

import polars as pl
from django.db.models import QuerySet

from appenders.engine import fence
from appenders.errors import Refusal
from appenders.frame_appender import map_distinct
from appenders.models import Checkpoint
from appenders.registry import readers_of
from sources.importing.raw_input import delete_all_rejected_lines
from sources.models import UserAction
from sources.parsing.ip import canonical_ip
from sources.parsing.stored_urls import counted_part_of_referrer, counted_part_of_url
from stats import sql
from stats.sql.frames import frames_by_id, read_frame
from stats.storage.writer import Writer


def erase_user(user_id: int) -> int:
    """Erases the id and every address that it was seen with. Returns how many rows changed."""
    if not 0 < user_id < 2**63:
        raise Refusal(f"{user_id} is not a user id: those are 64-bit integers above 0.")
    return _erase(user_id, set())


def erase_ip(address: str) -> int:
    if not (canonical := canonical_ip(address)):
        raise Refusal(f"{address!r} is not an IP address.")
    return _erase(None, {canonical})


def _erase(user_id: int | None, addresses: set[str]) -> int:
    """One random stand-in replaces each identity everywhere, so distinct counts stay the same."""
    readers = readers_of(UserAction)
    history = readers[0].history
    own_rows = history.filter(user_id=user_id) if user_id else history.none()
    own = {
        row_id: text
        for rows in frames_by_id(own_rows, ["ip_address"])
        for row_id, text in rows.iter_rows()
    }
    addresses = addresses | {ip for text in own.values() if (ip := canonical_ip(text))}
    stand_ins = {address: _private_address() for address in addresses}
    new_texts = dict.fromkeys(own) | dict(_replacements(history, stand_ins))
    other_user = 2**62 + secrets.randbits(61)
    changes = pl.DataFrame(
        list(new_texts.items()), {"id": pl.Int64, "text": pl.String}, orient="row"
    )
    edits = [
        *(("ip_address", text, rows["id"]) for (text,), rows in changes.group_by("text")),
        *_shortened_links(_rows(history, changes["id"])),
    ]
    with ExitStack() as stack:
        leases = [stack.enter_context(fence.Lease(reader.saved_name)) for reader in readers]
        with sql.atomic(Checkpoint), sql.atomic(UserAction):
            for lease in leases:
                lease.renew()
            users = {str(user_id): str(other_user)} if user_id else {}
            for store in Writer([each for r in readers for each in r.declarations]).stores:
                store.replace_identities("IP", stand_ins)
                store.replace_identities("USER", users)
            if user_id:
                _rows(history, pl.Series(list(own), dtype=pl.Int64)).update(user_id=other_user)
            for column, text, ids in edits:
                _rows(history, ids).update(**{column: text})
    delete_all_rejected_lines()
    return len(new_texts)


def _replacements(history: QuerySet, stand_ins: dict[str, str]) -> Iterator[tuple[int, str | None]]:
    """Each row that has one of the addresses anywhere in its forwarding list, and its new text."""
    for rows in frames_by_id(history.exclude(ip_address=None), ["ip_address"]) if stand_ins else ():
        for row_id, text in rows.iter_rows():
            listed = [canonical_ip(entry) for entry in text.split(",")]
            if not stand_ins.keys().isdisjoint(listed):
                yield row_id, listed[0] and stand_ins.get(listed[0], listed[0])


def _shortened_links(rows: QuerySet) -> Iterator[tuple[str, str | None, pl.Series]]:
    """A column, its new text, and the rows that get it. Queries carry names and tokens."""
    links = read_frame(rows, ["id", "url", "referrer"])
    for column, shorten in [("url", counted_part_of_url), ("referrer", counted_part_of_referrer)]:
        shortened = map_distinct(links, [column], shorten, text=pl.String)
        changed = shortened.filter(pl.col("text").ne_missing(pl.col(column)))
        for (text,), same in changed.group_by("text"):
            yield column, text, same["id"]


def _rows(history: QuerySet, ids: pl.Series) -> QuerySet:
    return history.filter(sql.IsOneOf("pk", ids))


def _private_address() -> str:
    return str(canonical_ip(str(IPv6Address(b"\xfd" + secrets.token_bytes(15)))))
