"""Expiry cycles and holding periods (Sec. 2), from the exchange calendar."""

from functools import cache

import numpy as np
import pandas as pd

from optrisk.arrays import Ints
from optrisk.market import calendar

MONTHS_PER_YEAR = 12


@cache
def cycle_datings() -> pd.Series:
    """The monthly expiry that each source date can stand for: itself, or the trading day after."""
    cycles = _cycles()
    return pd.Series(cycles.append(cycles), index=cycles.append(calendar.shift(cycles, -1)))


def cycles_ahead(dates: pd.Series, cycles: pd.Series) -> Ints:
    """Maturity in months: the monthly expiries after each date, up to and including its cycle."""
    every = _cycles()
    return every.searchsorted(cycles, side="right") - every.searchsorted(dates, side="right")


def period_ends(dates: pd.Series, grace_days: int) -> pd.Series:
    """The next monthly expiry, for the first of `dates` after each one if it is at most
    `grace_days` late."""
    every = _cycles()
    following = every.searchsorted(dates, side="right").clip(1, len(every) - 1)
    scheduled = calendar.shift(every[following - 1], 1)
    in_time = dates.between(scheduled, scheduled + pd.Timedelta(days=grace_days))
    is_first = dates == dates.where(in_time).groupby(following).transform("min")
    return pd.Series(every[following], dates.index).where(is_first)


def holding_periods(year: int, index: pd.DataFrame, grace_days: int) -> pd.DataFrame:
    """The periods that start in `year`: `scheduled`, `date`, `end` and why any is `skipped`.

    A period runs from the close of the first trading day after a monthly expiry to the next one.
    `index` has a row for each day with a close, and says which are `quoted`. Quotes may start or
    stop up to `grace_days` inside the period.
    """
    expiries = calendar.monthly_expiries(f"{year}-01-01", f"{year + 1}-01-31")
    scheduled, ends = calendar.shift(expiries[:-1], 1), expiries[1:]
    quoted = pd.Series(index.index[index["quoted"]], index=index.index[index["quoted"]])
    grace = pd.Timedelta(days=grace_days)
    formed = quoted.reindex(scheduled, method="bfill", tolerance=grace)
    last_quoted = quoted.reindex(ends, method="ffill", tolerance=grace)
    reasons = {
        "the quotes stop before its end": ~(ends <= quoted.max()),
        "no quotes near its start": formed.isna().to_numpy(),
        "no quotes near its end": last_quoted.isna().to_numpy(),
        "no index close at its end": ~ends.isin(index.index),
    }
    return pd.DataFrame(
        {
            "scheduled": scheduled,
            "date": formed.to_numpy(),
            "end": ends,
            "skipped": np.select(list(reasons.values()), list(reasons), ""),
        }
    )


@cache
def _cycles() -> pd.DatetimeIndex:
    return calendar.monthly_expiries(calendar.FIRST_DAY, calendar.LAST_DAY)
