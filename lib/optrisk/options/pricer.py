"""Volatilities and greeks of European and American options, on their chains' terms."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from optrisk.arrays import Bools, Floats, Ints
from optrisk.options.quote_arrays import dividends_due, numbers
from optrisk.pricing.american_greeks import DELTA, EXERCISED, GAMMA, PREMIUM, VOL, exercise_terms
from optrisk.pricing.black import implied_total_vols
from optrisk.pricing.greeks import Greeks, greeks


class Valued(NamedTuple):
    vol: Floats
    greeks: Greeks  # Vega and volga are Black's at `vol`, for American options too.
    exercised: Bools  # At the volatility that was given, exercise beats holding.


class Pricer:
    """`chains` has `underlying, date, expiry, spot, years, term_rate, term_yield, american`.

    The yield is what the forward shows beyond the cash dividends of `schedule`.
    """

    def __init__(self, chains: pd.DataFrame, schedule: pd.DataFrame | None) -> None:
        self.spot, self.years, self.rate, self.dividend_yield = (
            numbers(chains, name) for name in ("spot", "years", "term_rate", "term_yield")
        )
        self.american = chains["american"].to_numpy(dtype=bool)
        self.due, _ = dividends_due(chains[["underlying", "date", "expiry"]], schedule)
        self.stock = self.spot - self.due.present_values(self.rate)
        self.discount = np.exp(-self.rate * self.years)
        self.forward = self.stock * np.exp((self.rate - self.dividend_yield) * self.years)

    def black_vols(self, chain: Ints, strike: Floats, is_call: Bools, price: Floats) -> Floats:
        undiscounted = price / self.discount[chain]
        total = implied_total_vols(undiscounted, self.forward[chain], strike, is_call)
        return total / np.sqrt(self.years[chain])

    def value(
        self, chain: Ints, strike: Floats, is_call: Bools, vol: Floats, price: Floats | None = None
    ) -> Valued:
        """Options at `vol`, a chain's together. For an American one with a `price`, `vol` is only
        the first guess of its implied volatility."""
        price = np.full(len(chain), np.nan) if price is None else price
        added = np.zeros((len(chain), 5))
        added[:, VOL] = vol
        if (rows := self.american[chain]).any():
            options = (values[rows] for values in (chain, strike, is_call, price, vol))
            terms = self.spot, self.years, self.rate, self.dividend_yield, *self.due
            arguments: tuple[np.ndarray, ...] = (*options, *terms)
            added[rows] = exercise_terms(*arguments)
        vol, premium, delta, gamma = (added[:, i] for i in (VOL, PREMIUM, DELTA, GAMMA))
        stock, rate, paid = self.stock[chain], self.rate[chain], self.dividend_yield[chain]
        black = greeks(stock, strike, self.years[chain], rate, paid, vol, is_call)
        # Wherever it is held, the premium obeys the Black-Scholes equation too.
        decay = rate * premium - (rate - paid) * stock * delta - 0.5 * gamma * (vol * stock) ** 2
        both = black._replace(
            price=black.price + premium,
            delta=black.delta + delta,
            gamma=black.gamma + gamma,
            theta=black.theta + decay,
        )
        return Valued(vol, both, added[:, EXERCISED] > 0)
