"""Frames to and from Parquet and CSV."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from optrisk.errors import InputError
from optrisk.io.atomic import PathLike, atomic
from optrisk.io.ownership import FORMAT_KEY

FORMAT_VERSION = 1
PACKED = (
    b"packed"  # In a field's metadata: its floats are rounded, and are compressed byte by byte.
)
# For large tables that are read whole. A column with many values soon gives up its dictionary.
QUICKLY = {"dictionary_pagesize_limit": 1 << 16, "write_statistics": ["date"]}
# Text that a spreadsheet would run as a formula.
_FORMULA = r"^(?![+-]?[\d.]+$)(?=[=+\-@\t\r])"


@contextmanager
def parquet_writer(path: PathLike, schema: pa.Schema, **tuning: Any) -> Iterator[pq.ParquetWriter]:
    """Write a Parquet file piece by piece, stamped with the format's version."""
    stamped = schema.with_metadata({**(schema.metadata or {}), FORMAT_KEY: str(FORMAT_VERSION)})
    # Trying dictionaries on lists of fitted floats only wastes time.
    plain = [field.name for field in schema if not pa.types.is_nested(field.type)]
    options: dict[str, Any] = {"use_dictionary": plain}
    if packed := [field.name for field in schema if PACKED in (field.metadata or {})]:
        options = {
            "use_dictionary": [name for name in plain if name not in packed],
            "use_byte_stream_split": [n if n in plain else f"{n}.list.element" for n in packed],
            "compression": "zstd",
        }
    with (
        atomic(path) as partial,
        pq.ParquetWriter(partial, stamped, **options | tuning) as writer,
    ):
        yield writer


def write_parquet(frame: pd.DataFrame | pa.Table, path: PathLike) -> None:
    """Write the columns of `frame`; its index is not stored."""
    table = (
        pa.Table.from_pandas(frame, preserve_index=False)
        if isinstance(frame, pd.DataFrame)
        else frame
    )
    with parquet_writer(path, table.schema) as writer:
        writer.write_table(table)


def read_parquet(
    paths: PathLike | Iterable[PathLike], columns: Sequence[str] | None = None, filters: Any = None
) -> pd.DataFrame:
    """Stack files that optrisk wrote. No files give an empty frame with `columns`."""
    files = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not files:
        return pd.DataFrame(columns=columns)
    tables = [pq.read_table(file, columns=columns, filters=filters) for file in files]
    for file, table in zip(files, tables, strict=True):
        if int((table.schema.metadata or {}).get(FORMAT_KEY, 0)) > FORMAT_VERSION:
            raise InputError(f"{file} was written by a later optrisk; upgrade to read it.")
    return pa.concat_tables(tables, promote_options="permissive").to_pandas()


def write_csv(frame: pd.DataFrame, path: PathLike) -> None:
    write_csv_pieces([frame], path)


def write_csv_pieces(frames: Iterable[pd.DataFrame], path: PathLike) -> None:
    """Stack `frames`, which have the same columns, holding one at a time."""
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        for number, frame in enumerate(frames):
            file.write(csv_text(frame, header=not number))


def csv_text(frame: pd.DataFrame, header: bool = True) -> str:
    """`frame` as CSV; text that starts like a formula gets a leading apostrophe."""
    safe = frame.rename(columns=lambda name: _as_text(pd.Series([str(name)])).iloc[0])
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, _as_text(safe.iloc[:, position]))
    return safe.to_csv(index=False, header=header, lineterminator="\n")


def _as_text(cells: pd.Series) -> pd.Series:
    return cells.astype(object).replace(_FORMULA, "'", regex=True)


def without_apostrophes(cells: pd.Series) -> pd.Series:
    """Text as it was before `csv_text`."""
    marked = [cell for cell in cells.dropna().unique() if cell.startswith("'")]
    return cells.replace({cell: cell[1:] for cell in marked if re.match(_FORMULA, cell[1:])})


def write_tables(
    tables: Iterable[pa.Table], schema: pa.Schema, path: PathLike, **tuning: Any
) -> None:
    """Stack `tables`, holding one at a time. Columns that `schema` lacks follow its own."""

    def widened() -> Iterator[pa.Table]:
        empty = schema.empty_table()
        for table in tables:
            table = pa.concat_tables([empty, table], promote_options="default")
            empty = table.schema.empty_table()
            yield table

    with atomic(path) as whole:
        parts: list[Path] = []
        for columns, same in itertools.groupby(widened(), lambda table: table.schema):
            parts.append(whole.with_suffix(f".{len(parts)}"))
            with parquet_writer(parts[-1], columns, **tuning) as writer:
                for table in same:
                    writer.write_table(table)
        if len(parts) > 1:  # A Parquet file cannot gain a column once it is begun.
            join_parquet(parts, whole)
        elif parts:
            parts[0].replace(whole)
        else:
            write_parquet(schema.empty_table(), whole)


def join_parquet(parts: Sequence[PathLike], path: PathLike) -> None:
    """Stack files, holding a row group at a time."""
    files = list(map(pq.ParquetFile, parts))
    groups = (file.read_row_group(group) for file in files for group in range(file.num_row_groups))
    write_tables(groups, pa.unify_schemas([file.schema_arrow for file in files]), path)


def read_csv(paths: Iterable[PathLike]) -> pd.DataFrame:
    """Stack CSV files that optrisk wrote, as text."""
    frames = [pd.read_csv(path, dtype=str, keep_default_na=False) for path in paths]
    return pd.concat(frames, ignore_index=True)
