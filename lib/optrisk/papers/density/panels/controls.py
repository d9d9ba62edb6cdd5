"""Eq. 24's control variables, each from data up to its own date."""

import numpy as np
import pandas as pd

from optrisk.arrays import Floats
from optrisk.papers.density.panels.history import History, trailing
from optrisk.papers.density.panels.keys import KEYS
from optrisk.papers.density.panels.schedule import months, weeks

TRADING_DAYS_PER_YEAR = 252
MARKET_MODEL = ["beta", "coskew", "idiovol", "idioskew"]
FROM_BKM = {"vol": "ivol", "skew": "iskew", "kurt": "ikurt"}


def controls(
    prices: pd.DataFrame,
    bkm: pd.DataFrame,
    index_close: pd.DataFrame | None = None,
    *,
    index: str | None,
    history_months: int = 12,
    min_history_days: int = 200,
) -> pd.DataFrame:
    """A row for each stock with a price on a Wednesday or month end.

    `bkm` holds Bakshi, Kapadia and Madan's moments at the horizon.
    """
    history = History.from_prices(prices)
    panel = history.priced_on(weeks().union(months()), index)
    daily = history.daily_returns()
    returns, market = daily.to_numpy(), history.index_returns(index, index_close).to_numpy()
    stock = daily.columns.get_indexer(panel["underlying"])
    estimates = np.full((len(panel), len(MARKET_MODEL)), np.nan)
    for date, rows in panel.groupby("date").indices.items():
        window = trailing(history.days, pd.Timestamp(date), history_months)
        estimates[rows] = market_model(
            returns[window, stock[rows]], market[window], min_history_days
        )
    panel[MARKET_MODEL] = estimates
    sizes = prices[KEYS].assign(size=log_market_value(prices))
    moments = bkm[[*KEYS, *FROM_BKM]].rename(columns=FROM_BKM)
    return panel.merge(sizes, how="left", on=KEYS).merge(moments, how="left", on=KEYS)


def log_market_value(prices: pd.DataFrame) -> pd.Series:
    """The logarithm of market value in thousands, the unit of the paper's Table 1."""
    value = prices["close"] * prices["shares"] / 1000
    return np.log(value.where(value > 0))


def market_model(returns: Floats, market: Floats, min_days: int) -> Floats:
    """A row of `MARKET_MODEL` for each column of daily returns, on the days that it has.

    With m the demeaned market return and e the residual on it, coskewness is Harvey and
    Siddique's mean(e m²) / (sd(e) mean(m²)). Idiosyncratic volatility is sd(e), annualised.
    """
    seen = np.isfinite(returns) & np.isfinite(market)[:, None]
    days = seen.sum(axis=0)

    def mean(values: Floats) -> Floats:
        return np.where(seen, values, 0).sum(axis=0) / days

    with np.errstate(divide="ignore", invalid="ignore"):  # Stocks with no days, or no variance.
        m = market[:, None] - mean(market[:, None])
        r = returns - mean(returns)
        market_variance = mean(m * m)
        beta = mean(r * m) / market_variance
        e = r - beta * m
        deviation = np.sqrt(mean(e * e))
        coskew = mean(e * m * m) / (deviation * market_variance)
        idioskew = mean(e * e * e) / deviation**3
    idiovol = deviation * np.sqrt(TRADING_DAYS_PER_YEAR)
    estimates = np.column_stack([beta, coskew, idiovol, idioskew])
    return np.where((days >= min_days)[:, None], estimates, np.nan)
