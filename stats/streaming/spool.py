"""Frames parked on disk between two passes, so that memory does not grow with the file."""

import io
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Hashable, Iterator

import polars as pl


class Spool:
    """Frames, each filed under a pile. The file has no name, so a killed process leaves none."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._spans: dict[Hashable, list[tuple[int, int]]] = defaultdict(list)

    def add(self, frame: pl.DataFrame, pile: Hashable = 0) -> None:
        content = frame.write_ipc(None, compression="lz4").getbuffer()
        self._spans[pile].append((self._file.seek(0, io.SEEK_END), len(content)))
        self._file.write(content)

    def frames(self, pile: Hashable = 0) -> Iterator[pl.DataFrame]:
        for start, size in self._spans[pile]:
            self._file.seek(start)
            yield pl.read_ipc(self._file.read(size))

    def close(self) -> None:
        self._file.close()
