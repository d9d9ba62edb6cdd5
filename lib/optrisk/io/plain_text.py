"""The quick way through a large text file: Arrow types its cells for as long as they are plain.

A block of lines is plain if each has the header's number of cells and is a row of data. Anything
else, such as a footer or a line break within a cell, is left to the general reader.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from optrisk.io.threads import map_ahead

BLOCK_BYTES = 16_000_000


class PlainText:
    """The lines of a file after the first `skipped`."""

    def __init__(self, path: Path, delimiter: str, header: Sequence[str], skipped: int) -> None:
        self._path, self._delimiter, self._header = path, delimiter, header
        self._skipped = skipped

    def blocks(self, types: Mapping[int, pa.DataType]) -> Iterator[dict[int, pa.Array] | None]:
        """The columns of each block by position, or None if it is not plain."""
        as_text = {at: pa.string() if kind == pa.float64() else kind for at, kind in types.items()}
        attempts = [types, as_text]  # Numbers such as 1,000 or NA are read as text.

        def columns(span: tuple[int, int]) -> dict[int, pa.Array] | None:
            with self._path.open("rb") as file:
                file.seek(span[0])
                block = file.read(span[1] - span[0])
            for attempt in list(attempts):
                try:
                    return self._split(block, attempt)
                except pa.ArrowInvalid:
                    attempts[:] = [as_text]
            return None

        return map_ahead(columns, itertools.pairwise(self._cuts()))

    def _cuts(self) -> Iterator[int]:
        size = self._path.stat().st_size
        with self._path.open("rb") as file:
            for _ in range(self._skipped):
                file.readline()
            yield file.tell()
            while file.tell() < size:
                # A short last block would give the checks on "most rows" too few of them.
                is_last = size - file.tell() < 1.5 * BLOCK_BYTES
                file.seek(size if is_last else file.tell() + BLOCK_BYTES)
                file.readline()
                yield file.tell()

    def _split(self, block: bytes, types: Mapping[int, pa.DataType]) -> dict[int, pa.Array] | None:
        named = {str(at): kind for at, kind in types.items()}
        table = csv.read_csv(
            pa.py_buffer(block),
            csv.ReadOptions(use_threads=False, column_names=[*map(str, range(len(self._header)))]),
            csv.ParseOptions(delimiter=self._delimiter),
            csv.ConvertOptions(
                column_types=named,
                include_columns=list(named),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        if not len(table) or (b'"' in block and not _has_plain_quotes(block, len(table))):
            return None
        columns = {at: table[str(at)].combine_chunks() for at in types}
        # A footer or a heading fills only the first column, so the proof must lie in another.
        proofs = [at for at in types if at] or [0]
        return columns if any(_is_data(columns[at], self._header[at]) for at in proofs) else None


def _has_plain_quotes(block: bytes, rows: int) -> bool:
    """Whether each is closed within its line, and none follows a space."""
    lines = block.count(b"\n") + (not block.endswith(b"\n"))
    last = block[block.rfind(b"\n", 0, -1) + 1 :]
    return lines == rows and not last.count(b'"') % 2 and b' "' not in block


def _is_data(cells: pa.Array, name: str) -> bool:
    """Whether no cell is blank or repeats the header."""
    if cells.null_count or cells.type == pa.float64():
        return not cells.null_count
    texts = pc.ascii_trim_whitespace(getattr(cells, "dictionary", cells))
    return not pc.any(pc.is_in(texts, pa.array(["", name]))).as_py()
