"""Daily and monthly delta-hedged returns over spot (Sec. 2), for every delta and maturity."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from optrisk.arrays import Ints
from optrisk.market import calendar
from optrisk.options.contracts import (
    index_days,
    standard_contracts,
    with_carry,
    with_greeks,
)
from optrisk.options.hedging import CONTRACT, Book, hedge_book
from optrisk.options.periods import holding_periods

AT_PURCHASE = [
    *["date", *CONTRACT, "months", "spot", "price", "volume", "open_interest", "defect"],
    *["delta", "spot_delta", "ttm", "embed_lev", "theta", "impvol", "gamma", "vega", "volga"],
]
CLOSINGS = ["a quote", "a carried volatility", "the settlement value", "the last index close"]


class HedgedReturns(NamedTuple):
    daily: pd.DataFrame
    monthly: pd.DataFrame
    periods: pd.DataFrame
    days: pd.DataFrame


def hedged_returns(
    quotes: pd.DataFrame,
    year: int,
    closes: pd.Series,
    settlements: pd.DataFrame,
    *,
    max_months: int = 24,
    grace_days: int = 7,
    vendor_greeks: bool = True,
    max_bidless_ask: float = 0.005,
    pay_dividends: bool = True,
    checks: bool = True,
) -> HedgedReturns:
    """Returns of the index options bought in `year`; `quotes` run on into the next January.

    The index's `closes` by date and its `settlements` table may be empty. A row describes a
    contract on the `date` it is bought; `ret` is its profit to `end` over that day's spot. Quotes
    with a `defect` stay, without a return, so that samples can count them. Without `checks`,
    the given spot stays even where the quotes contradict it, as in the paper.
    """
    quotes = with_carry(standard_contracts(quotes, max_months), checks)
    quotes = with_greeks(quotes, vendor_greeks, max_bidless_ask)
    index = index_days(quotes, closes)
    periods = holding_periods(year, index, grace_days)
    book = hedge_book(quotes, index, settlements, pay_dividends)
    days = index.index

    # A day's return needs the next trading day's market, whichever contracts that quotes.
    following = index["quoted"].reindex(calendar.shift(days, 1), fill_value=False).to_numpy()
    starts_return = following & (days.year == year)
    daily_end = np.where(starts_return, days.get_indexer(calendar.shift(days, 1)), -1)

    kept = periods[periods["skipped"] == ""]
    monthly_end = np.full(len(days), -1)
    monthly_end[days.get_indexer(kept["date"])] = days.get_indexer(kept["end"])

    return HedgedReturns(
        daily=_hold(quotes, book, days, daily_end),
        monthly=_hold(quotes, book, days, monthly_end),
        periods=periods,
        days=index[days.year == year].reset_index(),
    )


def _hold(quotes: pd.DataFrame, book: Book, days: pd.DatetimeIndex, end_of: Ints) -> pd.DataFrame:
    """Buy every quote of day t and hold it to day `end_of[t]`, unless that is negative."""
    bought = (end_of[book.day] >= 0) & (book.day < book.closing_day[book.contract])
    contract, start = book.contract[bought], book.day[bought]
    stop = np.minimum(end_of[start], book.closing_day[contract])

    def total(by_step: np.ndarray) -> np.ndarray:
        running = np.pad(by_step.cumsum(axis=1), [(0, 0), (1, 0)])
        return running[contract, stop] - running[contract, start]

    expired = stop == book.closing_day[contract]
    closing = np.where(
        expired, np.where(book.settled[contract], 2, 3), book.imputed[contract, stop]
    )
    held = quotes.loc[bought, AT_PURCHASE].reset_index(drop=True)
    held.insert(1, "end", days[end_of[start]])
    return held.assign(
        ret=(total(book.pnl) / held["spot"]).where(held["defect"].isna()),
        spot_change=book.spot[contract, stop] / held["spot"] - 1,
        vol_change=book.quoted_vol[contract, stop] / held["impvol"] - 1,
        marks=stop - start,
        imputed_marks=total(book.imputed[:, 1:]),
        closed_at=pd.Categorical.from_codes(closing, CLOSINGS),
    )
