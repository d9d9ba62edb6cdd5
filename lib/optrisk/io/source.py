"""Where a table's cells come from, before they are given types."""

import datetime
import json
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from optrisk.errors import InputError
from optrisk.io.cells import fold

BATCH_ROWS = 500_000
MAX_JSON_BYTES = 500_000_000

# The row numbers of a batch, and the cells of each column asked for.
Batch = tuple[pd.Index, list[pa.Array]]


class Source:
    """A header and the cells beneath it."""

    def __init__(self, name: str, header: Sequence[str]) -> None:
        self.name = name
        self.header = list(header)
        self.title: list[list[str]] = []
        self.point: str | None = "."

    def batches(self, positions: Sequence[int]) -> Iterator[Batch]:
        raise NotImplementedError

    def batches_as(self, positions: Sequence[int], types: Sequence[pa.DataType]) -> Iterator[Batch]:
        """The same, where a source may give text these types if that is quicker."""
        return self.batches(positions)

    def read_headings(self, name: str) -> None:
        """Add a column `name` for the line of text that heads each row's part of the table."""

    def place(self, row: int) -> str:
        """Where a user finds this row."""
        return f"{self.name}, row {row + 1}"


class FrameSource(Source):
    def __init__(self, frame: pd.DataFrame, name: str) -> None:
        super().__init__(name, [str(column) for column in frame.columns.tolist()])
        self._frame = frame

    def batches(self, positions: Sequence[int]) -> Iterator[Batch]:
        names = self._frame.columns.tolist()
        cells = {at: _cells(self._frame[names[at]]) for at in set(positions)}
        yield pd.RangeIndex(len(self._frame)), [cells[at] for at in positions]


class ParquetSource(Source):
    def __init__(self, path: Path, name: str) -> None:
        try:
            schema = pq.read_schema(path)
        except (pa.ArrowException, OSError) as error:
            raise _damaged_parquet(name) from error
        super().__init__(name, schema.names)
        self._path = path

    def batches(self, positions: Sequence[int]) -> Iterator[Batch]:
        names = [self.header[position] for position in positions]
        start = 0
        try:
            with pq.ParquetFile(self._path, pre_buffer=False) as file:
                for batch in file.iter_batches(BATCH_ROWS, columns=list(dict.fromkeys(names))):
                    yield pd.RangeIndex(start, start + len(batch)), [batch[name] for name in names]
                    start += len(batch)
        except (pa.ArrowException, OSError) as error:
            raise _damaged_parquet(self.name) from error


def json_source(path: Path, name: str, expected: Collection[str]) -> Source:
    """The list of records, at any depth, with the most `expected` names; or one record a line.

    Nested fields get dotted names. The single values around the list become the title.
    """
    if path.stat().st_size > MAX_JSON_BYTES:
        raise InputError(f"{name} is over {MAX_JSON_BYTES // 10**6} MB; use CSV or Parquet.")
    try:
        content = path.read_text(encoding="utf-8-sig")
        if path.suffix.lower() in (".jsonl", ".ndjson"):
            document = [json.loads(line) for line in content.split("\n") if line.strip()]
        else:
            document = json.loads(content)
    except UnicodeDecodeError:
        raise not_utf8(name) from None
    except (ValueError, RecursionError) as error:
        is_closed = content.rstrip().endswith(("}", "]"))
        cause = "is not valid JSON" if is_closed else "is truncated"
        fix = "Fetch it again, or name it .jsonl if it has one record a line"
        raise InputError(f"{name} {cause}: {error}. {fix}.") from None
    members = _flat(document) if isinstance(document, dict) else {"": document}
    known = set(map(fold, expected))
    merits = {
        key: len(known.intersection(map(fold, _flat(member[-1]))))
        for key, member in members.items()
        if _is_records(member)
    }
    best = [key for key, merit in merits.items() if merit == max(merits.values())]
    if len(best) != 1:
        raise InputError(
            f"{name} should hold one list of records, but has {len(best)}. Save the table alone. "
            f"It begins: {' '.join(content[:200].split())}"
        )
    records = members[best[0]]
    if any(isinstance(value, dict) for value in (*records[0].values(), *records[-1].values())):
        records = list(map(_flat, records))
    source = FrameSource(pd.DataFrame(records, dtype=object), name)
    source.title = [[key, str(v)] for key, v in members.items() if not isinstance(v, list)]
    return source


def not_utf8(name: str) -> InputError:
    return InputError(
        f"{name} is not UTF-8 text. Save it as CSV in UTF-8 or, if it holds quotes, name its "
        "encoding, as in --encoding cp1252 or --encoding utf-16 (in a study, files.encoding)."
    )


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": each for inner, each in _flat(value).items()}
        else:
            flat[key] = value
    return flat


def _is_records(member: Any) -> bool:
    return isinstance(member, list) and bool(member) and all(isinstance(r, dict) for r in member)


def _cells(column: pd.Series) -> pa.Array:
    """They share no memory that the frame's owner could change."""
    if column.dtype != object:
        is_numpy = isinstance(column.dtype, np.dtype)
        cells = pa.array(column.to_numpy(copy=True) if is_numpy else column.array, from_pandas=True)
    elif set(map(type, objects := column.to_numpy())) == {datetime.date}:
        codes, days = pd.factorize(objects)  # Writing out each cell would be slow.
        cells = pa.DictionaryArray.from_arrays(codes, pa.array(map(str, days), pa.string()))
    else:  # Python objects of mixed types have only their text in common.
        cells = pa.array(column.astype("str"), from_pandas=True)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _damaged_parquet(name: str) -> InputError:
    return InputError(f"{name} is a truncated or damaged Parquet file; fetch or write it again.")
