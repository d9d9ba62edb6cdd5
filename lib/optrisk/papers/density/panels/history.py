"""Stock returns laid on the trading calendar, so that a missing day is never bridged unseen."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from optrisk.arrays import Floats
from optrisk.market import calendar

_TOTAL_LOSS = -1 + 1e-12  # Keeps the logarithm finite.


@dataclass(frozen=True)
class History:
    """Frames of trading days by underlyings, missing wherever the underlying has no price."""

    log_wealth: pd.DataFrame
    # How many prices so far came without a return. No return can be measured across one.
    breaks: pd.DataFrame

    @classmethod
    def from_prices(cls, prices: pd.DataFrame) -> "History":
        priced = prices.dropna(subset=["close", "ret"], how="all").sort_values("date")
        steps = pd.DataFrame(
            {
                "log_wealth": np.log1p(priced["ret"].fillna(0).clip(lower=_TOTAL_LOSS)),
                "breaks": priced["ret"].isna().astype(float),
            }
        )
        totals = steps.groupby(priced["underlying"].to_numpy()).cumsum()
        totals.index = pd.MultiIndex.from_frame(priced[["date", "underlying"]])
        dates = pd.DatetimeIndex(priced["date"], name="date")
        days = calendar.trading_days(dates[0], dates[-1]).rename("date") if len(dates) else dates
        return cls(*(totals[name].unstack().reindex(days) for name in steps))

    @property
    def days(self) -> pd.DatetimeIndex:
        return self.log_wealth.index

    def priced_on(self, dates: pd.DatetimeIndex, index: str | None) -> pd.DataFrame:
        """`underlying` and `date` of each stock that has a price on one of `dates`."""
        priced = self.log_wealth.loc[self.days.isin(dates), self.log_wealth.columns != index]
        stock, day = np.nonzero(priced.notna().to_numpy().T)
        return pd.DataFrame({"underlying": priced.columns[stock], "date": priced.index[day]})

    def daily_returns(self) -> pd.DataFrame:
        """Returns over exactly one trading day; the return that ends a gap is not one."""
        return np.expm1(self.log_wealth.diff()).where(self.breaks.diff() == 0)

    def index_returns(self, index: str | None, index_close: pd.DataFrame | None) -> pd.Series:
        """The market's daily returns: the index's among the prices, else from its closes."""
        if index in self.log_wealth:
            return History(self.log_wealth[[index]], self.breaks[[index]]).daily_returns()[index]
        if index_close is None:
            return pd.Series(np.nan, self.days)
        close = index_close.set_index("date")["close"].reindex(self.days)
        return close / close.shift() - 1

    def holding_returns(
        self, underlyings: pd.Series, starts: pd.DatetimeIndex, ends: pd.DatetimeIndex
    ) -> Floats:
        """Total returns from the close of each start to the close of its end.

        A stock that never trades again keeps its returns to its last day. The result is missing if
        either day lacks a price for any other reason, or lies outside the data.
        """
        result = np.full(len(underlyings), np.nan)
        stock = self.log_wealth.columns.get_indexer(underlyings)
        start, end = self.days.get_indexer(starts), self.days.get_indexer(ends)
        known = (stock >= 0) & (start >= 0) & (end >= 0)
        if not known.any():
            return result
        wealth, breaks = self.log_wealth.to_numpy(), self.breaks.to_numpy()
        last_day = len(wealth) - 1 - np.isfinite(wealth[::-1]).argmax(axis=0)
        stock, start = stock[known], start[known]
        end = np.minimum(end[known], last_day[stock])
        unbroken = (end > start) & (breaks[end, stock] == breaks[start, stock])
        growth = np.expm1(wealth[end, stock] - wealth[start, stock])
        result[known] = np.where(unbroken, growth, np.nan)
        return result


def trailing(days: pd.DatetimeIndex, end: pd.Timestamp, months: int) -> slice:
    """Positions of the days in the `months` up to and including `end`."""
    return slice(*days.searchsorted([end - pd.DateOffset(months=months), end], side="right"))
