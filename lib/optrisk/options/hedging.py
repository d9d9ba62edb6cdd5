"""Each contract's daily delta-hedged profit and loss (Eq. 3), on a grid of contracts by days."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from optrisk.arrays import Bools, Floats, Ints
from optrisk.market import calendar
from optrisk.market.tables import DAYS_PER_YEAR
from optrisk.options.clock import CLOSE, settlement_hours
from optrisk.pricing.greeks import greeks

CONTRACT = ["cycle", "type", "strike"]


@dataclass
class Book:
    """Quote i lies in row `contract[i]` and column `day[i]` of every grid."""

    contract: Ints
    day: Ints
    # One value a contract.
    closing_day: Ints  # The column of its payoff; the number of days if that is beyond the grid.
    settled: Bools  # Its payoff is at a supplied settlement value.
    # Grids.
    spot: Floats
    quoted_vol: Floats
    imputed: Bools  # The price comes from a carried volatility.
    pnl: (
        Floats  # From this day's close to the next; zero before a first quote and after the payoff.
    )


def hedge_book(
    quotes: pd.DataFrame, index: pd.DataFrame, settlements: pd.DataFrame, pay_dividends: bool
) -> Book:
    """Mark every contract of `with_greeks` on every day of `index_days`, and hedge it.

    A contract without a usable quote keeps its last implied volatility, so nothing drops out for
    what happens after it is bought. One price closes both its payoff and its hedge.
    """
    days = index.index
    contract = quotes.groupby(CONTRACT).ngroup().to_numpy()
    day = days.get_indexer(quotes["date"])
    contracts = quotes[CONTRACT].iloc[np.unique(contract, return_index=True)[1]]
    terms = closing_terms(quotes, settlements).loc[contracts["cycle"]]
    closing_day = days.searchsorted(terms["closing"])
    strike = contracts["strike"].to_numpy()
    is_call = (contracts["type"] == "C").to_numpy()

    def grid(column: str) -> Floats:
        values = np.full((len(contracts), len(days)), np.nan)
        values[contract, day] = quotes[column]
        return values

    def latest_of_chain(column: str) -> Floats:
        by_chain = quotes.groupby(["date", "cycle"])[column].first().unstack("cycle")
        return by_chain.reindex(days).ffill()[contracts["cycle"]].to_numpy().T

    spot = np.outer(np.ones(len(contracts)), index["close"])
    price, quoted_vol, delta = grid("price"), grid("impvol"), grid("spot_delta")
    vol = pd.DataFrame(quoted_vol).ffill(axis=1).to_numpy()
    held = ~np.isnan(vol) & (np.arange(len(days)) < closing_day[:, None])
    imputed = held & np.isnan(price)

    rows, columns = gaps = np.nonzero(held & np.isnan(quoted_vol))
    carried = greeks(
        spot[gaps],
        strike[rows],
        _years(days.to_numpy()[columns], terms["expiry"].to_numpy()[rows]),
        latest_of_chain("term_rate")[gaps],
        latest_of_chain("term_yield")[gaps],
        vol[gaps],
        is_call[rows],
    )
    delta[gaps] = carried.delta
    price[gaps] = np.where(imputed[gaps], carried.price, price[gaps])

    value = terms["value"].to_numpy()
    rows = np.flatnonzero(closing_day < len(days))
    closing = rows, closing_day[rows]
    spot[closing] = np.where(np.isnan(value[rows]), spot[closing], value[rows])
    price[closing] = np.maximum(np.where(is_call[rows], 1, -1) * (spot[closing] - strike[rows]), 0)
    quoted_vol[closing] = np.nan

    pnl = hedged_pnl(
        price,
        delta,
        spot,
        index["rate"].to_numpy(),
        index["dividend_yield"].to_numpy() * pay_dividends,
        _years(days.to_numpy()[:-1], days.to_numpy()[1:]),
    )
    pnl = np.where(held[:, :-1], pnl, 0.0)
    return Book(contract, day, closing_day, ~np.isnan(value), spot, quoted_vol, imputed, pnl)


def hedged_pnl(
    price: Floats, delta: Floats, spot: Floats, rate: Floats, dividend_yield: Floats, step: Floats
) -> Floats:
    """The terms of Eq. 3, with the dividends that the short hedge owes. Days run along axis 1.

    dF - Delta (dS + q S dt) - r (F - Delta S) dt
    """
    hedge = (delta * spot)[:, :-1]
    dividends = dividend_yield[:-1] * step * hedge
    funding = rate[:-1] * step * (price[:, :-1] - hedge)
    return np.diff(price) - delta[:, :-1] * np.diff(spot) - dividends - funding


def closing_terms(quotes: pd.DataFrame, settlements: pd.DataFrame) -> pd.DataFrame:
    """By cycle: its `expiry` as if days began at the close, its settlement `value` if supplied,
    and its `closing` day.

    Without a settlement value it closes on its last trading day, which for morning settlement is
    the day before the cycle's date.
    """
    standard = quotes.loc[quotes.groupby("cycle")["listing"].idxmin()].set_index("cycle")
    cycles, expiry = standard.index, standard["expiry"]
    values = dict(zip(settlements["expiry"], settlements["value"], strict=True))
    value = cycles.to_series().map(values).astype(float).fillna(expiry.map(values).astype(float))
    last_traded = expiry.where(standard["settlement"] != "AM", calendar.shift(cycles, -1))
    closing = last_traded.where(value.isna(), cycles)
    early = pd.to_timedelta(CLOSE - settlement_hours(standard["settlement"]), "h")
    settles = np.maximum(expiry, closing) - early
    return pd.DataFrame({"expiry": settles, "value": value, "closing": closing})


def _years(start: np.ndarray, end: np.ndarray) -> Floats:
    return (end - start) / np.timedelta64(1, "D") / DAYS_PER_YEAR
