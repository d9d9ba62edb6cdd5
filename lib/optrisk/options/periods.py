"""Expiry cycles and holding periods (Sec. 2), from the exchange calendar."""

import numpy as np
import pandas as pd

from optrisk.arrays import Ints
from optrisk.market import calendar

MONTHS_PER_YEAR = 12


def cycle_datings() -> pd.Series:
    """The monthly expiry that each source date can stand for: itself, or the trading day after."""
    cycles = _cycles()
    return pd.Series(cycles.append(cycles), index=cycles.append(calendar.shift(cycles, -1)))


def cycles_ahead(dates: pd.Series, cycles: pd.Series) -> Ints:
    """Maturity in months: the monthly expiries after each date, up to and including its cycle."""
    every = _cycles()
    return every.searchsorted(cycles, side="right") - every.searchsorted(dates, side="right")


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


def _cycles() -> pd.DatetimeIndex:
    return calendar.monthly_expiries(calendar.FIRST_DAY, calendar.LAST_DAY)
