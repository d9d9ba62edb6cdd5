"""Reading and filtering a large export, beside DuckDB's bare conversion of it to Parquet.

Ours is all that a study does to a file: list its years, parse and check it, write the sorted
yearly table, and run the filters over that. Each side runs in a fresh process with all cores. The
exports are ordered by underlying, so every quote has to move.
OPTRISK_BENCHMARK_ROWS sets their size.
"""

import multiprocessing
import os
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.timing import Measurement
from optrisk.io.delimited import connect
from optrisk.market.files.quote_years import parse_quotes, write_quotes
from optrisk.market.filters import filter_quotes
from optrisk.market.reading.given import Given
from optrisk.market.reading.quotes import years_and_lacks
from optrisk.market.settings import Filters
from optrisk.market.tables import stream_quotes

ROWS = int(os.environ.get("OPTRISK_BENCHMARK_ROWS", 20_000_000))

# Made-up quotes: each stock has 250 days of 4 expiries, 20 strikes and both types.
_QUOTES = """
    WITH keys AS (
        SELECT i, i // 40000 AS stock, (i // 160 % 250)::INT AS day, (i // 40 % 4)::INT AS month,
            i // 2 % 20 AS step, if(i % 2 = 0, 1, -1) AS sign, hash(i) % 1000 / 1000 AS noise
        FROM range($rows) AS rows(i)
    ), contracts AS (
        SELECT *, chr((65 + stock // 676 % 26)::INT) || chr((65 + stock // 26 % 26)::INT)
                || chr((65 + stock % 26)::INT) || 'X' AS ticker,
            DATE '2019-01-02' + day // 5 * 7 + day % 5 AS date,
            DATE '2019-01-18' + 28 * (day // 20 + 1 + month) AS expiry,
            round((20 + stock % 180) * (0.7 + 0.03 * step), 1) AS strike,
            round((20 + stock % 180) * (1 + 0.1 * sin(day / 20 + stock)), 2) AS spot
        FROM keys
    )
    SELECT *, if(sign > 0, 'C', 'P') AS type, (noise * noise * 900)::INT AS volume,
        round(greatest(sign * (spot - strike), 0)
            + 0.04 * spot * exp(-abs(spot - strike) / spot * 15) * (1 + noise / 9), 2) AS bid
    FROM contracts
"""
EXPORTS = {
    "13 columns, ours": """
        ticker AS underlying, date, expiry, type, strike, bid, round(bid * 1.02 + 0.05, 2) AS ask,
        spot, 0.0215 AS rate, 0.01 AS dividend_yield, 'A' AS style, volume,
        volume * 7 AS open_interest
    """,
    "34 columns, Cboe DataShop": """
        ticker AS underlying_symbol, date AS quote_date, ticker AS root, expiry AS expiration,
        strike, type AS option_type, bid AS open, bid AS high, bid AS low, bid AS close,
        volume AS trade_volume, volume + 3 AS bid_size_1545, bid AS bid_1545,
        volume + 5 AS ask_size_1545, round(bid * 1.02 + 0.05, 2) AS ask_1545,
        spot AS underlying_bid_1545, spot AS underlying_ask_1545,
        spot AS implied_underlying_price_1545, spot AS active_underlying_price_1545,
        noise AS implied_volatility_1545, noise AS delta_1545, noise AS gamma_1545,
        -noise AS theta_1545, noise AS vega_1545, noise AS rho_1545, volume + 1 AS bid_size_eod,
        bid AS bid_eod, volume + 2 AS ask_size_eod, ask_1545 AS ask_eod,
        spot AS underlying_bid_eod, spot AS underlying_ask_eod, bid AS vwap,
        volume * 7 AS open_interest, NULL AS delivery_code
    """,
}


def run() -> list[Measurement]:
    measurements = []
    for name, columns in EXPORTS.items():
        with tempfile.TemporaryDirectory() as folder:
            export = Path(folder) / "export.csv"
            write_export(export, columns)
            peer_seconds, _ = _in_fresh_process(convert, export)
            seconds, peak_gb = _in_fresh_process(read_and_filter, export)
        measurements.append(
            Measurement(
                "read and filter an export",
                f"{ROWS:,} rows, {name}",
                seconds,
                "DuckDB's conversion to Parquet",
                peer_seconds,
                peak_gb=peak_gb,
            )
        )
    return measurements


def write_export(path: Path, columns: str) -> None:
    query = f"SELECT {columns} FROM ({_QUOTES.replace('$rows', str(ROWS))})"
    connect().sql(query).write_csv(str(path))


def convert(export: Path) -> None:
    connect().read_csv(str(export)).write_parquet(str(export.with_name("bare.parquet")))


def read_and_filter(export: Path) -> None:
    parts, table = export.with_name("parts"), export.with_name("quotes.parquet")
    given = Given(rate=0.0215)
    [year], _ = years_and_lacks(export, given)
    parse_quotes(export, parts, given)
    write_quotes(year, [parts], table)
    filtered = (filter_quotes(quotes, Filters()) for quotes in stream_quotes(table))
    if sum(len(part.quotes) + part.dropped.total() for part in filtered) != ROWS:
        raise RuntimeError("Some quotes were neither kept nor counted as dropped.")


def _in_fresh_process(work: Callable[[Path], None], export: Path) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_seconds_and_peak_gb, work, export).result()


def _seconds_and_peak_gb(work: Callable[[Path], None], export: Path) -> tuple[float, float]:
    start = time.perf_counter()
    work(export)
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
