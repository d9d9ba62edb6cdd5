"""The first step of the day's market: what is given, and each chain's time to settlement."""

import numpy as np
import pandas as pd

from optrisk.arrays import Bools, Floats
from optrisk.io.rows import Rows
from optrisk.market.conventions import US_INDICES, VOLATILITY_INDICES, is_crypto
from optrisk.market.tables import CHAIN_KEYS
from optrisk.numerics.median import medians
from optrisk.options import faults
from optrisk.options.clock import years_to_settlement
from optrisk.options.quote_arrays import QuoteArrays, dividends_due, numbers

SPOT_SCATTER, MOST_OTHER_SPOTS = 0.01, 0.2  # A chain with more rows so far from its spot is mixed.


class DayInputs:
    """One value a chain in every array. A chain keeps the first fault that is found."""

    def __init__(
        self, quotes: Rows, dividends: pd.DataFrame | None, futures: bool, checks: bool
    ) -> None:
        self.quotes, self.futures, self.checks = QuoteArrays.from_frame(quotes), futures, checks
        starts = self.quotes.starts
        firsts = quotes.only([*CHAIN_KEYS, "style", "expiry_hour"]).take(starts[:-1])
        self.keys = firsts.only(CHAIN_KEYS).renumbered()
        names, underlyings = pd.factorize(np.asarray(firsts["underlying"]))
        dates, distinct = pd.factorize(firsts["date"])
        self.day = pd.factorize(names * len(distinct) + dates)[0]
        kinds = [(n in US_INDICES, n in VOLATILITY_INDICES, is_crypto(n)) for n in underlyings]
        self.is_index, self.is_volatility, self.is_crypto = (
            np.array(kinds, bool).reshape(-1, 3)[names].T
        )
        self.american: Bools = np.array(firsts["style"] == "A")
        self.fault = np.full(len(firsts), "", dtype=object)
        self.caution = self.fault.copy()
        self.years = years_to_settlement(quotes, firsts, starts, self.day)
        self.refuse(~(self.years > 0), faults.EXPIRED)

        spots = numbers(quotes, "spot")
        self.given_spot = medians(starts, spots)
        is_other = np.abs(spots / np.repeat(self.given_spot, np.diff(starts)) - 1) > SPOT_SCATTER
        others = np.diff(np.append(0, is_other.cumsum())[starts]) / np.diff(starts)
        self.reject(others > MOST_OTHER_SPOTS, faults.SEVERAL_SPOTS)
        if not futures:
            self.given_spot = self.or_nearest(self.given_spot)
        self.spot = self.given_spot
        self.given_rate = self.or_nearest(medians(starts, numbers(quotes, "rate")))
        self.given_yield = medians(starts, numbers(quotes, "dividend_yield"))
        self.dividends, covered = dividends_due(self.keys, None if futures else dividends)
        self.knows_dividends = covered | np.isfinite(self.given_yield) | futures

    def refuse(self, chains: Bools, reason: str, **values: Floats) -> None:
        for chain in np.flatnonzero(chains & (self.fault == "")) if chains.any() else ():
            self.fault[chain] = reason.format(
                **{name: all_[chain] for name, all_ in values.items()}
            )

    def reject(self, chains: Bools, reason: str, **values: Floats) -> None:
        """Refuse chains for what their quotes say."""
        self.refuse(chains & self.checks, reason, **values)

    def reject_days(self, chains: Bools, able: Bools, reason: str) -> None:
        """Refuse the days on which most chains that are `able` to show a fault do show it."""
        self.reject(2 * self.day_total(chains) > self.day_total(able), reason)

    def or_nearest(self, values: Floats) -> Floats:
        """Fill each gap from the day's next expiry that has a value, or else from its last."""
        if np.isnan(values).all() or not np.isnan(values).any():
            return values
        order = np.argsort(self.years, kind="stable")
        later = pd.Series(values[order], order).groupby(self.day[order]).bfill()
        return later.groupby(self.day[order]).ffill().sort_index().to_numpy(copy=True)

    def day_total(self, values: Floats | Bools) -> Floats:
        return np.bincount(self.day, values)[self.day]

    def yearly(self, values: Floats, errors: Floats) -> tuple[Floats, Floats]:
        """The day's slope of `values` in maturity, through zero, and its standard error."""
        is_known = np.isfinite(values)
        weight = np.where(is_known, self.years / errors**2, 0.0)
        precision = self.day_total(weight * self.years)
        return self.day_total(weight * np.where(is_known, values, 0.0)) / precision, precision**-0.5
