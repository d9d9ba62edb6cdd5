"""Made-up panels with the columns of the density paper's, and a planted effect of known size.

They have what makes honest tests hard: persistent predictors with a common part, shocks that
stocks share, fat tails, volatility that clusters, and outcomes that overlap. With `effect=0` the
predictors are independent of the outcomes.
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from optrisk.arrays import Floats
from optrisk.market import calendar
from optrisk.papers.density.panels.schedule import months, weeks

START = "1997-01-01"
_CONTROLS = ["beta", "coskew", "size", "iskew", "ikurt", "idioskew"]


def persistent(rng: np.random.Generator, periods: int, stocks: int, memory: float) -> Floats:
    """Stationary AR(1) columns with unit variance, a third of which is common to all."""
    shocks = rng.normal(size=(periods, stocks + 1))
    shocks[1:] *= np.sqrt(1 - memory**2)
    paths = lfilter([1.0], [1.0, -memory], shocks, axis=0)
    return (paths[:, :1] + np.sqrt(2) * paths[:, 1:]) / np.sqrt(3)


def shocks(rng: np.random.Generator, loadings: Floats, periods: int, memory: float) -> Floats:
    """Student's t shocks, with a common factor, times a persistent volatility."""
    draws = rng.standard_t(5, size=(periods, len(loadings) + 1))
    volatility = np.exp(0.3 * persistent(rng, periods, len(loadings), memory))
    return volatility * (0.7 * loadings * draws[:, :1] + draws[:, 1:])


def weekly(seed: int, stocks: int = 40, periods: int = 450, effect: float = 0.0) -> pd.DataFrame:
    """Every quantile of `ret_week` moves by `effect` times `var`."""
    rng = np.random.default_rng(seed)
    columns, loadings = _predictors(rng, periods, stocks, memory=0.95)
    columns["ret_week"] = effect * columns["var"] + 0.02 * shocks(rng, loadings, periods, 0.95)
    return long_panel(columns, weeks()[weeks() >= START][:periods])


def monthly(seed: int, stocks: int = 40, periods: int = 108, effect: float = 0.0) -> pd.DataFrame:
    """Crash measures move by `effect` times `var`, and `ret_month` by `effect` times `skew`."""
    rng = np.random.default_rng(seed)
    columns, loadings = _predictors(rng, periods, stocks, memory=0.9)
    columns["ret_month"] = effect * columns["skew"] + 0.04 * shocks(rng, loadings, periods, 0.8)
    for crash in ("ncskew", "duvol"):
        total = np.cumsum(shocks(rng, loadings, periods + 6, 0.8), axis=0)
        for horizon in (1, 3, 6):
            ahead = (total[horizon:] - total[:-horizon])[:periods] / np.sqrt(horizon)
            columns[f"{crash}_{horizon}"] = effect * columns["var"] + 0.2 * ahead
    return long_panel(columns, months()[months() >= START][:periods])


def earnings(seed: int, stocks: int = 40, periods: int = 40, effect: float = 0.0) -> pd.DataFrame:
    """Announcements within three weeks of each of `periods` quarters, so that windows overlap.

    `ret`, from trading day `day` to day 1, moves by `effect` times `davar`.
    """
    rng = np.random.default_rng(seed)
    days = calendar.trading_days(START, calendar.LAST_DAY)[: 63 * (periods + 2)]
    events = 63 * np.arange(1, periods + 1)[:, None] + rng.integers(10, 25, (periods, stocks))
    loadings = np.exp(0.3 * rng.normal(size=stocks))
    wealth = np.cumsum(0.01 * shocks(rng, loadings, len(days), 0.99), axis=0)
    avar = 1e-4 * persistent(rng, len(days), stocks, 0.97)
    stock = np.arange(stocks)
    windows = []
    for day in (-20, -5):
        davar = avar[events + day, stock] - avar[events - 30, stock]
        ret = effect * davar + wealth[events + 1, stock] - wealth[events + day, stock]
        window = long_panel({"davar": davar, "ret": ret}, days[:periods])
        windows.append(window.assign(date=days[events.ravel()], day=day, first=-30))
    return pd.concat(windows, ignore_index=True)


def _predictors(
    rng: np.random.Generator, periods: int, stocks: int, memory: float
) -> tuple[dict[str, Floats], Floats]:
    """Predictors and controls, and each stock's factor loading, with which their levels vary."""

    def series() -> Floats:
        return persistent(rng, periods, stocks, memory)

    level = rng.normal(size=stocks)
    risk = 0.05 * np.exp(0.2 * level + 0.25 * series())
    columns = {name: series() for name in _CONTROLS}
    for name, power in {"var": 1, "es": 1, "lpm": 2, "vol": 1}.items():
        columns[name] = (risk * np.exp(0.03 * series())) ** power
    for name, power in {"stock_var": 1, "stock_es": 1, "stock_lpm": 2}.items():
        columns[name] = (risk * np.exp(0.2 * series())) ** power
    for name in ("ivol", "idiovol"):
        columns[name] = 6 * risk * np.exp(0.1 * series())
    for name, unit in {"skew": 1.0, "dvol": 0.05, "avar": 1e-4}.items():
        columns[name] = unit * (0.5 * level + series())
    return columns, np.exp(0.3 * level)


def long_panel(columns: dict[str, Floats], dates: pd.DatetimeIndex) -> pd.DataFrame:
    """Arrays of dates by stocks as columns of one frame."""
    stocks = next(iter(columns.values())).shape[1]
    keys = pd.MultiIndex.from_product(
        [dates, [f"S{number:03}" for number in range(stocks)]], names=["date", "underlying"]
    )
    return pd.DataFrame(
        {name: values.ravel() for name, values in columns.items()}, keys
    ).reset_index()
