"""Crash risk over the months after each month end (Eq. 27-29)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from optrisk.arrays import Floats
from optrisk.papers.density.panels.history import History
from optrisk.papers.density.panels.schedule import months, step
from optrisk.stats.linear import with_constant

_WORST_RESIDUAL = -0.99  # Keeps log(1 + e) defined when a stock is wiped out.


def crash_panel(
    prices: pd.DataFrame,
    index_close: pd.DataFrame | None = None,
    *,
    index: str | None,
    horizons: Sequence[int] = (1, 3, 6),
    min_index_model_days: int = 50,
    min_crash_days: int = 15,
) -> pd.DataFrame:
    """`ncskew_6`, `duvol_6` and so on for each stock and month end.

    A window starts the day after the month end and must end within the data. A stock that is
    delisted in it keeps the days that it has.
    """
    history = History.from_prices(prices)
    panel = history.priced_on(months(), index)
    daily = history.daily_returns()
    market = history.index_returns(index, index_close)
    residuals = residual_returns(daily, market, min_index_model_days)
    stock = daily.columns.get_indexer(panel["underlying"])
    start = history.days.get_indexer(panel["date"])
    month_rows = panel.groupby("date").indices.values()
    for horizon in horizons:
        end = history.days.get_indexer(step(panel["date"], months(), horizon))
        measures = np.full((len(panel), 2), np.nan)
        for rows in month_rows:
            if end[rows[0]] >= 0:
                window = residuals[start[rows[0]] + 1 : end[rows[0]] + 1, stock[rows]]
                enough = np.isfinite(window).sum(axis=0) >= min_crash_days
                window = window[:, enough]
                measures[rows[enough]] = np.column_stack([ncskew(window), duvol(window)])
        measures[np.isinf(measures)] = np.nan
        panel[[f"ncskew_{horizon}", f"duvol_{horizon}"]] = measures
    return panel


def residual_returns(daily: pd.DataFrame, market: pd.Series, min_days: int) -> Floats:
    """Eq. 27: log(1 + e), with e from each stock-year's regression on the market at days -2..2."""
    # Every trading day has a row, so a shift by rows is a shift on the calendar.
    design = with_constant(np.column_stack([market.shift(lag) for lag in range(-2, 3)]))
    returns = daily.to_numpy()
    usable = np.isfinite(returns + design.sum(axis=1, keepdims=True))
    residuals = np.full(returns.shape, np.nan)
    for year in daily.groupby(daily.index.year).indices.values():
        for stock in np.flatnonzero(usable[year].sum(axis=0) >= min_days):
            days = year[usable[year, stock]]
            x, y = design[days], returns[days, stock]
            residuals[days, stock] = y - x @ np.linalg.lstsq(x, y)[0]
    return np.log1p(np.maximum(residuals, _WORST_RESIDUAL))


def ncskew(residuals: Floats) -> Floats:
    """Eq. 28, by column: -n (n - 1)^(3/2) Σr³ / ((n - 1)(n - 2) (Σr²)^(3/2))."""
    n = np.isfinite(residuals).sum(axis=0)
    squares = residuals * residuals
    second, third = np.nansum(squares, axis=0), np.nansum(squares * residuals, axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return -n * (n - 1) ** 1.5 * third / ((n - 1) * (n - 2) * second**1.5)


def duvol(residuals: Floats) -> Floats:
    """Eq. 29, by column: log((n_up - 1) Σ_down r² / ((n_down - 1) Σ_up r²)), split at the mean."""
    mean = np.nanmean(residuals, axis=0)
    up, down = residuals > mean, residuals < mean
    ups, downs = (np.where(side, residuals**2, 0).sum(axis=0) for side in (up, down))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log((up.sum(axis=0) - 1) * downs / ((down.sum(axis=0) - 1) * ups))
