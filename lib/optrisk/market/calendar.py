"""Trading days and option expiries of the New York Stock Exchange.

Every function returns a `DatetimeIndex` in microseconds. Ranges include both ends.
"""

import datetime
from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd

from optrisk.errors import InputError

Day = str | datetime.date | np.datetime64

FIRST_DAY = pd.Timestamp("1980-01-01")
LAST_DAY = pd.Timestamp("2050-12-31")
_LAST_SATURDAY_EXPIRY = np.datetime64("2015-12-19")


def trading_days(start: Day, end: Day) -> pd.DatetimeIndex:
    """The days on which the exchange was open."""
    return _between(_sessions(), start, end)


def on_or_before(dates: Iterable[Day]) -> pd.DatetimeIndex:
    """Each date if it is a trading day, else the last trading day before it."""
    return shift(dates, 0)


def shift(dates: Iterable[Day], n: int) -> pd.DatetimeIndex:
    """The nth trading day after each date, or before it if n is negative.

    A closed day is not counted: one day after a Saturday is Monday, one day before it is Friday.
    Missing dates stay missing.
    """
    days = _days(dates)
    sessions = _sessions()
    known = ~days.isna()
    if n < 0:
        positions = sessions.searchsorted(days, side="left") + n
    else:
        positions = sessions.searchsorted(days, side="right") - 1 + n
    beyond = known & ((positions < 0) | (positions >= len(sessions)))
    if beyond.any():
        raise _outside_calendar(days[beyond][0])
    return sessions[np.where(known, positions, 0)].where(known)


def wednesdays(start: Day, end: Day) -> pd.DatetimeIndex:
    """Every Wednesday, or the trading day before it on a holiday."""
    days = np.arange(FIRST_DAY, LAST_DAY, dtype="datetime64[D]")
    return _between(on_or_before(days[np.is_busday(days, weekmask="Wed")]), start, end)


def month_ends(start: Day, end: Day) -> pd.DatetimeIndex:
    """The last trading day of each month."""
    return _between(on_or_before((_months() + 1).astype("datetime64[D]") - 1), start, end)


def monthly_expiries(start: Day, end: Day) -> pd.DatetimeIndex:
    """The third Friday of each month, or the trading day before it on a holiday."""
    return _between(on_or_before(_third_fridays(_months())), start, end)


def expiry_days(expiries: Iterable[Day], us_listed: bool = False) -> pd.DatetimeIndex:
    """Until 2015, monthly contracts were dated the Saturday after the third Friday.

    Those move to their last trading day. Other markets trade on other closed days, so those
    move only if the contracts are known to be `us_listed`.
    """
    codes, dates = pd.factorize(pd.DatetimeIndex(expiries), use_na_sentinel=False)
    days = dates.to_numpy("datetime64[D]", copy=True)
    moved = us_listed | (days == _third_fridays(days) + 1) & (days <= _LAST_SATURDAY_EXPIRY)
    if moved.any():
        days[moved] = on_or_before(days[moved])
    return pd.DatetimeIndex(days.astype("datetime64[us]")[codes])


@cache
def _sessions() -> pd.DatetimeIndex:
    # Imported here because many jobs import this module and never ask for a date.
    import exchange_calendars

    exchange = exchange_calendars.get_calendar("XNYS", start=FIRST_DAY, end=LAST_DAY)
    return pd.DatetimeIndex(exchange.sessions.to_numpy()).as_unit("us")


def _months() -> np.ndarray:
    return np.arange(FIRST_DAY, LAST_DAY + pd.Timedelta(days=1), dtype="datetime64[M]")


def _third_fridays(months: np.ndarray) -> np.ndarray:
    return np.busday_offset(months.astype("datetime64[M]"), 2, roll="forward", weekmask="Fri")


def _between(days: pd.DatetimeIndex, start: Day, end: Day) -> pd.DatetimeIndex:
    first, last = _days([pd.Timestamp(start), pd.Timestamp(end)])
    return days[(days >= first) & (days <= last)]


def _days(dates: Iterable[Day]) -> pd.DatetimeIndex:
    days = pd.DatetimeIndex(dates).as_unit("us").normalize()
    outside = (days < FIRST_DAY) | (days > LAST_DAY)
    if outside.any():
        raise _outside_calendar(days[outside][0])
    return days


def _outside_calendar(day: pd.Timestamp) -> InputError:
    return InputError(
        f"{day:%Y-%m-%d} needs a trading day outside the exchange calendar, "
        f"which covers {FIRST_DAY.year} to {LAST_DAY.year}."
    )
