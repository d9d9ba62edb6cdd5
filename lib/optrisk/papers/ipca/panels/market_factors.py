"""Equity factors and the state of the market over each holding period."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from optrisk.market import calendar
from optrisk.market.tables import SERIES_COLUMNS

TRADING_DAYS = 252
# VIX, the intermediary series and the index closes have holes; the equity factors must have none.
MIN_COVERAGE = 0.75


def market_factors(
    periods: pd.DataFrame, closes: pd.Series, series: Mapping[str, pd.DataFrame]
) -> pd.DataFrame:
    """By formation date, over the days after it up to the period's end.

    `series` holds the public series that are supplied. Whatever they do not cover is missing.
    """
    periods = periods[periods["skipped"] == ""]
    starts, ends = pd.DatetimeIndex(periods["date"]), pd.DatetimeIndex(periods["end"])

    def daily(name: str, column: str) -> pd.Series:
        table = series.get(name, pd.DataFrame(columns=["date", *SERIES_COLUMNS[name]]))
        return pd.Series(table[column].to_numpy(float), pd.DatetimeIndex(table["date"])).dropna()

    def compounded(returns: pd.Series, coverage: float = 1.0) -> np.ndarray:
        return np.expm1(_total(np.log1p(returns), starts, ends, coverage))

    rf, vix = daily("factors", "rf"), daily("vix", "vix")
    a_year_before = calendar.on_or_before(ends - pd.DateOffset(years=1))
    columns = {
        "end": ends,
        "mktrf": compounded(daily("factors", "mktrf") + rf) - compounded(rf),
        "smb": compounded(daily("factors", "smb")),
        "hml": compounded(daily("factors", "hml")),
        "umd": compounded(daily("momentum", "umd")),
        "intermediary": compounded(daily("intermediary", "risk_factor"), MIN_COVERAGE),
        "vix": _at(vix, starts),
        "vix_change": _at(vix, ends) - _at(vix, starts),
        "index_return": _at(closes, ends) / _at(closes, starts) - 1,
        "index_year_return": _at(closes, ends) / _at(closes, a_year_before) - 1,
        "variance_change": _variance_change(closes, starts, ends),
        "recession": _at(daily("recession", "recession"), ends.to_period("M").to_timestamp()),
        "vix_jump": _largest_rise(vix, starts, ends),
    }
    return pd.DataFrame(columns, index=starts.rename("date"))


def _largest_rise(
    levels: pd.Series, starts: pd.DatetimeIndex, ends: pd.DatetimeIndex
) -> np.ndarray:
    """The largest change from one close to the next, over (start, end]."""
    rises = levels.sort_index().diff().dropna()
    largest = [
        rises[(rises.index > a) & (rises.index <= b)].max()
        for a, b in zip(starts, ends, strict=True)
    ]
    return np.where(np.isnan(_total(rises, starts, ends, MIN_COVERAGE)), np.nan, largest)


def _variance_change(
    closes: pd.Series, starts: pd.DatetimeIndex, ends: pd.DatetimeIndex
) -> np.ndarray:
    """Annualised realised variance, less that of the calendar's previous holding period."""
    expiries = calendar.monthly_expiries(calendar.FIRST_DAY, calendar.LAST_DAY)
    cycle = expiries.searchsorted(ends)
    # A return across a hole stands for all of the hole's days.
    squares = np.log(closes).diff().dropna() ** 2

    def realised(first: pd.DatetimeIndex, last: pd.DatetimeIndex) -> np.ndarray:
        total = _total(squares, first, last, MIN_COVERAGE)
        return TRADING_DAYS * total / _days_between(first, last)

    before = realised(calendar.shift(expiries[cycle - 2], 1), expiries[cycle - 1])
    return realised(starts, ends) - before


def _total(
    values: pd.Series, starts: pd.DatetimeIndex, ends: pd.DatetimeIndex, coverage: float
) -> np.ndarray:
    """Sums over (start, end], where the series spans that and has `coverage` of its days."""
    values = values.sort_index()
    first, last = (values.index.searchsorted(days, side="right") for days in (starts, ends))
    running = np.r_[0.0, values.cumsum()]
    spanned = (values.index.min() <= calendar.shift(starts, 1)) & (ends <= values.index.max())
    covered = spanned & (last - first >= coverage * _days_between(starts, ends))
    return np.where(covered, running[last] - running[first], np.nan)


def _days_between(starts: pd.DatetimeIndex, ends: pd.DatetimeIndex) -> np.ndarray:
    days = calendar.trading_days(calendar.FIRST_DAY, calendar.LAST_DAY)
    return days.searchsorted(ends) - days.searchsorted(starts)


def _at(values: pd.Series, days: pd.DatetimeIndex) -> np.ndarray:
    return values.reindex(days).to_numpy()
