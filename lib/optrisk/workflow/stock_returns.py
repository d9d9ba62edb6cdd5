"""The monthly hedged returns of the study's stock options, from its yearly files."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from optrisk.errors import InputError
from optrisk.io.atomic import PathLike
from optrisk.io.storage import read_parquet, write_tables
from optrisk.market.reading.frames import NOTES
from optrisk.options.returns import NothingBought, NothingLeft, hedged_returns
from optrisk.papers.stock_options.panels.contracts import nearest_the_money

MAX_DAYS = 35  # No two monthly expiries are further apart.
QUOTES_AT_ONCE = 20_000_000  # Bounds the temporary files. Fewer would repeat each stock's overhead.


def stock_returns(
    quotes: Sequence[PathLike],
    prices: Sequence[PathLike],
    dividends: Sequence[PathLike],
    *,
    years: Sequence[int],
    index: str | None,
    futures: bool,
    max_strike_gap: float,
    jobs: int,
) -> tuple[pd.DataFrame, list[str]]:
    """The options of `nearest_the_money`, and remarks on what was inferred or refused.

    A stock that is refused is left out. A refusal of the tables themselves leaves no returns, but
    does not stop the study: its other exhibits need none.
    """
    if futures:
        return pd.DataFrame(), ["With files.futures, the underlyings are not stocks."]
    bought, remarks = [], []
    for first, stop in _runs_of_years(quotes):
        with tempfile.TemporaryDirectory(prefix="optrisk-") as folder:
            near = Path(folder, "quotes.parquet")
            # December's options expire in the next year's January.
            pieces = _near_expiry(quotes[first : stop + 1], index, years[stop - 1] + 1)
            write_tables(pieces, pq.read_schema(quotes[first]), near)
            if not pq.read_metadata(near).num_rows:
                continue
            try:
                returns = hedged_returns(
                    near,
                    "monthly",
                    prices=read_parquet(prices[: stop + 1]),
                    dividends=read_parquet(dividends[: stop + 1]),
                    scale="capital",
                    end=f"{years[stop - 1]}-12-31",
                    moneyness=(1 - max_strike_gap, 1 + max_strike_gap),
                    standard=True,
                    expect_dividends=True,
                    jobs=jobs,
                )
            except NothingBought:
                continue
            except NothingLeft as error:
                remarks += error.refusals
                continue
            except InputError as error:
                return pd.DataFrame(), [str(error)]
        bought.append(nearest_the_money(returns))
        remarks += returns.attrs[NOTES]
    return pd.concat(bought or [pd.DataFrame()], ignore_index=True), list(dict.fromkeys(remarks))


def _runs_of_years(quotes: Sequence[PathLike]) -> Iterator[tuple[int, int]]:
    """The first and stop position of each run of years that is hedged at once."""
    first = held = 0
    for position, file in enumerate(quotes):
        rows = pq.read_metadata(file).num_rows
        if held and held + rows > QUOTES_AT_ONCE:
            yield first, position
            first, held = position, 0
        held += rows
    yield first, len(quotes)


def _near_expiry(
    quotes: Sequence[PathLike], index: str | None, last_year: int
) -> Iterator[pa.Table]:
    """Stocks' quotes that may be bought or held, up to the January of `last_year`."""
    date = pc.field("date")
    wanted = pc.days_between(date, pc.field("expiry")) <= MAX_DAYS
    wanted &= (pc.field("underlying") != (index or "")) & (date < pd.Timestamp(last_year, 2, 1))
    for file in quotes:
        for batch in pq.ParquetFile(file).iter_batches(500_000, use_threads=False):
            yield pa.table(batch).filter(wanted)
