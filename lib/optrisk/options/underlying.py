"""An underlying's days: the closes, splits and dividends that a hedge meets."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from optrisk.errors import InputError
from optrisk.market import calendar
from optrisk.market.dividends import expected_dividends
from optrisk.market.files.stocks import priced_days, with_returns
from optrisk.market.tables import DAYS_PER_YEAR
from optrisk.options.implied_dividends import implied_dividends
from optrisk.options.splits import JUMP, is_restruck, split_ratio

# Closes further than these from the quotes' spot, on a typical day or for a week, are not its own.
MAX_CLOSE_GAP, MAX_WEEKS_GAP = 0.01, 0.1
LEAST_PAYMENT, ROUNDING_ROOM = 2e-4, 1.5  # A return that exceeds the close's by less is rounded.
ADJUSTING_PAYMENT = 0.1  # The exchange adjusts contracts for a payment of this share of the price.


@dataclass
class Asset:
    """One underlying, and its rows of the tables beside the quotes."""

    name: str
    is_index: bool  # It never splits, and pays a steady yield.
    prices: pd.DataFrame  # By date. With `ret`, `adj_close` or `split_factor`, it knows the splits.
    dividends: pd.DataFrame
    settlements: pd.DataFrame
    others_pay: bool = False  # The dividends table has rows, if not of this underlying.

    def __post_init__(self) -> None:
        prices = priced_days(self.prices.assign(underlying=self.name)).dropna(axis=1, how="all")
        if self.is_index or not {"ret", "adj_close", "split_factor"} & set(prices):
            prices = self.prices.dropna(subset="close").assign(ret=np.nan, split_factor=np.nan)
        else:
            prices = with_returns(prices, self.dividends)
        self.prices = prices.astype({"date": "datetime64[us]"}).set_index("date")

    def schedule(self, dates: pd.Series, expected: bool) -> pd.DataFrame | None:
        """The dividends that price options on each date, for a share of that date."""
        if self.dividends.empty:
            return None
        days = pd.DataFrame({"underlying": self.name, "date": dates.unique()})
        paid = self.dividends.assign(
            amount=self.dividends["amount"] * self._factor_on(self.dividends["ex_date"])
        )
        due = expected_dividends(paid, days) if expected else days.merge(paid, on="underlying")
        return due.assign(amount=due["amount"] / self._factor_on(due["date"]))

    def days(self, chains: pd.DataFrame, quotes: pd.DataFrame, spots: pd.Series) -> pd.DataFrame:
        """By day: `close`, funding `rate`, steady `dividend_yield`, whether it is `quoted`, the
        cumulative split `factor`, the cash `dividend`, whether either was `inferred`, and whether
        contracts are `lost` on the way to it.

        Days without usable quotes take the prices table's close, or else one of `spots`.
        """
        days = self._closes(chains, spots)
        days = days.assign(factor=1.0, dividend=0.0, inferred=False, lost=False)
        if not self.is_index and len(days) > 1:
            self._find_splits(days, chains, quotes)
        if not days.empty:
            self._find_dividends(days, chains, quotes)
        return days

    def delisting_move(self) -> float:
        """What the last return adds to the last close, as a factor."""
        last = self.prices.tail(1)
        paid = self.dividends["amount"][self.dividends["ex_date"].isin(last.index)].sum()
        return max(1.0 + np.nansum((self._payments().tail(1) - paid) / last["close"]), 1e-6)

    def _closes(self, chains: pd.DataFrame, spots: pd.Series) -> pd.DataFrame:
        usable = chains.assign(close=chains["spot"].mask(chains["refused"]))
        days = usable.groupby("date")[["close", "rate", "day_yield"]].first()
        days = days.rename(columns={"day_yield": "dividend_yield"}).assign(quoted=True)
        if days.empty:
            return days
        closes = self.prices["close"]
        gap = (closes.reindex(days.index) / days["close"] - 1).abs().dropna()
        if gap.median() > MAX_CLOSE_GAP or gap.rolling(5).median().max() > MAX_WEEKS_GAP:
            tables = "the prices table" + " or the index_close series" * self.is_index
            raise InputError(
                f"{self.name}'s closes in {tables} differ from the quotes' spot, "
                f"by {gap.max():.0%} on {gap.idxmax():%Y-%m-%d}. "
                "Supply the unadjusted closes of what the options are written on, or none."
            )
        closes = closes.combine_first(spots.drop(days.index, errors="ignore"))
        open_days = calendar.trading_days(days.index[0], calendar.LAST_DAY)
        filled = days.reindex(days.index.union(open_days.intersection(closes.index)))
        filled = filled.assign(
            close=filled["close"].fillna(closes),
            **filled[["rate", "dividend_yield"]].ffill(),
            quoted=filled["quoted"].notna(),
        )
        return filled.dropna(subset="close").rename_axis("date")

    def _find_splits(self, days: pd.DataFrame, chains: pd.DataFrame, quotes: pd.DataFrame) -> None:
        stated = self.prices["split_factor"].reindex(days.index)
        ratio = (stated / stated.shift()).to_numpy(copy=True)
        move = (days["close"] / days["close"].shift()).to_numpy()
        dates = chains["date"].to_numpy()[quotes["chain"]]
        firsts, stops = (np.searchsorted(dates, days.index, side) for side in ("left", "right"))
        quoted, strike = np.flatnonzero(stops > firsts), quotes["strike"].to_numpy()

        def of_day(day: int) -> pd.DataFrame:
            rows = quotes.iloc[firsts[day] : stops[day]]
            return rows.assign(
                **chains[["series", "spot"]].iloc[rows["chain"]].set_axis(rows.index)
            )

        # A table that shows no split may hold returns from unadjusted closes, so the strikes judge.
        is_denied = ratio == 1
        is_open = (np.isnan(ratio) | is_denied) & (np.abs(np.log(move)) > np.log(JUMP))
        ratio[np.isnan(ratio) & ~is_open] = 1.0
        for day in np.flatnonzero(is_open):
            before, after = quoted[quoted < day], quoted[quoted >= day]
            if len(before) and len(after):
                years = (days.index[day] - days.index[day - 1]).days / DAYS_PER_YEAR
                ratio[day] = split_ratio(
                    of_day(before[-1]), of_day(after[0]), move[day], years, is_denied[day]
                )
        ratio[is_denied & np.isnan(ratio)] = 1.0
        lost, factor = np.isnan(ratio), np.nancumprod(ratio)
        for old, new in pairwise(quoted):
            strikes = (strike[firsts[day] : stops[day]] for day in (old, new))
            lost[new] |= factor[old] == factor[new] and is_restruck(*strikes)
        days["factor"], days["lost"] = factor, lost
        days["inferred"] = is_open & (np.nan_to_num(ratio, nan=1.0) != 1)

    def _find_dividends(
        self, days: pd.DataFrame, chains: pd.DataFrame, quotes: pd.DataFrame
    ) -> None:
        paid = self.dividends.set_index("ex_date")["amount"]
        if paid.empty:
            # A return after a lost row may be that of one day, and the last may hold a delisting's.
            place = days.index.union(self.prices.index).get_indexer(self.prices.index)
            paid = self._payments().mask(np.diff(place, prepend=0) > 1).iloc[:-1]
            share = paid / self.prices["close"].iloc[:-1]
            # Rounding errs as far upwards as downwards, and no dividend is negative.
            paid = paid[share > max(LEAST_PAYMENT, -ROUNDING_ROOM * share.quantile(0.02))]
        pays_none = self.others_pay and self.prices["ret"].notna().any()  # By both tables.
        if paid.empty and not (self.is_index or pays_none):
            paid = implied_dividends(chains, quotes, days)
            days["inferred"] |= days.index.isin(paid.index)
        # A stock's forwards also show the cost of borrowing it, which is no dividend.
        is_steady = not chains["american"].any() or chains["given_yield"].notna().any()
        if len(paid) or not (self.is_index or is_steady):
            days["dividend_yield"] = 0.0
        if len(paid):
            paid = paid[(days.index[0] < paid.index) & (paid.index <= days.index[-1])]
            days["dividend"] = np.bincount(days.index.searchsorted(paid.index), paid, len(days))
            cum_dividend = days["close"] + days["dividend"]
            days["lost"] |= days["dividend"] > ADJUSTING_PAYMENT * cum_dividend

    def _payments(self) -> pd.Series:
        """What each day's total return shows a share to have paid."""
        close, factor = self.prices["close"], self.prices["split_factor"]
        return (1 + self.prices["ret"]) * (close * factor).shift() / factor - close

    def _factor_on(self, dates: pd.Series) -> np.ndarray:
        factor = self.prices["split_factor"].dropna()
        return np.r_[1.0, factor][factor.index.searchsorted(dates, "right")]
