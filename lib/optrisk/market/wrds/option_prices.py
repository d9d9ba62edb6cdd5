"""`opprcd` -> the quotes table, in bounded memory.

What a whole chain shares (names, expiry, spot, rates) is worked out in pandas, once a chain.
DuckDB then joins the quotes to their chains, and they are sorted through the disk.
"""

import glob
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from optrisk.errors import InputError
from optrisk.io.atomic import PathLike
from optrisk.io.delimited import connect
from optrisk.io.parts import sorted_rows
from optrisk.io.scratch import scratch
from optrisk.io.storage import QUICKLY, parquet_writer
from optrisk.io.threads import read_ahead
from optrisk.market import calendar
from optrisk.market.conventions import BINARY_ROOTS, settlement_of
from optrisk.market.tables import HOURS, QUOTE_ORDER, SCHEMAS, to_arrow
from optrisk.market.wrds.curves import expiry_of, index_yields, on_curve
from optrisk.market.wrds.dropped import Dropped
from optrisk.market.wrds.prices import no_rows, prices_table
from optrisk.market.wrds.raw import MISSING, NOT_EXPORTED, RawTables
from optrisk.market.wrds.securities import chosen

PIECE_ROWS = 500_000

_CHAIN_COLUMNS = [*QUOTE_ORDER[:4], "spot", "rate", "dividend_yield", "style"]
_NO_FLAG = "no ss_flag"
_NO_CURVE = "no recent zero curve"

# Missing parts of a series' key get a stand-in, so that plain equality joins on them.
_OPTIONS = f"""
    SELECT * REPLACE (
            coalesce(exdate, TIMESTAMP '1900-01-01') AS exdate,
            coalesce(am_settlement, -1) AS am_settlement,
            upper(cp_flag) AS cp_flag
        ),
        CASE WHEN is_index THEN coalesce(regexp_extract(symbol, '^([A-Z]+) ', 1), '') ELSE '' END
            AS root,
        CASE
            WHEN ss_flag = '{NOT_EXPORTED}' AND NOT is_index THEN '{_NO_FLAG}'
            WHEN coalesce(ss_flag, '') NOT IN ('0', '{NOT_EXPORTED}')
                OR contract_size > 0 AND contract_size <> 100
                THEN 'adjusted or non-standard contract'
            WHEN is_index AND split_part(symbol, ' ', 1) IN {tuple(sorted(BINARY_ROOTS))}
                THEN 'binary contract'
            WHEN NOT coalesce(strike_price > 0, false) THEN 'strike is not positive'
            WHEN coalesce(upper(cp_flag), '') NOT IN ('C', 'P') THEN 'neither call nor put'
            ELSE ''
        END AS fault
    FROM opprcd JOIN securities USING (secid)
"""
_SERIES_KEY = "secid, date, exdate, am_settlement, root"
_QUOTES = f"""
    SELECT date, chain, cp_flag = 'P' AS is_put, strike_price / 1000 AS strike,
        CASE WHEN best_bid >= 0 THEN best_bid END AS bid,
        CASE WHEN best_offer >= 0 THEN best_offer END AS ask,
        CASE WHEN volume >= 0 THEN volume END AS volume,
        CASE WHEN open_interest >= 0 THEN open_interest END AS open_interest,
        try_cast(optionid AS BIGINT) AS contract_id,
        CASE WHEN impl_volatility > 0 THEN impl_volatility END AS implied_vol,
        nullif(delta, {MISSING}) AS delta, nullif(gamma, {MISSING}) AS gamma,
        nullif(vega, {MISSING}) AS vega, nullif(theta, {MISSING}) AS theta
    FROM options JOIN series USING ({_SERIES_KEY})
    WHERE fault = ''
"""
_TERMS = ["chain", "is_put", "strike"]
# Of two contracts with the same terms, the one that more people hold comes first and is kept.
_ORDER = [
    (name, "descending" if name == "open_interest" else "ascending")
    for name in ("date", *_TERMS, "open_interest", "contract_id", "bid", "ask")
]


def write_quotes(
    raw: RawTables,
    securities: pd.DataFrame,
    year: int,
    dropped: Dropped,
    path: PathLike,
    threads: int = 1,
) -> None:
    files = [glob.escape(str(file)) for file in raw.files("opprcd", year)]
    if not files:
        raise no_rows("option prices (opprcd)", year)
    # Beside the output, since a cluster's /tmp is often too small for a year's sort.
    with scratch(Path(path)) as spill, connect() as database:
        database.execute("SET threads = ?", [threads])
        database.read_parquet(files, hive_partitioning=False).create_view("opprcd")
        database.register("securities", chosen(securities, "quoted", year)[["secid", "is_index"]])
        database.execute(f"CREATE VIEW options AS {_OPTIONS}")
        series = _sound_series(database, raw, securities, year, dropped)
        series["chain"] = series.groupby(QUOTE_ORDER[:4]).ngroup()
        database.register("series", series[[*_SERIES_KEY.split(", "), "chain"]])
        chains = to_arrow(
            series.drop_duplicates("chain").sort_values("chain"),
            pa.schema([SCHEMAS["quotes"].field(name) for name in _CHAIN_COLUMNS]),
        )
        with parquet_writer(path, SCHEMAS["quotes"], **QUICKLY) as writer:
            pieces = database.sql(_QUOTES).to_arrow_reader(PIECE_ROWS)
            days = sorted_rows(pieces, _ORDER, spill / "sort")
            for quotes in read_ahead(_with_chains(_unique(day, dropped), chains) for day in days):
                writer.write_table(quotes)


def _sound_series(
    database: duckdb.DuckDBPyConnection,
    raw: RawTables,
    securities: pd.DataFrame,
    year: int,
    dropped: Dropped,
) -> pd.DataFrame:
    """A row for each series of contracts on each day, with its chain's columns."""
    count = f"SELECT {_SERIES_KEY}, fault, count(*) AS quotes FROM options GROUP BY ALL"
    series = database.sql(count).to_arrow_table().to_pandas()
    if (series["fault"] == _NO_FLAG).any():
        raise InputError(
            f"The export of {year}'s option prices lacks the column ss_flag, without which a "
            "stock's adjusted contracts pass for standard ones. Export it again with ss_flag."
        )
    series = series.merge(securities[["secid", "underlying", "style"]], on="secid")
    spots = prices_table(raw, securities, year, Dropped()).rename(columns={"close": "spot"})
    series = series.merge(spots[["underlying", "date", "spot"]], "left", ["underlying", "date"])
    series["expiry"] = expiry_of(series["exdate"])
    series["days"] = (series["expiry"] - series["date"]).dt.days
    series["rate"] = on_curve(raw.read("zerocd", year), series)
    faults = {
        "expiry is missing or past": ~(series["days"] >= 0),
        "no close of the underlying": series["spot"].isna(),
        _NO_CURVE: series["rate"].isna(),
    }
    for reason, is_faulty in faults.items():
        series["fault"] = series["fault"].mask(is_faulty & (series["fault"] == ""), reason)
    counts = series.groupby("fault")["quotes"].sum()
    dropped.update(counts.drop("", errors="ignore").to_dict())
    _refuse_gaps(counts, year)
    series = series[series["fault"] == ""].reset_index(drop=True)
    return series.assign(
        settlement=_settlements(series),
        dividend_yield=index_yields(raw.read("idxdvd", year), series),
    )


def _refuse_gaps(counts: pd.Series, year: int) -> None:
    """A vendor's slips cost a few quotes. A loss of a fifth means that a table was cut short."""
    if counts.empty:
        raise no_rows("option prices (opprcd)", year)
    for reason, table in (("no close of the underlying", "secprd"), (_NO_CURVE, "zerocd")):
        if counts.get(reason, 0) > 0.2 * counts.sum():
            raise InputError(
                f"{counts[reason] / counts.sum():.0%} of {year}'s option prices have {reason}. "
                f"Get {table} for the same securities and days as the options."
            )


def _settlements(series: pd.DataFrame) -> np.ndarray:
    """AM or PM. The vendor's flag is doubtful in early years, so root and calendar go first."""
    monthlies = calendar.monthly_expiries(calendar.FIRST_DAY, calendar.LAST_DAY)
    keys = series[["underlying", "root", "am_settlement"]]
    groups = keys.assign(is_monthly=series["expiry"].isin(monthlies)).groupby(
        [*keys, "is_monthly"], sort=True
    )
    return np.array([_settlement(*key) for key in groups.size().index])[groups.ngroup()]


def _settlement(underlying: str, root: str, flag: float, is_monthly: bool) -> str:
    """`root` is empty unless the symbol is an index's, in the form used since 2010."""
    if settlement_of(underlying, underlying) == "AM":
        if root and settlement_of(underlying, root) == "PM":
            return "PM"
        if is_monthly and (root == underlying or flag < 0):
            return "AM"
    return "AM" if flag == 1 else "PM"


def _unique(quotes: pa.RecordBatch, dropped: Dropped) -> pa.RecordBatch:
    """Sorted quotes without any that repeats the terms of the one before it."""
    terms = [quotes[name].to_numpy(zero_copy_only=False) for name in _TERMS]
    is_new = np.diff(terms, prepend=-1.0).any(axis=0)
    dropped["duplicate"] += int((~is_new).sum())
    return quotes.filter(is_new)


def _with_chains(quotes: pa.RecordBatch, chains: pa.Table) -> pa.Table:
    shared = chains.take(quotes["chain"])
    columns = {name: table[name] for table in (quotes, shared) for name in table.schema.names}
    columns["type"] = pa.array(["C", "P"]).take(quotes["is_put"].cast(pa.int8()))
    columns |= dict.fromkeys(["smoothed", *HOURS], pa.nulls(len(quotes)))
    return pa.table(columns).select(SCHEMAS["quotes"].names).cast(SCHEMAS["quotes"])
