"""Reading and filtering a large export, beside DuckDB's bare conversion of it to Parquet.

Ours is all that a study does to a file: list its years, parse and check it, write the sorted
yearly table, and run the filters over that. Each side runs in a fresh process with all cores. The
exports are ordered by underlying, so every quote has to move.
OPTRISK_BENCHMARK_ROWS sets their size.
"""

import multiprocessing
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.timing import Measurement, wall_seconds
from optrisk.io.delimited import connect
from optrisk.market.files.quote_years import parse_quotes, write_quotes
from optrisk.market.filters import filter_quotes
from optrisk.market.reading.given import Given
from optrisk.market.reading.quotes import years_and_lacks
from optrisk.market.settings import Filters
from optrisk.market.tables import stream_quotes
from optrisk.market.wrds import option_prices
from optrisk.market.wrds.dropped import Dropped
from optrisk.market.wrds.exports import unpack_export
from optrisk.market.wrds.raw import RawTables
from optrisk.market.wrds.securities import list_securities
from optrisk.market.wrds.survey import ExportSurvey
from optrisk.options.day import day_markets
from optrisk.papers.density.panels.sample import QUOTE_FIELDS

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
_WRDS = {
    "opprcd": """
        100000 + stock AS secid, date,
        ticker || ' ' || strftime(expiry, '%y%m%d') || type || (strike * 1000)::INT AS symbol,
        1 AS symbol_flag, expiry AS exdate, date AS last_date, type AS cp_flag,
        (strike * 1000)::INT AS strike_price, bid AS best_bid,
        round(bid * 1.02 + 0.05, 2) AS best_offer, volume, volume * 7 AS open_interest,
        round(0.2 + hash(i, 1) % 400000 / 1e6, 6) AS impl_volatility,
        round(sign * (hash(i, 2) % 1000000)::INT / 1e6, 6) AS delta,
        round(hash(i, 3) % 100000 / 1e6, 6) AS gamma, round(hash(i, 4) % 9000000 / 1e5, 5) AS vega,
        -round(hash(i, 5) % 9000000 / 1e5, 5) AS theta,
        10000000 + stock * 1000 + (day // 20 + month) * 40 + i % 40 AS optionid, 1 AS cfadj,
        0 AS am_settlement, 100 AS contract_size, 0 AS ss_flag, ticker, 0 AS index_flag,
        ticker || ' INC' AS issuer, 'A' AS exercise_style
    """,
    "secprd": "DISTINCT 100000 + stock AS secid, date, spot AS close",
    "zerocd": "DISTINCT date, 30 + 90 * month AS days, 2.15 AS rate",
}
YEAR = 2019


def run() -> list[Measurement]:
    cases = [(name, {"export": columns}, read_export) for name, columns in EXPORTS.items()]
    return [_reading(*case) for case in [*cases, ("26 columns, WRDS", _WRDS, read_wrds_exports)]]


def _reading(name: str, tables: dict[str, str], read: Callable[[list[Path]], Path]) -> Measurement:
    with tempfile.TemporaryDirectory() as folder:
        exports = [Path(folder, f"{table}.csv") for table in tables]
        for export, columns in zip(exports, tables.values(), strict=True):
            write_export(export, columns, ROWS)
        peer_seconds = _in_fresh_process(partial(convert, exports[0]))
        seconds = _in_fresh_process(partial(read_and_filter, read, exports))
    return Measurement(
        "read and filter an export",
        f"{ROWS:,} rows, {name}",
        seconds,
        "DuckDB's conversion to Parquet",
        peer_seconds,
    )


def write_export(path: Path, columns: str, rows: int) -> None:
    query = f"SELECT {columns} FROM ({_QUOTES.replace('$rows', str(rows))})"
    connect().sql(query).write_csv(str(path))


def convert(export: Path) -> None:
    connect().read_csv(str(export)).write_parquet(str(export.with_name("bare.parquet")))


def read_export(exports: list[Path]) -> Path:
    [export], given = exports, Given(rate=0.0215)
    parts, table = export.with_name("parts"), export.with_name("quotes.parquet")
    [year], _ = years_and_lacks(export, given)
    parse_quotes(export, parts, given)
    write_quotes(year, [parts], table, day_markets)
    return table


def read_wrds_exports(exports: list[Path]) -> Path:
    folder, naming = exports[0].parent, {"index": None, "stocks": "all"}
    files = {export.stem: str(export) for export in exports}
    ExportSurvey(files, f"{folder}/surveys", {"settings": {}}, {"settings": naming})
    for key, file in files.items():
        unpack_export(file, folder / key, folder / f"{key}.json")
    raw, table = RawTables(folder / f"{key}.json" for key in files), folder / "quotes.parquet"
    securities = list_securities(raw, None, "all").to_pandas()
    option_prices.write_quotes(raw, securities, YEAR, Dropped(), table, threads=2)
    return table


def read_and_filter(read: Callable[[list[Path]], Path], exports: list[Path]) -> None:
    pieces = stream_quotes(read(exports), [field.name for field in QUOTE_FIELDS])
    filtered = (filter_quotes(quotes, Filters()) for quotes in pieces)
    if sum(len(part.quotes) + part.dropped.total() for part in filtered) != ROWS:
        raise RuntimeError("Some quotes were neither kept nor counted as dropped.")


def _in_fresh_process(work: Callable[[], None]) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(wall_seconds, work, 1).result()
