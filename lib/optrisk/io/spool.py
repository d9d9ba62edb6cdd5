"""A table that is gathered piece by piece, and moves to the disk once it is large."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from optrisk.io.categories import stack
from optrisk.io.parts import spans, write_parts

Room = Callable[[], Path]  # Gives a new folder, which its maker removes.


class Spool:
    """Iterate for the rows by rising `key`, a date or a name, in spans that split no key.

    Within a span the rows of one key are in the order in which they were added.
    """

    def __init__(self, key: str, room: Room, rows: int) -> None:
        self._key, self._room, self._rows = key, room, rows
        self._held: list[pd.DataFrame] = []
        self._parts: list[Path] = []
        self._columns: dict[str, None] = {}

    @property
    def is_on_disk(self) -> bool:
        return bool(self._parts)

    def add(self, piece: pd.DataFrame) -> None:
        self._columns |= dict.fromkeys(piece.columns)
        self._held.append(piece)
        if sum(map(len, self._held)) >= self._rows:
            self._write()

    def __iter__(self) -> Iterator[pd.DataFrame]:
        if not self.is_on_disk:
            yield stack(self._held)
            return
        self._write()
        for span in spans(self._parts, self._rows // 4):
            yield span.reindex(columns=list(self._columns))

    def _write(self) -> None:
        """Each time in a folder of its own, since later pieces may have other columns."""
        if pieces := list(filter(len, self._held)):
            write_parts([stack(pieces)], self._key, folder := self._room())
            self._parts += sorted(folder.glob("*.arrow"))
        self._held = []
