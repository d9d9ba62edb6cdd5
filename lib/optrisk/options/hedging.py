"""Each contract's daily delta-hedged profit and loss (Eq. 3 of the IPCA paper)."""

import numpy as np
import pandas as pd

from optrisk.arrays import Floats, Ints
from optrisk.market import calendar
from optrisk.market.tables import DAYS_PER_YEAR
from optrisk.numerics.compiled import kernel
from optrisk.options.clock import CLOSE, settlement_hours
from optrisk.options.pricer import Pricer
from optrisk.pricing.black import black_prices


class Book:
    """Contracts marked and hedged on every day from their first quote to their `last` day.

    A cell is one contract on one day, and a contract's cells lie together. Money is for a share of
    the first day, so that splits change nothing. A contract without a usable quote keeps its last
    implied volatility, so nothing drops out for what happens after it is bought.

    `quotes` come from `with_greeks`, with their `day` and `contract`. `contracts` has each one's
    `strike`, `is_call`, `series`, `first` and `last` day, and the `closing_terms` of its series.
    """

    def __init__(
        self,
        quotes: pd.DataFrame,
        contracts: pd.DataFrame,
        chains: pd.DataFrame,
        days: pd.DataFrame,
        schedule: pd.DataFrame | None,
    ) -> None:
        sizes = (contracts["last"] - contracts["first"] + 1).to_numpy()
        starts = np.cumsum(sizes) - sizes
        self._origin = starts - contracts["first"].to_numpy()
        self._start = np.repeat(starts, sizes)
        self.day = np.arange(sizes.sum()) - np.repeat(self._origin, sizes)
        self._quotes = quotes
        self._quoted = self.cells(quotes["contract"].to_numpy(), quotes["day"].to_numpy())
        self.strike, self.is_call, self._series, self._american, closing_day, value = (
            np.repeat(contracts[name].to_numpy(), sizes)
            for name in ("strike", "is_call", "series", "american", "closing_day", "value")
        )
        self._expiry = np.repeat(contracts["expiry"].to_numpy(), sizes)
        self._days, self.factor = days, days["factor"].to_numpy()[self.day]

        self.closes = self.day == closing_day
        self.settled = self.closes & ~np.isnan(value)
        close = days["close"].to_numpy()[self.day]
        self.spot = np.where(self.settled, value, close) * self.factor
        self.payoff = np.maximum(np.where(self.is_call, 1, -1) * (self.spot - self.strike), 0)
        self.quoted_vol = np.where(self.closes, np.nan, self._of_quotes("implied_vol"))
        self._vol = self._carried(self.quoted_vol)
        self.price = self._of_quotes("price") * self.factor
        self.delta, bid = self._of_quotes("delta"), self._of_quotes("bid") * self.factor
        self.half_spread = self._carried(self.price - bid)
        self._held = ~np.isnan(self._vol) & ~self.closes
        self.imputed = self._held & np.isnan(self.price)
        self._is_past_holding = self._of_quotes("exercised") == 1
        self._carry_volatilities(chains, schedule)
        self.price = np.where(self.closes, self.payoff, self.price)
        self.exercised = self._exercise(bid)
        # Of an exercise, or of a sale at a sound bid that beats it.
        self.proceeds = np.where(self.imputed, self.payoff, np.fmax(self.payoff, bid))
        self.pnl = self._hedge()

    def cells(self, contract: Ints, day: Ints) -> Ints:
        return self._origin[contract] + day

    def _of_quotes(self, column: str) -> Floats:
        values = np.full(len(self.day), np.nan)
        values[self._quoted] = self._quotes[column]
        return values

    def _carried(self, values: Floats) -> Floats:
        latest = np.maximum.accumulate(np.where(np.isnan(values), -1, np.arange(len(values))))
        return np.where(latest >= self._start, values[latest], np.nan)

    def _carry_volatilities(self, chains: pd.DataFrame, schedule: pd.DataFrame | None) -> None:
        """Value the cells without a volatility, on the latest terms of their chain."""
        gaps = np.flatnonzero(self._held & np.isnan(self.quoted_vol))
        key = self._series[gaps] * len(self._days) + self.day[gaps]
        gaps = gaps[np.argsort(key, kind="stable")]
        _, firsts, chain = np.unique(np.sort(key), return_index=True, return_inverse=True)
        cell = gaps[firsts]
        dates, expiry = self._days.index[self.day[cell]], pd.DatetimeIndex(self._expiry[cell])
        terms = {
            "underlying": chains["underlying"].array.take(np.zeros_like(cell)),
            "date": dates,
            "expiry": expiry.ceil("D"),
            "spot": self.spot[cell] / self.factor[cell],
            "years": _years(dates.to_numpy(), expiry.to_numpy()),
            "american": self._american[cell],
        }
        for name in ("term_rate", "term_yield"):
            known = np.full((len(self._days), chains["series"].nunique()), np.nan)
            listed = chains[chains["day"] >= 0]
            known[listed["day"], listed["series"]] = listed[name]
            terms[name] = pd.DataFrame(known).ffill().to_numpy()[self.day[cell], self._series[cell]]
        strike = self.strike[gaps] / self.factor[gaps]
        carried = Pricer(pd.DataFrame(terms), schedule).value(
            chain, strike, self.is_call[gaps], self._vol[gaps]
        )
        self.delta[gaps] = carried.greeks.delta
        price = carried.greeks.price * self.factor[gaps]
        self.price[gaps] = np.where(self.imputed[gaps], price, self.price[gaps])
        self._is_past_holding[gaps] |= carried.exercised & self.imputed[gaps]

    def _exercise(self, bid: Floats) -> np.ndarray:
        """The cells on which holding is worth less than exercise.

        A call is exercised only for what its hedge pays: a steady yield, or tomorrow's dividend.
        A higher bid is a reason to hold on, unless the dividend would then be lost.
        """
        days = self._days
        is_open = self._held & self._american & (self.payoff > 0)
        is_yielding = days["dividend_yield"].to_numpy()[self.day] > 0
        exercised = is_open & self._is_past_holding & (~self.is_call | is_yielding)
        exercised &= self.imputed | (bid <= self.payoff * (1 + 1e-9))

        coming = np.append((days["dividend"] * days["factor"]).to_numpy()[1:], 0.0)[self.day]
        eves = np.flatnonzero(is_open & self.is_call & (coming > 0))
        years = _years(days.index.to_numpy()[self.day[eves]], self._expiry[eves])
        growth = np.exp(days["rate"].to_numpy()[self.day[eves]] * years)
        smile = self._of_quotes("smile_vol")[eves]
        vol = np.fmin(smile, self._vol[eves]) * np.sqrt(years)
        forward = (self.spot[eves] - coming[eves]) * growth
        held = black_prices(forward, self.strike[eves], vol, True) / growth
        exercised[eves] |= held < self.payoff[eves]
        return exercised

    def _hedge(self) -> Floats:
        """From each cell's close to the next, with the dividends that the short hedge owes:

        dF - Delta (dS + D + q S dt) - r (F - Delta S) dt
        """
        days, today = self._days, self.day[:-1]
        dates = days.index.to_numpy()
        step = np.append(_years(dates[:-1], dates[1:]), 0.0)[today]
        cash = (days["dividend"] * days["factor"]).to_numpy()[self.day[1:]]
        delta, hedge = self.delta[:-1], (self.delta * self.spot)[:-1]
        dividends = days["dividend_yield"].to_numpy()[today] * step * hedge + delta * cash
        funding = days["rate"].to_numpy()[today] * step * (self.price[:-1] - hedge)
        return np.diff(self.price) - delta * np.diff(self.spot) - dividends - funding


@kernel
def totals(values: Floats, starts: Ints, stops: Ints) -> Floats:
    """The sum of each span. Differences of a running sum would carry other contracts' rounding."""
    sums = np.zeros(len(starts))
    for span in range(len(starts)):
        for cell in range(starts[span], stops[span]):
            sums[span] += values[cell]
    return sums


def closing_terms(chains: pd.DataFrame, settlements: pd.DataFrame) -> pd.DataFrame:
    """By series: its `expiry` as if days began at the close, its settlement `value` if supplied,
    its `closing` day, and whether it is `american`.

    Without a settlement value it closes on its last trading day, which for morning settlement is
    the day before the cycle's date. One price closes both its payoff and its hedge.
    """
    series = chains.loc[chains.groupby("series")["listing"].idxmin()].set_index("series")
    cycle, expiry = series["cycle"], series["expiry"]
    values = dict(zip(settlements["expiry"], settlements["value"], strict=True))
    value = cycle.map(values).astype(float).fillna(expiry.map(values).astype(float))
    value = value.where(series["listing"] == series.groupby("cycle")["listing"].transform("min"))
    last_traded = expiry.where(series["settlement"] != "AM", calendar.shift(cycle, -1))
    closing = last_traded.where(value.isna(), cycle)
    early = pd.to_timedelta(CLOSE - settlement_hours(series["settlement"]), "h")
    settles = np.maximum(expiry, closing) - early
    terms = {"expiry": settles, "value": value, "closing": closing, "american": series["american"]}
    return pd.DataFrame(terms)


def _years(start: np.ndarray, end: np.ndarray) -> Floats:
    return (end - start) / np.timedelta64(1, "D") / DAYS_PER_YEAR
