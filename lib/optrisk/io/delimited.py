"""Delimited text: the header is found among the first lines, and the rest is split in batches."""

import csv
import glob
import io
import itertools
import re
import string
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from optrisk.arrays import Bools
from optrisk.errors import InputError
from optrisk.io.cells import accepts, day, decimal_mark, fold
from optrisk.io.plain_text import PlainText
from optrisk.io.source import BATCH_ROWS, Batch, Source, not_utf8

DELIMITERS = ",;\t|"
MAX_TITLE_LINES = 50
_SAMPLE_CHARACTERS = 200_000
_SAMPLE_CELLS = 5_000
# DuckDB cannot split a file between threads if its cells hold line breaks; small files may.
_PARALLEL_BYTES = 50_000_000
QUICK_BYTES = 20_000_000  # A larger file is first tried as plain text.
# A quoted cell may hold line breaks, as NSE's headers and those wrapped in a spreadsheet do.
_LINE = re.compile(rf'((?:(?<![^{DELIMITERS}\n])"[^"]*"(?=[{DELIMITERS}\n])|.)*+)\n')
_PROSE = re.compile(r"\s*#|(?=.*[^\W\d]{4})\s*\S+\s+\S")


def connect() -> duckdb.DuckDBPyConnection:
    """A DuckDB that never fetches an extension."""
    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    )
    return connection.execute("SET enable_progress_bar = false")  # It would flood logs.


class DelimitedSource(Source):
    """Cells as text, without titles, blank rows, repeated headers and footers."""

    def __init__(self, path: Path, name: str, expected: Collection[str]) -> None:
        lines = _first_lines(path, name)
        self._path = path
        self._delimiter, line = _find_header(lines, set(map(fold, expected)))
        rows = [_split(text, self._delimiter) for text in lines]
        header = [cell.strip(string.whitespace) for cell in rows[line]]
        while header and not header[-1]:
            header.pop()
        super().__init__(name, header)
        self._width = len(header)
        self.title = rows[:line]
        sample = itertools.islice(itertools.chain(*rows[line + 1 :]), _SAMPLE_CELLS)
        self.point = decimal_mark(set(sample), self._delimiter)
        self._has_headings = False
        self._lines_above = lines[: line + 1]

    def read_headings(self, name: str) -> None:
        self._has_headings = True
        self.header.append(name)

    def batches(self, positions: Sequence[int]) -> Iterator[Batch]:
        return self.batches_as(positions, [pa.string()] * len(positions))

    def batches_as(self, positions: Sequence[int], types: Sequence[pa.DataType]) -> Iterator[Batch]:
        if not self._may_be_plain():
            yield from self._general_batches(positions)
            return
        wanted: dict[int, pa.DataType] = {}
        for position, kind in zip(positions, types, strict=True):
            is_text = wanted.get(position, kind) != kind or (
                kind == pa.float64() and self.point != "."
            )
            wanted[position] = pa.string() if is_text else kind
        above = self._lines_above
        start = first = sum(map(bool, above))
        skipped = sum(1 + line.count("\n") for line in above)
        for block in PlainText(self._path, self._delimiter, self.header, skipped).blocks(wanted):
            if block is None:
                break
            columns = [block[position] for position in positions]
            yield pd.RangeIndex(start, start := start + len(columns[0])), columns
        else:
            return
        yield from self._general_batches(positions, start if start > first else 0)

    def _may_be_plain(self) -> bool:
        if self._path.stat().st_size <= QUICK_BYTES or self._has_headings or self._width < 2:
            return False
        if any('"' in cell or "\n" in cell for row in self.title for cell in row):
            return False  # The two readers could count the title's lines differently.
        with self._path.open("rb") as file:  # Blocks are cut at line feeds.
            return not re.search(rb"\r[^\n]", file.read(_SAMPLE_CHARACTERS))

    def _general_batches(self, positions: Sequence[int], start: int = 0) -> Iterator[Batch]:
        """From the row `start`, which is the first or lies below the header."""
        # The first column is always read, since that is where a footer is written.
        read = sorted({0, *positions} - {self._width})
        below_header, footer = start > 0, None
        heading = next((row[0] for row in reversed(self.title) if any(row)), "")
        for batch in self._split_rows(read, start):
            *columns, ragged = batch.columns
            rows = pd.RangeIndex(start, start + len(batch))
            start += len(batch)
            is_header = _rows_holding(columns, [self.header[position] for position in read])
            data = ~is_header
            if not below_header:
                if not is_header.any():
                    raise InputError(
                        f"{self.name}: a quotation mark in or above the header is not closed."
                    )
                data &= np.logical_or.accumulate(is_header)
                below_header = True
            is_ragged = ragged.to_numpy(zero_copy_only=False)
            is_bare = _rows_holding(columns[1:], [""] * len(read[1:])) if read[1:] else is_ragged
            headings = {0: heading}
            for row in np.flatnonzero(data & (is_ragged | is_bare)):
                first, *others = ((column[row].as_py() or "").strip() for column in columns)
                if not first and not any(others):
                    data[row] = False
                elif self._has_headings and not any(others):
                    data[row], headings[int(row)] = False, first
                elif _is_prose(first) and not any(cell[:1].isdigit() for cell in others):
                    data[row] = False
                    if footer is None and not first.startswith("#"):
                        footer = rows[row]
                elif is_ragged[row]:
                    raise self._ragged(rows[row])
            if footer is not None and data[rows > footer].any():
                raise InputError(f"{self.place(footer)}: text stands between rows; remove it.")
            if self._has_headings:
                spans = np.diff([*headings, len(batch)])
                columns.append(pa.array(np.repeat(list(headings.values()), spans)))
                heading = headings[max(headings)]
            if not data.all():
                rows, columns = rows[data], [column.filter(data) for column in columns]
            yield rows, [columns[[*read, self._width].index(position)] for position in positions]

    def place(self, row: int) -> str:
        # DuckDB skips empty lines without counting them. Only a message needs the true line.
        with self._path.open(encoding="utf-8-sig", errors="replace") as file:
            filled = (number for number, line in enumerate(file, 1) if line != "\n")
            return f"{self.name}, line {next(itertools.islice(filled, row, None), row + 1)}"

    def _split_rows(self, read: Sequence[int], start: int) -> Iterator[pa.RecordBatch]:
        """The columns `read`, then whether the row has too few or too many cells."""
        width = self._width
        # With another null string, an empty cell is '' and only an absent one is NULL.
        query = f"""
            SELECT {", ".join(f"nullif(c{position}, '')" for position in read)},
                c{width - 1} IS NULL OR coalesce(trim(c{width}) <> '', false)
            FROM read_csv(
                {_literal(glob.escape(str(self._path.resolve())))},
                columns = {{{", ".join(f"c{i}: 'VARCHAR'" for i in range(width + 1))}}},
                delim = {_literal(self._delimiter)}, quote = '"', escape = '"', nullstr = chr(1),
                header = false, auto_detect = false, null_padding = true, strict_mode = false,
                compression = 'none', hive_partitioning = false,
                parallel = {self._path.stat().st_size > _PARALLEL_BYTES}
            ) {f"OFFSET {start}" if start else ""}"""
        try:
            with connect() as connection:
                # Room for the other threads to parse ahead while a batch is being typed.
                connection.execute("SET streaming_buffer_size = '64MB'")
                yield from connection.sql(query).to_arrow_reader(BATCH_ROWS)
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            if "unicode" in str(error):
                raise not_utf8(self.name) from None
            raise InputError(f"{self.name} cannot be read: {str(error).splitlines()[0]}") from None

    def _ragged(self, row: int) -> InputError:
        place = self.place(row)
        with self._path.open(encoding="utf-8-sig", errors="replace") as file:
            filled = (line for line in file if line != "\n")
            is_cut = not next(itertools.islice(filled, row, None), "\n").endswith("\n")
        cause = (
            "The file ends within this row, so fetch it again if it is truncated"
            if is_cut
            else f"Add the missing ones, or put quotes around any that holds {self._delimiter!r}"
        )
        return InputError(
            f"{place}: the row does not have the header's {self._width} cells. {cause}."
        )


def _first_lines(path: Path, name: str) -> list[str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = _LINE.findall(file.read(_SAMPLE_CHARACTERS) + "\n")
    except UnicodeDecodeError:
        raise not_utf8(name) from None
    if "\0" in lines[0]:  # UTF-16 without its mark.
        raise not_utf8(name)
    if not any(line.strip(DELIMITERS + " ") for line in lines):
        raise InputError(f"{name} is empty; export or download it again.")
    return [line[: csv.field_size_limit()] for line in lines]


def _find_header(lines: Sequence[str], expected: set[str]) -> tuple[str, int]:
    """The delimiter and line that give the most expected names, or else the most cells."""

    def merit(choice: tuple[int, str]) -> tuple[int, int, bool]:
        cells = _split(lines[choice[0]], choice[1])
        names = [fold(cell) for cell in cells if not re.match(r"[\W\d]*$", cell)]
        unnamed_first = [""] if names and not cells[0].strip() else []
        known = sum(name in expected for name in names + unnamed_first)
        return known, len(set(names)), len(cells) > 1

    choices = itertools.product(range(min(len(lines), MAX_TITLE_LINES + 1)), DELIMITERS)
    line, delimiter = max(
        (choice for choice in choices if lines[choice[0]].strip()), key=merit, default=(0, ",")
    )
    return delimiter, line


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader(io.StringIO(line), delimiter=delimiter, skipinitialspace=True), [])


def _rows_holding(columns: Sequence[pa.Array], values: Sequence[str]) -> Bools:
    """The rows whose cells are `values`, padding aside."""
    matches = np.zeros(len(columns[0]), dtype=bool)
    rows = None
    for column, value in zip(columns, values, strict=True):
        cells = pc.ascii_trim_whitespace(column if rows is None else column.take(rows))
        found = pc.indices_nonzero(pc.equal(cells, value).fill_null(not value)).to_numpy()
        rows = found if rows is None else rows[found]
    matches[rows] = True
    return matches


def _is_prose(cell: str) -> bool:
    return bool(_PROSE.match(cell)) and not accepts(day, cell)


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
