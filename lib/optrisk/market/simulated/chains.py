"""The terms of each chain: its dates, carry, coming dividends and forward."""

import numpy as np
import pandas as pd

from optrisk.arrays import Floats, Ints
from optrisk.market.simulated.companies import DECLARED_AHEAD
from optrisk.market.simulated.listings import Cycle
from optrisk.market.simulated.market import SimulatedMarket
from optrisk.market.simulated.mispricing import mispriced
from optrisk.market.simulated.transform import Laws
from optrisk.market.tables import DAYS_PER_YEAR

# `rank` is a position in the market's underlyings, and `cycle` one in that underlying's cycles.
_WHOLE = "rank column cycle day expiry_day"
_REAL = "years spot rate dividend_yield forward discount liquidity"
CHAIN = np.dtype(
    [
        *((name, np.int64) for name in _WHOLE.split()),
        *((name, float) for name in _REAL.split()),
        ("dividend_times", float, DECLARED_AHEAD),
        ("dividend_amounts", float, DECLARED_AHEAD),
    ]
)


def list_chains(market: SimulatedMarket, rank: int, cycles: list[Cycle], days: Ints) -> np.ndarray:
    """A `CHAIN` record for each of one underlying's `cycles` on each of `days` in its life."""
    economy, underlying = market.economy, market.underlyings[rank]
    _, first_days, expiry_days = np.array(cycles, dtype=int).reshape(-1, 3).T
    cycle, at = np.nonzero((first_days[:, None] <= days) & (days < expiry_days[:, None]))
    day, expiry_day = days[at], expiry_days[cycle]
    dates = economy.days.to_numpy()
    years = _years_between(dates[day], dates[expiry_day])
    spot, rate = underlying.close[day], economy.rate[day]
    dividend_yield = economy.index_yield[day] * underlying.is_index

    ex_days = np.r_[np.flatnonzero(underlying.dividend), len(dates) - 1]
    following = ex_days.searchsorted(day, side="right")[:, None] + np.arange(DECLARED_AHEAD)
    ex_day = ex_days[np.minimum(following, len(ex_days) - 1)]
    times = _years_between(dates[day, None], dates[ex_day])
    shares_then = underlying.split_factor[ex_day] / underlying.split_factor[day, None]
    due = ex_day <= expiry_day[:, None]
    amounts = due * underlying.dividend[ex_day] * shares_then
    dividends_value = (amounts * np.exp(-rate[:, None] * times)).sum(axis=1)

    chains = np.empty(len(day), dtype=CHAIN)
    chains["rank"], chains["column"], chains["cycle"] = rank, underlying.column, cycle
    chains["day"], chains["expiry_day"], chains["years"] = day, expiry_day, years
    chains["spot"], chains["rate"], chains["dividend_yield"] = spot, rate, dividend_yield
    chains["forward"] = (spot - dividends_value) * np.exp((rate - dividend_yield) * years)
    chains["discount"] = np.exp(-rate * years)
    chains["liquidity"] = underlying.liquidity[day]
    chains["dividend_times"] = np.where(amounts > 0.0, times, np.inf)
    chains["dividend_amounts"] = amounts
    return chains


def table_order(chains: np.ndarray) -> Ints:
    return np.lexsort((chains["expiry_day"], chains["rank"], chains["day"]))


def laws_of(market: SimulatedMarket, chains: np.ndarray) -> Laws:
    """The laws by which the chains are priced."""
    economy, column, day = market.economy, chains["column"], chains["day"]
    fair = economy.laws(column, day, chains["expiry_day"])
    size = market.skew_mispricing
    return mispriced(fair, economy, column, day, size) if size else fair


def chain_keys(market: SimulatedMarket, chains: np.ndarray) -> pd.DataFrame:
    names = np.array([underlying.name for underlying in market.underlyings], dtype=object)
    dates = market.economy.days
    return pd.DataFrame(
        {
            "underlying": pd.array(names[chains["rank"]], dtype="str"),
            "date": dates[chains["day"]],
            "expiry": dates[chains["expiry_day"]],
            "settlement": "PM",
        }
    )


def _years_between(start: np.ndarray, end: np.ndarray) -> Floats:
    return (end - start) / np.timedelta64(1, "D") / DAYS_PER_YEAR
