"""The one reader of users' tables: CSV and its kin, Parquet, JSON, Excel, Stata, SAS and frames.

A caller describes the columns that it wants, and gets typed frames or an `InputError` that names
the file, line and value.
"""

import contextlib
import datetime
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from optrisk.errors import InputError
from optrisk.io import cells
from optrisk.io.atomic import PathLike
from optrisk.io.categories import distinct, labels, spread, stack
from optrisk.io.cells import DateOrder, fold
from optrisk.io.formats import open_source
from optrisk.io.rows import Rows
from optrisk.io.source import Source

Kind = Literal["number", "date", "datetime", "month", "text", "label", "auto"]

_DATE_PARSERS: dict[str, Callable[..., Any]] = {
    "date": cells.day,
    "datetime": cells.moment,
    "month": cells.month,
}
_ORDERS: dict[DateOrder, str] = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
# So many dates in a wrong order are all weekdays, or all month ends, under once in 1,000 files.
_WEEKDAYS, _MONTH_ENDS = 21, 6
_PROBED_CELLS = 200


@dataclass(frozen=True)
class Column:
    """A column to read. Headers match in any letter case, spacing and punctuation.

    Numbers become float64 and dates datetime64[us]. `text` becomes str, and `label`, for text
    with few values, a categorical. `date` drops a time of day. `datetime` keeps it: as written, or
    as zoned times in UTC if the cells have offsets. `auto` takes the kind that most of the first
    cells have, and keeps times.
    """

    name: str
    kind: Kind = "number"
    spellings: tuple[str, ...] = ()  # Headers to try in turn, else `name`; "Bid#2" is the 2nd Bid.
    required: bool = True  # An absent column is an error, rather than left out of the frame.
    filled: bool = False  # An empty cell is an error.
    percent: bool = False  # The file's numbers are in percent; the frame's are decimals.
    parse: Callable[[str], str | None] = cells.text  # For text and labels.
    marks: str = ""  # Letters that may follow a number, as the C in 19.50C.
    lenient: bool = False  # A cell that cannot be read counts as empty.
    way_out: str = ""  # Said after any other such cell.

    @property
    def headers(self) -> tuple[str, ...]:
        return self.spellings or (self.name,)


class InputTable:
    """An open table. Its frames are indexed by row numbers that `refuse` turns into places."""

    def __init__(self, source: Source, date_order: DateOrder | None = None) -> None:
        self.name, self.header, self.title = source.name, source.header, source.title
        self._source = source
        self._date_order = date_order
        self._is_zoned: dict[str, bool] = {}  # By column of times, from its first cell.

    def find(self, *spellings: str) -> int | None:
        """The position of the first of `spellings` that the header has."""
        for spelling in spellings:
            if self.header.count(spelling) == 1:
                return self.header.index(spelling)
            name, _, nth = spelling.partition("#")
            positions = self._positions.get(fold(name), [])
            if nth.isdigit():
                positions = positions[int(nth) - 1 : int(nth)]
            if len(positions) > 1:
                raise InputError(f"{self.name} has {len(positions)} columns '{name}'; keep one.")
            if positions:
                return positions[0]
        return None

    def read_headings(self, name: str) -> None:
        self._source.read_headings(name)
        self.__dict__.pop("_positions", None)

    def has(self, spelling: str) -> bool:
        name, _, nth = spelling.partition("#")
        return len(self._positions.get(fold(name), [])) >= (int(nth) if nth.isdigit() else 1)

    def lacks(self, names: Sequence[str], fix: str = "") -> InputError:
        """The error for missing columns."""
        shown = ", ".join(self.header[:40])[:600]
        message = f"{self.name} has no column for {', '.join(names)}. Its columns are: {shown}."
        return InputError(f"{message} {fix}".strip())

    def refuse(self, bad: Any, values: pd.Series, problem: str) -> None:
        """Raise for the first `bad` row, if any. `problem` has {} where its value belongs."""
        if bad.any():
            first = int(np.argmax(bad))
            value = values.iloc[first]
            shown = f"{value:%Y-%m-%d}" if isinstance(value, pd.Timestamp) else str(value)[:60]
            place = self._source.place(values.index[first])
            raise InputError(f"{place}: {problem.replace('{}', shown, 1)}.")

    def batches(self, columns: Sequence[Column]) -> Iterator[pd.DataFrame]:
        """The table in pieces of bounded size."""
        return map(Rows.frame, self.pieces(columns))

    def pieces(self, columns: Sequence[Column]) -> Iterator[Rows]:
        """The same pieces, as arrays."""
        found = [(column, self.find(*column.headers)) for column in columns]
        if missing := [column.name for column, at in found if at is None and column.required]:
            raise self.lacks(missing)
        wanted = [column for column, at in found if at is not None]
        positions = [at for _, at in found if at is not None]
        is_empty = True
        for rows, arrays in self._source.batches_as(positions, list(map(_quickest_type, wanted))):
            if not len(rows):
                continue
            is_empty = False
            wanted = [self._with_kind(*pair) for pair in zip(wanted, arrays, strict=True)]
            try:
                yield self._typed(wanted, positions, arrays, rows)
            except cells.OrderNeeded:
                self._date_order = self._proven_order(wanted, positions)
                yield self._typed(wanted, positions, arrays, rows)
        if is_empty:
            raise InputError(f"{self.name} has a header but no rows; export or download it again.")

    def read(self, columns: Sequence[Column]) -> pd.DataFrame:
        """The whole table."""
        return stack(list(self.batches(columns)))

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.header):
            positions.setdefault(fold(name), []).append(position)
        return positions

    def _typed(
        self, columns: list[Column], positions: list[int], arrays: list[pa.Array], rows: pd.Index
    ) -> Rows:
        typed = {}
        for column, position, array in zip(columns, positions, arrays, strict=True):
            label = self.header[position] or column.name
            values = self._without_parsing(column, array)
            if values is None:
                values = self._parse_distinct(column, label, array, rows)
            if column.filled and (empty := pd.isna(values)).any():
                self.refuse(empty, pd.Series(values, rows), f"{label} is empty; fill it in")
            typed[column.name] = values
        return Rows(typed, rows)

    def _without_parsing(self, column: Column, array: pa.Array) -> Any:
        """The values, if the cells are typed already or are plain numbers or text; else None."""
        kind = array.type
        if column.kind == "date" and (pa.types.is_date(kind) or pa.types.is_timestamp(kind)):
            local = pc.local_timestamp(array) if getattr(kind, "tz", None) else array
            return local.cast(pa.date32()).cast(pa.timestamp("us")).to_numpy(zero_copy_only=False)
        if column.kind == "datetime" and pa.types.is_timestamp(kind):
            return array.cast(pa.timestamp("us", kind.tz and "UTC"), safe=False).to_pandas().array
        if column.kind == "number" and self._source.point == "." and not column.percent:
            with contextlib.suppress(pa.ArrowException):
                array[:_PROBED_CELLS].cast(pa.float64(), safe=False)  # Failing late is slow.
                return array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        if column.kind == "text" and column.parse is cells.text and _is_ascii_text(array):
            trimmed = pc.ascii_trim_whitespace(array)
            return pd.array(pc.if_else(pc.equal(trimmed, ""), None, trimmed), "str")
        return None

    def _parse_distinct(self, column: Column, label: str, array: pa.Array, rows: pd.Index) -> Any:
        """Parse each distinct cell once."""
        codes, texts = distinct(array)
        if column.marks:
            texts = [re.sub(rf"(?<=\d) ?[{column.marks}]\s*$", "", cell) for cell in texts]
        parse = self._parser(column, texts)
        values = []
        for code, cell in enumerate(texts):
            try:
                values.append(parse(cell))
            except ValueError as error:
                if not column.lenient:
                    problem = f"{label} '{{}}' {error}{column.way_out}"
                    self.refuse(codes == code, pd.Series(cell, rows), problem)
                values.append(None)  # Or no row holds it: a categorical's unused category.
        if column.kind == "label":
            return labels(values, codes)
        if column.kind == "text":
            return pd.array([*values, None], "str")[codes]
        if column.kind == "datetime":
            return self._times(label, values, codes, texts, rows)
        return spread(values, codes, "float64" if column.kind == "number" else "datetime64[us]")

    def _times(
        self, label: str, values: list[Any], codes: np.ndarray, texts: list[str], rows: pd.Index
    ) -> Any:
        """Times with and without an offset cannot be put in one order."""
        for code, value in enumerate(values):
            is_zoned = value is not None and value.tzinfo is not None
            if value is not None and is_zoned != self._is_zoned.setdefault(label, is_zoned):
                problem = f"has {'an' if is_zoned else 'no'} offset from UTC, unlike earlier rows"
                fix = "give every time an offset, or none"
                cell = pd.Series(texts[code], rows)
                self.refuse(codes == code, cell, f"{label} '{{}}' {problem}; {fix}")
        plain = [value and value.replace(tzinfo=None) for value in values]
        times = pd.array(spread(plain, codes, "datetime64[us]"))
        return times.tz_localize("UTC") if self._is_zoned.get(label) else times

    def _parser(self, column: Column, texts: list[str]) -> Callable[[str], Any]:
        if column.kind == "number":
            point = cells.proven_mark(texts[:_PROBED_CELLS]) or self._source.point
            return partial(cells.number, point=point, percent=column.percent)
        if column.kind in _DATE_PARSERS:
            return partial(_DATE_PARSERS[column.kind], order=self._date_order)
        return column.parse

    def _with_kind(self, column: Column, array: pa.Array) -> Column:
        if column.kind != "auto":
            return column
        sample = [cell for cell in distinct(array.drop_null()[:_PROBED_CELLS])[1] if cell.strip()]
        for kind in ("number", "date", "month"):
            typed = replace(column, kind=kind)
            # Dates that do not fit a given order are wrong dates, not text.
            unordered = _DATE_PARSERS.get(kind)
            parsers = [self._parser(typed, sample), *([unordered] if unordered else [])]
            accepted = [any(cells.accepts(parse, cell) for parse in parsers) for cell in sample]
            if 2 * sum(accepted) >= len(sample):
                return replace(column, kind="datetime") if kind == "date" else typed
        return replace(column, kind="text")

    def _proven_order(self, columns: list[Column], positions: list[int]) -> DateOrder:
        """The one order of day, month and year that the file's dates allow."""
        dates = [
            pair for pair in zip(columns, positions, strict=True) if pair[0].kind in _DATE_PARSERS
        ]
        orders, doubtful = list(_ORDERS), {}
        for _, arrays in self._source.batches([position for _, position in dates]):
            for (column, _), array in zip(dates, arrays, strict=True):
                parse = cells.month if column.kind == "month" else cells.day
                for cell in distinct(array)[1]:
                    readings = _readings(parse, cell)
                    # A cell that fits no order that is left is refused later, with its line.
                    orders = [order for order in orders if order in readings] or orders
                    if len(orders) == 1:
                        return orders[0]
                    if len(set(readings.values())) > 1:
                        doubtful[cell.strip()] = readings
        doubtful = {
            cell: readings
            for cell, readings in doubtful.items()
            if len({readings.get(order) for order in orders}) > 1
        }
        if not doubtful:
            return orders[0]  # All give the same dates.
        # Nearly every dd/mm/yy is also a yy/mm/dd, so there the calendar must tell.
        regular = [o for o in orders if _is_regular({r[o] for r in doubtful.values() if o in r})]
        if "ymd" in orders and len(regular) == 1:
            return regular[0]
        raise InputError(
            f"{self.name}: '{next(iter(doubtful))}' may be "
            f"{' or '.join(_ORDERS[order] for order in orders)}, and no date in the file tells "
            f"which. Write dates as YYYY-MM-DD, or give --date-order {' or '.join(orders)} (in a "
            "study, files.date_order)."
        )


@contextlib.contextmanager
def open_table(
    path: PathLike,
    expected: Collection[str] = (),
    date_order: DateOrder | None = None,
    member: str = "",
    encoding: str | None = None,
) -> Iterator[InputTable]:
    """Open a file; see `open_source`."""
    with open_source(path, expected, member, encoding) as source:
        yield InputTable(source, date_order)


def read_table(
    path: PathLike,
    columns: Sequence[Column],
    others: Kind | None = None,
    date_order: DateOrder | None = None,
) -> pd.DataFrame:
    """`columns` of a file, and with `others` all its other columns as that kind."""
    with open_table(path, headers_of(columns), date_order) as table:
        rest = []
        if others:
            taken = {table.find(*column.headers) for column in columns}
            rest = [Column(h, others) for at, h in enumerate(table.header) if h and at not in taken]
        return table.read([*columns, *rest]).reset_index(drop=True)


def years_of(dates: Iterable[pd.Series]) -> list[int]:
    return sorted({day.year for piece in dates for day in piece.drop_duplicates().dropna()})


def headers_of(columns: Sequence[Column]) -> list[str]:
    return [header for column in columns for header in column.headers]


def _quickest_type(column: Column) -> pa.DataType:
    if column.kind == "number" and not column.percent:
        return pa.float64()
    return (
        pa.string() if column.kind in ("text", "auto") else pa.dictionary(pa.int32(), pa.string())
    )


def _is_ascii_text(array: pa.Array) -> bool:
    is_text = pa.types.is_string(array.type) or pa.types.is_large_string(array.type)
    return is_text and bool(pc.all(pc.string_is_ascii(array)).as_py())


def _is_regular(dates: set[datetime.date]) -> bool:
    """Whether there are many dates, and all are weekdays or all are month ends."""
    are_weekdays = all(date.weekday() < 5 for date in dates)
    are_month_ends = all((date + datetime.timedelta(days=1)).day == 1 for date in dates)
    return (are_weekdays and len(dates) >= _WEEKDAYS) or (
        are_month_ends and len(dates) >= _MONTH_ENDS
    )


def _readings(parse: Callable[..., Any], cell: str) -> dict[DateOrder, Any]:
    readings = {}
    for order in _ORDERS:
        with contextlib.suppress(ValueError):
            readings[order] = parse(cell, order)
    return readings
