"""One WRDS web export -> the same raw tables as a download gives."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq

from optrisk.io.atomic import PathLike
from optrisk.io.categories import constant, stack
from optrisk.io.cells import DateOrder
from optrisk.io.rows import comparable
from optrisk.io.source import FrameSource
from optrisk.io.storage import QUICKLY, parquet_writer
from optrisk.io.table import Column, InputTable, open_table
from optrisk.io.threads import read_ahead
from optrisk.market.tables import to_arrow
from optrisk.market.wrds.catalogue import Raw, kind_of
from optrisk.market.wrds.raw import NOT_EXPORTED, schema_of, write_listing
from optrisk.market.wrds.recognition import header_of, tables_in

_HELD_ROWS = 200_000


def unpack_export(
    file: str,
    folder: PathLike,
    listing: PathLike,
    date_order: DateOrder | None = None,
    keys_only: bool = False,
) -> None:
    """Write a file in `folder` for each table and year of the export, and list them.

    With `keys_only`, a dated table has just its securities and days.
    """
    raws = tables_in(file, header_of(file))
    if keys_only:
        raws = [_keys_of(raw) if raw.dated_by else raw for raw in raws]
    writers: dict[tuple[str, int | None], pq.ParquetWriter] = {}

    def path_of(name: str, year: int | None) -> Path:
        return Path(folder, f"{name}{year or ''}.parquet")

    Path(folder).mkdir(parents=True, exist_ok=True)
    with ExitStack() as files:
        for raw, rows in read_ahead(_pieces(file, raws, date_order, keys_only)):
            piece = to_arrow(rows, schema_of(raw))
            years = pc.year(piece[raw.dated_by]) if raw.dated_by else None
            for year in [None] if years is None else years.unique().drop_null().to_pylist():
                key = raw.name, year
                if key not in writers:
                    writer = parquet_writer(path_of(*key), piece.schema, **QUICKLY)
                    writers[key] = files.enter_context(writer)
                is_own = pc.equal(years, year) if year else None
                is_whole = is_own is None or pc.all(is_own, skip_nulls=False).as_py()
                writers[key].write_table(piece if is_whole else piece.filter(is_own))
    write_listing(
        [
            {"table": name, "year": year, "file": path_of(name, year), "source": file}
            for name, year in writers
        ],
        listing,
    )


def _keys_of(raw: Raw) -> Raw:
    keys = [column for column in raw.columns if column in ("secid", raw.dated_by)]
    return replace(raw, required=" ".join(keys), optional="")


def _pieces(
    file: str, raws: list[Raw], date_order: DateOrder | None, keys_only: bool
) -> Iterator[tuple[Raw, pd.DataFrame]]:
    expected = [name for raw in raws for column in raw.columns for name in raw.spellings(column)]
    with open_table(file, expected, date_order) as table:
        # Tables that share a column read it once, under the spelling that the file has.
        spelling = {
            column: found[0]
            for raw in raws
            for column in raw.columns
            if (found := [name for name in raw.spellings(column) if table.has(name)])
        }
        columns = [_column(name, column) for column, name in spelling.items()]
        repeating: dict[str, list[pd.DataFrame]] = {raw.name: [] for raw in raws}
        for batch in _batches(table, list(dict.fromkeys(columns)), date_order):
            for raw in raws:
                own = {c: batch[spelling[c]] for c in raw.columns if c in spelling}
                rows, held = pd.DataFrame(own, copy=False), repeating[raw.name]
                if raw.dated_by and not keys_only:
                    if raw.name == "opprcd" and "ss_flag" not in rows:
                        rows["ss_flag"] = constant(NOT_EXPORTED, len(rows))
                    yield raw, rows
                    continue
                held.append(_changes(rows))
                if sum(map(len, held)) > _HELD_ROWS:
                    yield raw, _without_repeats(stack(held), spelling)
                    held.clear()
        for raw in raws:
            if held := repeating[raw.name]:
                yield raw, _without_repeats(stack(held), spelling)


def _column(spelling: str, name: str) -> Column:
    kind = kind_of(name)
    return Column(spelling, "label" if kind == "text" and name != "symbol" else kind)


def _batches(
    table: InputTable, columns: list[Column], date_order: DateOrder | None
) -> Iterator[pd.DataFrame]:
    if not table.has("linkenddt"):
        return table.batches(columns)
    # A link that is still active ends in SAS's missing value E, which is no date.
    texts = table.read([Column(c.name, "text") if c.kind == "date" else c for c in columns])
    texts["linkenddt"] = texts["linkenddt"].mask(texts["linkenddt"].isin(["E", ".E"]))
    return InputTable(FrameSource(texts, table.name), date_order).batches(columns)


def _changes(rows: pd.DataFrame) -> pd.DataFrame:
    """Without most rows that repeat the one before, which is quick to see."""
    is_new = np.arange(len(rows)) == 0
    for _, column in rows.items():
        cells = comparable(column)
        is_new[1:] |= np.asarray(cells[1:] != cells[:-1])
    return rows.take(np.flatnonzero(is_new))


def _without_repeats(rows: pd.DataFrame, spelling: dict[str, str]) -> pd.DataFrame:
    """Each row once. Of a name that stands beside daily prices, the first day's."""
    if "effect_date" in rows and spelling["effect_date"] == "date":
        name = rows.columns.drop("effect_date").tolist()
        return rows.groupby(name, dropna=False, observed=True, as_index=False).min()
    return rows.drop_duplicates()
