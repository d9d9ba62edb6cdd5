"""The tables beside the quotes: prices, dividends, members, sectors, earnings and the like."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pandas as pd

from optrisk.errors import InputError
from optrisk.io.atomic import PathLike
from optrisk.io.cells import DateOrder
from optrisk.io.source import FrameSource
from optrisk.io.table import Column, InputTable, headers_of, open_table, years_of
from optrisk.market.reading import labels
from optrisk.market.reading.layouts import COMMON
from optrisk.market.reading.quote_rows import UNNAMED
from optrisk.market.tables import SCHEMAS

MAX_IMPLIED_VOL = 10.0

_UNDERLYING = Column(
    "underlying",
    "text",
    (*COMMON["underlying"], "act_symbol", "tic"),
    filled=True,
    parse=labels.ticker,
)
_DATE = Column("date", "date", filled=True)
_SPELL = [
    Column("start", "date", ("start", "start_date", "from", "added", "mbrstartdt"), required=False),
    Column(
        "end", "date", ("end", "end_date", "ending", "thru", "removed", "mbrenddt"), required=False
    ),
    Column("year", required=False, filled=True),
]

COLUMNS = {
    "prices": [
        _UNDERLYING,
        _DATE,
        Column("close", spellings=("close", "price")),
        Column("ret", spellings=("ret", "return"), required=False),
        Column("adj_close", spellings=("adj_close", "adjusted_close"), required=False),
        *(Column(name, required=False) for name in ("split_factor", "volume", "shares")),
    ],
    "dividends": [
        _UNDERLYING,
        Column("ex_date", "date", ("ex_date", "ex_dividend_date"), filled=True),
        Column("amount", spellings=("amount", "dividend", "dividends"), filled=True),
    ],
    "members": [_UNDERLYING, *_SPELL],
    "sectors": [
        _UNDERLYING,
        Column("sector", "text", ("sector", "gics_sector", "gsector")),
        *_SPELL,
    ],
    "earnings": [
        _UNDERLYING,
        Column("date", "date", ("date", "earnings_date", "rdq"), filled=True),
    ],
    "surface": [
        _UNDERLYING,
        _DATE,
        Column("days", filled=True),
        Column("type", "text", COMMON["type"], filled=True, parse=labels.option_type),
        Column("delta", filled=True),
        Column("implied_vol", spellings=("implied_vol", "implied_volatility", "impl_volatility")),
    ],
    "settlements": [
        _UNDERLYING,
        Column("expiry", "date", COMMON["expiry"], filled=True),
        Column("value", filled=True),
    ],
}
# The column whose year decides a row's file. Members and sectors come as spells instead.
DATED_BY = {
    "prices": "date",
    "dividends": "ex_date",
    "earnings": "date",
    "surface": "date",
    "settlements": "expiry",
}
# The columns that identify a row. A day may have a special dividend beside the regular one.
KEYS = {
    "prices": ["underlying", "date"],
    "dividends": ["underlying", "ex_date", "amount"],
    "members": ["underlying"],
    "sectors": ["underlying"],
    "earnings": ["underlying", "date"],
    "surface": ["underlying", "date", "days", "type", "delta"],
    "settlements": ["underlying", "expiry"],
}


def side_table(
    name: str,
    source: PathLike | pd.DataFrame | None,
    underlyings: Iterable[str],
    date_order: DateOrder | None = None,
) -> pd.DataFrame | None:
    """The `dividends` or `earnings` that go with quotes on `underlyings`, from a file or a frame.

    If there is one underlying, the table need not name it.
    """
    if source is None:
        return None
    names = list(underlyings)
    if isinstance(source, pd.DataFrame) and source.empty:
        return SCHEMAS[name].empty_table().to_pandas()
    columns = [replace(_UNDERLYING, required=len(names) > 1), *COLUMNS[name][1:]]
    with (
        nullcontext(InputTable(FrameSource(source, f"The frame of {name}"), date_order))
        if isinstance(source, pd.DataFrame)
        else open_table(source, headers_of(columns), date_order)
    ) as table:
        rows = table.read(columns)
        _check(table, rows)
    if "underlying" not in rows:
        rows.insert(0, "underlying", names[0])
    if not set(rows["underlying"].unique()) <= set(names):
        spellings = {str(known).upper(): known for known in names}
        respelt = rows["underlying"].str.upper().map(spellings).mask(rows["underlying"].isin(names))
        rows["underlying"] = respelt.fillna(rows["underlying"])
    return _of_underlyings(name, unique_rows(rows, KEYS[name], table.name), names, table.name)


def _of_underlyings(name: str, rows: pd.DataFrame, names: list[str], origin: str) -> pd.DataFrame:
    """`rows`, if some are of the quotes' underlyings. Unnamed quotes take a lone ticker's."""
    tickers = rows["underlying"].unique()
    if rows.empty or not set(names).isdisjoint(tickers):
        return rows
    if names != [UNNAMED]:
        raise InputError(
            f"{origin} has no {name} of the quotes' underlyings, such as {names[0]}, but of "
            f"others, such as {tickers[0]}. Use the same tickers in both, or give no {name}."
        )
    if len(tickers) > 1:
        raise InputError(
            f"{origin} has {name} of {len(tickers):,} tickers, and the quotes name none. Say "
            "which is theirs with --underlying (in Python, underlying=)."
        )
    return rows.assign(underlying=UNNAMED)


def table_pieces(
    name: str,
    path: PathLike,
    mapping: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
) -> Iterator[pd.DataFrame]:
    """The checked rows of the table `name`. `mapping` gives the headers of any of our columns."""
    columns = _columns(name, mapping or {})
    with open_table(path, headers_of(columns), date_order) as table:
        for rows in table.batches(columns):
            if name in ("members", "sectors"):
                _refuse_unread_dates(table, name, rows)
            _check(table, rows)
            yield rows


def table_years(
    name: str, path: PathLike, mapping: Mapping[str, str], date_order: DateOrder | None
) -> list[int] | None:
    """The years of a file's rows, or None for a table of spells."""
    if name not in DATED_BY:
        return None
    columns = _columns(name, mapping)
    with open_table(path, headers_of(columns), date_order) as table:
        pieces = table.batches([column for column in columns if column.name == DATED_BY[name]])
        return years_of(rows[DATED_BY[name]] for rows in pieces)


def unique_rows(rows: pd.DataFrame, keys: list[str], origin: str) -> pd.DataFrame:
    """`rows` sorted by `keys`, without exact duplicates. Others with the same keys are an error."""
    if rows.duplicated(keys).any():
        rows = rows.drop_duplicates()
        conflicts = rows.loc[rows.duplicated(keys), keys]
        if len(conflicts):
            shown = ", ".join(conflicts.head(1).astype(str).iloc[0])
            raise InputError(
                f"{origin}: conflicting duplicates. Two rows for {shown} differ; keep one."
            )
    return rows.sort_values(keys, ignore_index=True)


def _columns(name: str, mapping: Mapping[str, str]) -> list[Column]:
    ours = [column.name for column in COLUMNS[name]]
    if unknown := [column for column in mapping if column not in ours]:
        raise InputError(
            f"files.table_columns.{name}: '{unknown[0]}' is not one of {', '.join(ours)}."
        )
    return [
        replace(column, spellings=(mapping[column.name],), required=True)
        if column.name in mapping
        else column
        for column in COLUMNS[name]
    ]


def _refuse_unread_dates(table: InputTable, name: str, rows: pd.DataFrame) -> None:
    """Taking a dated list for a constant one would let later members into earlier years."""
    is_constant = not {"start", "end", "year"} & set(rows)
    if is_constant and (table.has("date") or (name == "members" and len(table.header) > 1)):
        fix = f"Map them in files.table_columns.{name}, or keep only {' and '.join(rows)}."
        raise table.lacks(["start and end, or year"], fix)


def _check(table: InputTable, rows: pd.DataFrame) -> None:
    def refuse(name: str, bad: pd.Series, problem: str) -> None:
        table.refuse(bad, rows[name], f"{name} {{}} {problem}")

    for name in rows.select_dtypes("number"):
        refuse(name, np.isinf(rows[name]), "is not finite")
    for name in rows.columns.intersection(["close", "adj_close", "split_factor", "value", "days"]):
        refuse(name, rows[name] <= 0, "is not positive")
    for name in rows.columns.intersection(["amount", "volume", "shares"]):
        refuse(name, rows[name] < 0, "is negative")
    if "ret" in rows:
        refuse(
            "ret",
            rows["ret"] < -1,
            "is below -1; write returns as decimals, and leave missing ones empty",
        )
    if "start" in rows and "end" in rows:
        refuse("end", rows["end"] < rows["start"], "is before the start")
    if "delta" in rows:
        refuse("delta", rows["delta"].abs() > 1, "looks like a percentage; write decimals")
        wrong_sign = (rows["delta"] < 0) != (rows["type"] == "P")
        refuse("delta", wrong_sign, "has the wrong sign; a call's is positive, a put's negative")
        volatility = rows["implied_vol"]
        refuse(
            "implied_vol", volatility > MAX_IMPLIED_VOL, "looks like a percentage; write decimals"
        )
        refuse("implied_vol", volatility <= 0, "is not positive; leave a missing one empty")
