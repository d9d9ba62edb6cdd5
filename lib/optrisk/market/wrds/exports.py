"""One WRDS web export -> the same raw tables as a download gives."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq

from optrisk.io.atomic import PathLike
from optrisk.io.cells import DateOrder
from optrisk.io.source import FrameSource
from optrisk.io.storage import parquet_writer
from optrisk.io.table import Column, InputTable, open_table
from optrisk.market.tables import to_arrow
from optrisk.market.wrds.catalogue import Raw, kind_of
from optrisk.market.wrds.raw import NOT_EXPORTED, schema_of, write_listing
from optrisk.market.wrds.recognition import header_of, tables_in


def unpack_export(
    file: str, folder: PathLike, listing: PathLike, date_order: DateOrder | None = None
) -> None:
    """Write a file in `folder` for each table and year of the export, and list them."""
    raws = tables_in(file, header_of(file))
    writers: dict[tuple[str, int | None], pq.ParquetWriter] = {}

    def path_of(name: str, year: int | None) -> Path:
        return Path(folder, f"{name}{year or ''}.parquet")

    Path(folder).mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        for raw, rows in _pieces(file, raws, date_order):
            piece = to_arrow(rows, schema_of(raw))
            years = pc.year(piece[raw.dated_by]) if raw.dated_by else None
            for year in [None] if years is None else years.unique().drop_null().to_pylist():
                key = raw.name, year
                if key not in writers:
                    writers[key] = stack.enter_context(parquet_writer(path_of(*key), piece.schema))
                writers[key].write_table(piece.filter(pc.equal(years, year)) if year else piece)
    write_listing(
        [
            {"table": name, "year": year, "file": path_of(name, year), "source": file}
            for name, year in writers
        ],
        listing,
    )


def _pieces(
    file: str, raws: list[Raw], date_order: DateOrder | None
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
        for batch in _batches(table, list(dict.fromkeys(columns)), date_order):
            for raw in raws:
                rows = pd.DataFrame({c: batch[spelling[c]] for c in raw.columns if c in spelling})
                if raw.name == "opprcd" and "ss_flag" not in rows:
                    rows["ss_flag"] = NOT_EXPORTED
                yield raw, rows if raw.dated_by else _without_repeats(rows, spelling)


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


def _without_repeats(rows: pd.DataFrame, spelling: dict[str, str]) -> pd.DataFrame:
    """An undated table's rows. Of a name that stands beside daily prices, the first day's."""
    if "effect_date" in rows and spelling["effect_date"] == "date":
        name = rows.columns.drop("effect_date").tolist()
        return rows.groupby(name, dropna=False, observed=True, as_index=False).min()
    return rows.drop_duplicates()
