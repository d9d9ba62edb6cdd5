"""The tables that every source writes, one file a year."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from optrisk.arrays import Ints
from optrisk.io.atomic import PathLike
from optrisk.io.categories import constant
from optrisk.io.rows import Rows, array_of, comparable
from optrisk.io.storage import write_tables
from optrisk.market.lazy_frames import Table

DAYS_PER_YEAR = 365.0
CHAIN_KEYS = ["underlying", "date", "expiry", "settlement"]
QUOTE_ORDER = ["date", "underlying", "expiry", "settlement", "type", "strike"]
VENDOR_GREEKS = ["implied_vol", "delta", "gamma", "vega", "theta"]
HOURS = ["quote_hour", "expiry_hour"]  # Since midnight on the exchange's clock, where known.

_TEXT, _DATE, _NUMBER = pa.string(), pa.timestamp("us"), pa.float64()


def _schema(**columns: pa.DataType) -> pa.Schema:
    return pa.schema(list(columns.items()))


SCHEMAS = {
    "quotes": _schema(
        underlying=_TEXT,
        date=_DATE,
        expiry=_DATE,
        settlement=_TEXT,
        type=_TEXT,
        **dict.fromkeys(["strike", "bid", "ask", "spot", "rate", "dividend_yield"], _NUMBER),
        style=_TEXT,
        volume=_NUMBER,
        open_interest=_NUMBER,
        contract_id=_TEXT,
        **dict.fromkeys(VENDOR_GREEKS, _NUMBER),
        smoothed=_NUMBER,  # One where the prices were made from implied volatilities.
        **dict.fromkeys(HOURS, _NUMBER),
    ),
    "prices": _schema(
        underlying=_TEXT,
        date=_DATE,
        **dict.fromkeys(["close", "ret", "split_factor", "volume", "shares"], _NUMBER),
    ),
    "dividends": _schema(underlying=_TEXT, ex_date=_DATE, amount=_NUMBER),
    "members": _schema(underlying=_TEXT),
    "sectors": _schema(underlying=_TEXT, sector=_TEXT),
    "earnings": _schema(underlying=_TEXT, date=_DATE),
    "surface": _schema(
        underlying=_TEXT, date=_DATE, days=_NUMBER, type=_TEXT, delta=_NUMBER, implied_vol=_NUMBER
    ),
    "settlements": _schema(underlying=_TEXT, expiry=_DATE, value=_NUMBER),
}
QUOTE_COLUMNS = SCHEMAS["quotes"].names
_QUOTE_TEXTS = {field.name for field in SCHEMAS["quotes"] if field.type == _TEXT}

SERIES_COLUMNS = {
    "factors": ["mktrf", "smb", "hml", "rf"],
    "momentum": ["umd"],
    "vix": ["vix"],
    "recession": ["recession"],
    "intermediary": ["capital_ratio", "risk_factor", "investment_return"],
    "index_close": ["close"],
}


def to_arrow(frame: pd.DataFrame, schema: pa.Schema) -> pa.Table:
    """`frame` in the columns and types of `schema`; a column that it lacks is all null."""
    columns = [
        pa.array(frame[field.name], from_pandas=True).cast(field.type)
        if field.name in frame and len(frame)
        else pa.nulls(len(frame), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def with_every_column(quotes: Rows) -> Rows:
    """In the columns of the quotes table; one that `quotes` lack is empty."""
    no_number, no_text = np.full(len(quotes), np.nan), constant(None, len(quotes))
    columns = {
        name: quotes.columns.get(name, no_text if name in _QUOTE_TEXTS else no_number)
        for name in QUOTE_COLUMNS
    }
    dates = {name: np.asarray(quotes[name], "datetime64[us]") for name in ("date", "expiry")}
    return Rows(columns | dates, quotes.index)


def write_table(name: str, rows: pd.DataFrame | Iterable[pd.DataFrame], path: PathLike) -> None:
    """Write a frame, or its pieces one by one, as the market table `name`."""
    pieces = [rows] if isinstance(rows, pd.DataFrame) else rows
    write_tables((to_arrow(piece, SCHEMAS[name]) for piece in pieces), SCHEMAS[name], path)


def chain_starts(quotes: Table) -> Ints:
    """The first row of each chain in sorted quotes, then the number of rows."""
    starts = np.zeros(len(quotes) + 1, dtype=bool)
    starts[0] = starts[-1] = True
    for key in CHAIN_KEYS:
        values = comparable(quotes[key])
        starts[1:-1] |= np.asarray(values[1:] != values[:-1])
    return np.flatnonzero(starts)


def is_in_chain_order(quotes: Table, starts: Ints) -> bool:
    """Whether each chain's rows lie together: its calls, then its puts, each by rising strike."""
    is_put, strike = np.asarray(array_of(quotes["type"]) == "P"), array_of(quotes["strike"])
    rises = np.where(is_put[1:] == is_put[:-1], strike[1:] > strike[:-1], is_put[1:])
    rises[starts[1:-1] - 1] = True
    keys = (comparable(quotes[key])[starts[:-1]].tolist() for key in CHAIN_KEYS)
    return bool(rises.all()) and len(set(zip(*keys, strict=True))) == len(starts) - 1


def quote_dates(path: PathLike) -> pd.DatetimeIndex:
    batches = pq.ParquetFile(path).iter_batches(columns=["date"])
    dates = {date for batch in batches for date in pc.unique(batch["date"]).to_pylist()}
    return pd.DatetimeIndex(sorted(dates), dtype="datetime64[us]")


def stream_quotes(
    path: PathLike,
    columns: Sequence[str] | None = None,
    dates: pd.DatetimeIndex | None = None,
    rows: int = 500_000,
) -> Iterator[pd.DataFrame]:
    """Sorted quotes in pieces of about `rows`, never splitting an underlying's day."""
    held = pd.DataFrame()
    for batch in pq.ParquetFile(path, pre_buffer=False).iter_batches(rows, columns=columns):
        if dates is not None:
            batch = batch.filter(pc.is_in(batch["date"], pa.array(dates, _DATE)))
        if not len(batch):
            continue
        quotes = batch.to_pandas()
        if len(held):
            quotes = pd.concat([held, quotes], ignore_index=True)
        last = quotes.iloc[-1]
        unfinished = (quotes["date"] == last["date"]) & (quotes["underlying"] == last["underlying"])
        split = int(unfinished.argmax())
        if split:
            yield quotes.iloc[:split]
        held = quotes.iloc[split:]
    if len(held):
        yield held.reset_index(drop=True)
