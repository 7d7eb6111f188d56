"""What a person can say about a file, on the command line or in the admin."""

from dataclasses import dataclass, field
from datetime import date
from zoneinfo import ZoneInfo

from django.conf import settings

from sources.importing.problems import CannotImport
from sources.models import HISTORY_KINDS

KINDS = [*HISTORY_KINDS, "items", "access-log", "sales"]
DATE_ORDERS = ["dmy", "mdy"]
DECIMAL_MARKS = ["point", "comma"]


@dataclass(frozen=True)
class Options:
    """Each field is the command's option of that name. Empty means not given."""

    time_zone: str = ""
    date_order: str = ""
    decimal: str = ""
    encoding: str = ""
    site: str = ""
    only_host: str = ""
    log_format: str = ""
    currency: str = ""
    since: str = ""
    until: str = ""
    map: list[str] = field(default_factory=list)
    status: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        try:
            ZoneInfo(self.zone)
        except (KeyError, ValueError, OSError):
            raise CannotImport(
                f"{self.zone!r} is no time zone. Give --time-zone a name like Europe/London."
            ) from None
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise CannotImport(
                f"{self.encoding!r} is no text encoding. Give --encoding a name like cp1252."
            ) from None
        for option in ("since", "until"):
            self.day(option)
        for option in ("map", "status"):
            self.pairs(option)

    @property
    def zone(self) -> str:
        return self.time_zone or settings.TIME_ZONE

    def day(self, option: str) -> date | None:
        text = getattr(self, option)
        try:
            return date.fromisoformat(text) if text else None
        except ValueError:
            raise CannotImport(f"--{option} takes a day like 2026-01-31, not {text!r}.") from None

    def pairs(self, option: str) -> dict[str, str]:
        pairs = {}
        for text in getattr(self, option):
            left, _, right = text.partition("=")
            if not right.strip():
                shape = {"map": "column=header", "status": "theirs=OURS"}[option]
                raise CannotImport(f"--{option} takes {shape}, not {text!r}.")
            pairs[left.strip()] = right.strip()
        return pairs

    def given(self) -> dict[str, str | list[str]]:
        return {name: value for name, value in vars(self).items() if value}
