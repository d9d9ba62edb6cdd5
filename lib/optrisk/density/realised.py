"""The closes and settlement values that judge densities, from a user's frames and files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import pandas as pd

from optrisk.density.forecasts import day_keys
from optrisk.errors import InputError
from optrisk.io.atomic import PathLike
from optrisk.io.source import FrameSource
from optrisk.io.table import Column, InputTable, headers_of, open_table
from optrisk.market.files.stocks import with_returns
from optrisk.market.reading.layouts import COMMON
from optrisk.market.reading.stock_tables import COLUMNS, KEYS, unique_rows

SAME_SPOT = 0.005  # Within which the spots of one day's quotes must typically agree.


def read_closes(prices: pd.DataFrame | PathLike, underlyings: Sequence[str]) -> pd.DataFrame:
    """`close` and a complete `split_factor` by underlying and date, from prices or from quotes."""
    known = {column.name: column for column in COLUMNS["prices"]}
    with _opened(prices, "prices") as table:
        # Among quotes, a close, a price or a return would be the option's.
        are_quotes = any(map(table.has, COMMON["strike"]))
        own = () if are_quotes else known["close"].headers
        columns = [
            replace(known["date"], spellings=COMMON["date"]),
            Column("close" if own else "spot", spellings=(*own, *COMMON["spot"])),
            known["split_factor"],
            *([] if are_quotes else [known["ret"], known["adj_close"]]),
        ]
        rows = _rows_of(table, columns, underlyings).rename(columns={"spot": "close"})
    rows = rows.dropna(subset="close")
    if are_quotes:
        days = rows.groupby(KEYS["prices"], as_index=False)
        if (days["close"].max()["close"] / days["close"].min()["close"]).median() > 1 + SAME_SPOT:
            raise InputError(
                f"{table.name} has several spots a day, as futures do. Give one close a day."
            )
        rows = days.median()
    try:
        rows = with_returns(unique_rows(rows, KEYS["prices"], table.name))
    except InputError as error:
        raise InputError(str(error).replace("The prices table", table.name)) from None
    return rows[["close", "split_factor"]].set_axis(day_keys(rows))


def read_settlements(values: pd.DataFrame | PathLike, underlyings: Sequence[str]) -> pd.DataFrame:
    with _opened(values, "settlements") as table:
        rows = _rows_of(table, COLUMNS["settlements"][1:], underlyings)
    return unique_rows(rows, KEYS["settlements"], table.name)


@contextmanager
def _opened(source: pd.DataFrame | PathLike, name: str) -> Iterator[InputTable]:
    if isinstance(source, pd.Series | pd.DataFrame):
        frame = source.reset_index(drop=not any(source.index.names))
        yield InputTable(FrameSource(pd.DataFrame(frame), f"The frame of {name}"))
    else:
        with open_table(source, headers_of(COLUMNS[name])) as table:
            yield table


def _rows_of(table: InputTable, columns: list[Column], underlyings: Sequence[str]) -> pd.DataFrame:
    """The distinct rows of `underlyings`. A table that names none is that of a lone one."""
    columns = [replace(COLUMNS["prices"][0], required=len(underlyings) > 1), *columns]
    rows = pd.concat(piece.drop_duplicates() for piece in table.batches(columns))
    for name in rows.columns.intersection(["close", "spot", "adj_close", "split_factor", "value"]):
        table.refuse(rows[name] <= 0, rows[name], f"{name} {{}} is not positive")
    rows["underlying"] = rows["underlying"].astype(str) if "underlying" in rows else underlyings[0]
    wanted = rows["underlying"].isin(underlyings)
    if not wanted.any():
        raise InputError(
            f"{table.name} has none of the densities' underlyings, such as {underlyings[0]}, but "
            f"others, such as {rows['underlying'].iloc[0]}. Use the same tickers in both."
        )
    return rows[wanted]
