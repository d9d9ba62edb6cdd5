"""Each of the user's files is parsed once, into a part for each year that it touches."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from optrisk.atomic import PathLike
from optrisk.market.files.catalogue import CONTENTS, UNDATED
from optrisk.market.reading.categories import stack

SPAN_ROWS = 1_000_000
# Small row groups let a span of days be read without much of its neighbours.
_ROW_GROUP = 32_768
_LABEL = pa.dictionary(pa.int32(), pa.string())


def write_parts(pieces: Iterable[pd.DataFrame], date: str | None, folder: PathLike) -> None:
    """Write `folder`/{year}.parquet by the column `date`, and last a list of the contents."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    writers: dict[str, pq.ParquetWriter] = {}
    lacks: dict[str, set[str]] = {}
    with ExitStack() as files:
        for piece in pieces:
            for year, rows in _by_year(piece, date):
                if year not in writers:
                    writers[year] = files.enter_context(_writer(Path(folder), year, rows.schema))
                writers[year].write_table(rows, _ROW_GROUP)
                lacks.setdefault(year, set()).update(
                    name
                    for name in ("spot", "rate")
                    if name not in rows.column_names or rows[name].null_count
                )
    contents = {year: sorted(names) for year, names in lacks.items()}
    (Path(folder) / CONTENTS).write_text(json.dumps(contents, sort_keys=True))


def read_parts(parts: Sequence[PathLike]) -> pd.DataFrame:
    return pd.concat([pq.read_table(part).to_pandas() for part in parts], ignore_index=True)


def spans_of_days(parts: Sequence[PathLike]) -> Iterator[pd.DataFrame]:
    """The rows of `parts` by rising `date`, about `SPAN_ROWS` at a time, in whole days."""
    counts = [_rows_by_day(part) for part in parts]
    if not counts:
        return
    rows = pd.concat(counts).groupby(level=0).sum()
    for _, span in rows.groupby((rows.cumsum() - rows) // SPAN_ROWS):
        first, last = span.index[[0, -1]]
        yield stack(
            [
                _read_days(part, first, last)
                for part, days in zip(parts, counts, strict=True)
                if days.index.isin(span.index).any()
            ]
        )


def _by_year(piece: pd.DataFrame, date: str | None) -> Iterator[tuple[str, pa.Table]]:
    rows = pa.table({name: _column(column) for name, column in piece.items()})
    if date is None:
        yield UNDATED, rows
        return
    dates = piece[date].to_numpy()
    if (dates[1:] < dates[:-1]).any():
        order = np.argsort(dates, kind="stable")
        rows, dates = rows.take(order), dates[order]
    if len(dates):
        first, last = dates[[0, -1]].astype("datetime64[Y]")
        years = np.arange(first, last + 2)
        bounds = np.searchsorted(dates, years.astype(dates.dtype))
        for year, start, stop in zip(years, bounds, bounds[1:], strict=False):
            if stop > start:
                yield str(year), rows[start:stop]


def _column(column: pd.Series) -> pa.Array:
    cells = pa.array(column, from_pandas=True)
    return cells.cast(_LABEL) if pa.types.is_dictionary(cells.type) else cells


def _writer(folder: Path, year: str, schema: pa.Schema) -> pq.ParquetWriter:
    labels = [field.name for field in schema if field.type == _LABEL]
    return pq.ParquetWriter(
        folder / f"{year}.parquet", schema, use_dictionary=labels, write_statistics=["date"]
    )


def _rows_by_day(part: PathLike) -> pd.Series:
    with pq.ParquetFile(part) as file:
        counts = [
            pc.value_counts(batch["date"]).flatten()
            for batch in file.iter_batches(SPAN_ROWS, columns=["date"])
        ]
    return pd.concat(pd.Series(rows.to_numpy(), days.to_numpy()) for days, rows in counts)


def _read_days(part: PathLike, first: pd.Timestamp, last: pd.Timestamp) -> pd.DataFrame:
    rows = pq.read_table(part, filters=[("date", ">=", first), ("date", "<=", last)])
    return rows.to_pandas()
