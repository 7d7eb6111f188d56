"""The records of a CSV or JSON Lines file, as text cells under known column names."""

import csv
import json
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter

from sources.importing.files import MAX_LINE
from sources.importing.problems import CannotImport

LINES_BEFORE_HEADER = 50
MAX_COLUMNS = 2000
DELIMITERS = ",;\t|"

# A line's number and text, then its cells or the reason why it has none.
Record = tuple[int, str, Sequence[str | None] | str]
# Given a file's headers, says which of them holds each column.
Matcher = Callable[[list[str]], dict[str, str]]


def header_key(header: str) -> str:
    """`Unit Price`, `unit_price` and `UnitPrice` are one header."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header).casefold())


class CsvRecords:
    def __init__(self, lines: Iterator[str], match: Matcher) -> None:
        start = list(islice(lines, LINES_BEFORE_HEADER))
        # Titles may stand above the table: its header is the line that names the most columns.
        candidates = [
            (self._split(line, delimiter), delimiter, number)
            for number, line in enumerate(start, 1)
            if line.strip()
            for delimiter in sorted(DELIMITERS, key=line.count, reverse=True)
        ]
        self.headers, self._delimiter, self._header_line = max(
            candidates, key=lambda candidate: len(match(candidate[0]))
        )
        self.columns = match(self.headers)
        self._lines = chain(start[self._header_line :], lines)

    @staticmethod
    def _split(line: str, delimiter: str) -> list[str]:
        reader = csv.reader(
            [line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True
        )
        return [cell.strip() for cell in next(reader)[:MAX_COLUMNS]]

    def __iter__(self) -> Iterator[Record]:
        positions = [self.headers.index(header) for header in self.columns.values()]
        pick = itemgetter(*positions, 0)  # the extra index makes it a tuple for one column too
        needed, width = max(positions) + 1, len(self.headers)
        for number, text, cells in self._rows():
            if isinstance(cells, str):
                yield number, text, cells
            elif not any(map(str.strip, cells)) or cells == self.headers:
                continue
            elif len(cells) < needed or (len(cells) > width and "".join(cells[width:]).strip()):
                yield number, text, f"it has {len(cells)} fields, and the header has {width}"
            else:
                yield number, text, pick(cells)

    def _rows(self) -> Iterator[tuple[int, str, list[str] | str]]:
        """A stray quote costs its own line only: the lines that it swallowed are read again."""
        taken: list[str] = []
        again: deque[str] = deque()

        def feed() -> Iterator[str]:
            while line := (again.popleft() if again else next(self._lines, "")):
                taken.append(line)
                yield line

        number = self._header_line + 1
        while True:
            reader = csv.reader(
                feed(), delimiter=self._delimiter, skipinitialspace=True, strict=True
            )
            try:
                for cells in reader:
                    yield number, "".join(taken), cells
                    number += len(taken)
                    taken.clear()
            except csv.Error as error:
                too_long = "limit" in str(error) and len(taken) == 1
                yield number, taken[0], str(error) if too_long else "a quote is not closed properly"
                number += 1
                again.extendleft(reversed(taken[1:]))
                taken.clear()
            else:
                return


class JsonRecords:
    """Takes the lines twice, because any line may bring a new key."""

    def __init__(self, read_lines: Callable[[], Iterator[str]], match: Matcher) -> None:
        self._read_lines = read_lines
        # Numbers stay text, so that no amount passes through a float.
        self._decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
        keys: dict[str, object] = {}
        for _, _, row in self._objects():
            if isinstance(row, dict) and len(keys) < MAX_COLUMNS:
                keys.update(row)
        self.headers = list(keys)
        self.columns = match(self.headers)

    def _objects(self) -> Iterator[tuple[int, str, dict | str]]:
        for number, line in enumerate(self._read_lines(), 1):
            if text := line.strip().removesuffix(","):
                try:
                    row = self._decoder.decode(text)
                except (ValueError, RecursionError) as error:
                    reason = getattr(error, "msg", "it nests too deeply")
                    yield number, line, f"it is not JSON: {reason}"
                else:
                    yield number, line, row if isinstance(row, dict) else "it is no JSON object"

    def __iter__(self) -> Iterator[Record]:
        wanted = [header_key(header) for header in self.columns.values()]
        keys = {header: header_key(header) for header in self.headers}
        for number, line, row in self._objects():
            if isinstance(row, str) or len(line) > MAX_LINE:
                yield number, line, row if isinstance(row, str) else "it is too long"
                continue
            cells = {keys.get(key): value for key, value in row.items()}
            yield number, line, [_as_text(cells.get(key)) for key in wanted]


def _as_text(value: object) -> str | None:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        value = ",".join(value)
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value)
    return (text if text.isascii() else text.encode(errors="replace").decode()).replace("\0", "")


def open_records(
    read_lines: Callable[[], Iterator[str]], match: Matcher
) -> CsvRecords | JsonRecords:
    start = [line.strip() for line in islice(read_lines(), LINES_BEFORE_HEADER) if line.strip()]
    if not start:
        raise CannotImport("The file is empty.")
    if re.match(r"\[\s*(\{|$)|\{$", start[0]):
        raise CannotImport(
            "This is one JSON document. Make it JSON Lines, one object a line, with jq -c '.[]'."
        )
    if any(line.startswith("{") for line in start[:2]):
        return JsonRecords(read_lines, match)
    return CsvRecords(read_lines(), match)


def match_headers(
    headers: Iterable[str], spellings: dict[str, list[str]], mapped: dict[str, str]
) -> dict[str, str]:
    """Each column's header: the one from --map, else the first of its spellings that is there."""
    by_key = {header_key(header): header for header in reversed(list(headers))}
    found = {c: by_key[header_key(h)] for c, h in mapped.items() if header_key(h) in by_key}
    for column, names in spellings.items():
        for header in filter(None, (by_key.get(header_key(name)) for name in names)):
            if column not in mapped and header not in found.values():
                found.setdefault(column, header)
    return found
