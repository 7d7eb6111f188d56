"""What an import found and did."""

from dataclasses import dataclass, field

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
    first_rejects: list[tuple[int, str]] = field(default_factory=list)
    rejected_file: str = ""
    notes: list[str] = field(default_factory=list)

    def count(self, kind: str, rows: int) -> None:
        self.added[kind] = self.added.get(kind, 0) + rows

    def cover(self, first: str, last: str) -> None:
        self.first_day = min(self.first_day or first, first)
        self.last_day = max(self.last_day, last)
