"""The dates on which the paper forms its predictors."""

import numpy as np
import pandas as pd

from optrisk.market import calendar


def weeks() -> pd.DatetimeIndex:
    """Wednesdays, or the trading day before on a holiday."""
    return calendar.wednesdays(calendar.FIRST_DAY, calendar.LAST_DAY)


def months() -> pd.DatetimeIndex:
    """The last trading day of each month."""
    return calendar.month_ends(calendar.FIRST_DAY, calendar.LAST_DAY)


def step(dates: pd.Series, schedule: pd.DatetimeIndex, steps: int) -> pd.DatetimeIndex:
    """The date `steps` later in the schedule; missing for a date that is not in it."""
    position = schedule.get_indexer(dates)
    target = position + steps
    known = (position >= 0) & (target >= 0) & (target < len(schedule))
    return schedule[np.where(known, target, 0)].where(known)
