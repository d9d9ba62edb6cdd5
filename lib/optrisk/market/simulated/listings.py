"""The expiries and strikes that the exchange lists."""

from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats, Ints
from optrisk.market import calendar
from optrisk.market.simulated.companies import Underlying
from optrisk.market.simulated.drivers import STEPS_PER_YEAR
from optrisk.market.simulated.economy import Economy

STRIKE_STEPS = np.array([0.25, 0.5, 1.0, 2.0, 2.5, 5.0, 10.0, 25.0, 50.0, 100.0, 250.0, 500.0])
_BETWEEN_STEPS = np.sqrt(STRIKE_STEPS[1:] * STRIKE_STEPS[:-1])
_PER_MONTH, _PER_COLUMN = 10**4, 10**7  # Places in a contract's number.


class Cycle(NamedTuple):
    """One expiry of one underlying: its month's number, and the days it is listed and expires."""

    month: int
    first_day: int
    expiry_day: int


class Strikes(NamedTuple):
    """Strikes in the order of listing. A call's number is even, and its put's is one more."""

    strike: Floats
    listed_day: Ints
    number: Ints


def expiry_days(economy: Economy) -> Ints:
    return economy.positions(calendar.monthly_expiries(economy.days[0], economy.days[-1]))


def cycles(underlying: Underlying, expiries: Ints, days: Ints, stock_months: int) -> list[Cycle]:
    """The expiries alive on some of `days`. Each is listed the day after an earlier one expires.

    The index lists six months, quarters to a year, and June and December to two years. A stock
    lists `stock_months` months, and its own quarterly cycle to eight months.
    """
    months = np.arange(len(expiries))
    if underlying.is_index:
        lead = np.select([months % 6 == 5, months % 3 == 2], [24, 12], 6)
    else:
        lead = np.where(months % 3 == underlying.column % 3, max(stock_months, 8), stock_months)
    first = expiries[np.maximum(months - lead, 0)] + 1
    first = np.maximum(first, underlying.listed.argmax())
    alive = days.searchsorted(first) < days.searchsorted(expiries)
    return [Cycle(month, first[month], expiries[month]) for month in months[alive]]


def list_strikes(underlying: Underlying, cycle: Cycle, last_day: int, density: float) -> Strikes:
    """Each day the exchange adds the strikes that are missing around the price.

    Steps shrink as expiry nears and as liquidity grows. A split starts the list afresh.
    """
    days = np.arange(cycle.first_day, last_day + 1)
    spot = underlying.close[days]
    root_years = np.sqrt((cycle.expiry_day - days + 5) / STEPS_PER_YEAR)
    if underlying.is_index:
        step = (0.002 + 0.035 * root_years) * spot
        low, high = spot * np.exp(-0.08 - 0.7 * root_years), spot * np.exp(0.04 + 0.36 * root_years)
    else:
        step = (0.068 - 0.036 * underlying.liquidity[days]) * (0.55 + root_years) * spot
        reach = 0.11 + 0.25 * root_years
        low, high = spot * np.exp(-1.15 * reach), spot * np.exp(reach)
    step = STRIKE_STEPS[_BETWEEN_STEPS.searchsorted(step / density)]
    lowest, highest = np.maximum(np.round(low / step), 1.0), np.maximum(np.round(high / step), 1.0)

    row, offset = ragged((highest - lowest + 1).astype(int))
    strike = (lowest[row] + offset) * step[row]
    era = np.cumsum(np.diff(underlying.split_factor[days], prepend=0.0) != 0.0)
    new = np.sort(np.unique(era[row] * 1e9 + strike, return_index=True)[1])
    number = (underlying.column + 1) * _PER_COLUMN + cycle.month * _PER_MONTH
    return Strikes(strike[new], days[row[new]], number + 2 * np.arange(len(new)))


def live_strikes(underlying: Underlying, strikes: Strikes, days: Ints) -> tuple[Ints, Ints]:
    """Each day's range of `strikes`. Those from before a split are adjusted, and left out."""
    splits = np.r_[0, np.flatnonzero(np.diff(underlying.split_factor)) + 1]
    last_split = splits[splits.searchsorted(days, side="right") - 1]
    listed = strikes.listed_day
    return listed.searchsorted(last_split), listed.searchsorted(days, side="right")


def ragged(counts: Ints) -> tuple[Ints, Ints]:
    """For rows of `counts` items each: every item's row, and its place in the row."""
    row = np.repeat(np.arange(len(counts)), counts)
    return row, np.arange(len(row)) - (np.cumsum(counts) - counts)[row]
