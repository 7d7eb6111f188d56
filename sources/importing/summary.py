"""What an import found and did."""

from dataclasses import dataclass, field
from typing import Any

REJECTS_SHOWN = 20


@dataclass
class Summary:
    """Holds only what JSON can, since it is kept with the import's record."""

    added: dict[str, int] = field(default_factory=dict)  # rows, by kind
    known: int = 0
    passed_over: int = 0
    rejected: int = 0
    first_day: str = ""
    last_day: str = ""
    paid: dict[str, tuple[int, str]] = field(default_factory=dict)  # orders, revenue, by currency
    changed_orders: int = 0
    #: Orders that stay as a later export or the shop itself gave them, against this file.
    outdated_orders: int = 0
    first_rejects: list[tuple[int, str]] = field(default_factory=list)
    rejected_file: str = ""
    rejects_saved: int = 0
    notes: list[str] = field(default_factory=list)
    #: Each column that is used, with its header and how that is read.
    columns: list[tuple[str, str, str]] = field(default_factory=list)
    #: What the upload screen builds its form from. It goes with the upload.
    survey: dict[str, Any] = field(default_factory=dict)

    def count(self, kind: str, rows: int) -> None:
        self.added[kind] = self.added.get(kind, 0) + rows
