"""The index's returns as the IPCA paper takes them (Sec. 2), a year at a time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from optrisk.io.atomic import PathLike
from optrisk.io.storage import read_parquet
from optrisk.market.tables import SCHEMAS
from optrisk.options.holding import CLOSED, Holdings, Strategy
from optrisk.options.periods import cycle_datings, holding_periods
from optrisk.options.underlying import Asset

CLOSINGS = [*CLOSED[:3], "the last index close"]
PAPERS_NAMES = {
    **{"forward_delta": "delta", "delta": "spot_delta", "days": "ttm"},
    **{"leverage": "embed_lev", "implied_vol": "impvol"},
}
COLUMNS = [
    *["date", "end", "cycle", "type", "strike", "months", "spot", "price", "volume"],
    *["open_interest", "defect", "delta", "spot_delta", "ttm", "embed_lev", "theta", "impvol"],
    *["gamma", "vega", "volga", "ret", "spot_change", "vol_change", "marks", "imputed_marks"],
    "closed_at",
]
# Computed from prices of a few digits, so the study stores them rounded.
GREEKS = [*COLUMNS[COLUMNS.index("delta") : COLUMNS.index("ret")], "vol_change"]


class IndexReturns(NamedTuple):
    daily: pd.DataFrame
    monthly: pd.DataFrame
    periods: pd.DataFrame
    days: pd.DataFrame


def read_index_quotes(paths: Sequence[PathLike], index: str, year: int) -> pd.DataFrame:
    """The index's quotes at monthly expiries, for `year` and the January that ends its returns."""
    wanted = [
        ("underlying", "==", index),
        ("date", "<", pd.Timestamp(year + 1, 2, 1)),
        ("expiry", "in", list(cycle_datings().index)),
    ]
    return read_parquet(paths, filters=wanted)


def index_closes(prices: pd.DataFrame, series: pd.DataFrame) -> pd.Series:
    """Closes by date: the index's rows of the prices table, then the `index_close` series."""
    known = pd.concat([prices[["date", "close"]], series[["date", "close"]]]).dropna()
    known = known.astype({"date": "datetime64[us]", "close": float}).drop_duplicates("date")
    return known.set_index("date")["close"].sort_index()


def index_returns(
    quotes: pd.DataFrame,
    year: int,
    closes: pd.Series,
    settlements: pd.DataFrame,
    *,
    max_months: int = 24,
    vendor_greeks: bool = True,
    **settings: Any,
) -> IndexReturns:
    """Returns of the standard contracts bought in `year`; `quotes` run on into the next January.

    The index's `closes` by date and its `settlements` table may be empty. `settings` are fields of
    `Strategy`. Periods that the data do not cover are left out whole. Quotes with a `defect` stay,
    without a return, so that samples can count them.
    """
    strategy = Strategy(
        start=pd.Timestamp(year, 1, 1),
        end=pd.Timestamp(year, 12, 31),
        standard=True,
        max_months=max_months,
        vendor_greeks=vendor_greeks,
        **settings,
    )
    prices = closes.rename_axis("date").rename("close").reset_index()
    no_dividends = SCHEMAS["dividends"].empty_table().to_pandas()
    index = Asset("The index", True, prices, no_dividends, settlements)
    holdings = Holdings(quotes, index, strategy, last_day=quotes["date"].max())
    days = holdings.days[["close", "rate", "dividend_yield", "quoted"]]
    periods = holding_periods(year, days, strategy.grace_days)

    # A day's return needs the next trading day's market, whichever contracts that quotes.
    daily, monthly = holdings.returns("daily"), holdings.returns("monthly")
    daily = daily[daily["end"].isin(days.index[days["quoted"]])]
    monthly = monthly[monthly["date"].isin(periods["date"][periods["skipped"] == ""])]
    return IndexReturns(
        daily=_in_papers_terms(daily),
        monthly=_in_papers_terms(monthly),
        periods=periods,
        days=days[days.index.year == year].reset_index(),
    )


def _in_papers_terms(returns: pd.DataFrame) -> pd.DataFrame:
    """Rows without a close at either end have no return, as if their period were skipped."""
    returns = returns[returns["closed_at"].isin(CLOSED)].rename(columns=PAPERS_NAMES)
    closed_at = returns["closed_at"].cat.codes.clip(upper=len(CLOSINGS) - 1)
    returns = returns.assign(closed_at=pd.Categorical.from_codes(closed_at, CLOSINGS))
    return returns[COLUMNS].reset_index(drop=True)
