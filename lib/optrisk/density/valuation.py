"""Options on a density: their prices, implied volatilities and greeks."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from optrisk.arrays import Bools, Floats
from optrisk.density.metrics import cumulative, moments, put_value
from optrisk.errors import FitError
from optrisk.io.rows import Rows
from optrisk.market.tables import DAYS_PER_YEAR
from optrisk.options.parity import LEAST_YIELD, MOST_YIELD, premia_at_forward
from optrisk.options.quote_arrays import dividends_due
from optrisk.pricing.american import LATTICE_HALF_WIDTH, dividends_value, lattice_size
from optrisk.pricing.black import black_prices, implied_total_vols
from optrisk.pricing.greeks import Greeks, greeks

if TYPE_CHECKING:
    from scipy.interpolate import PchipInterpolator

PREMIUM_ROUNDS = 8
FARTHEST_MEAN = 0.02  # From the forward, in standard deviations. Prices jump there by as much.
LEAST_TIME_VALUE = 1e-10  # Of the forward. Less is the end of the grid, and implies no volatility.
LEAST_VOL = 1e-3  # Stands in for that, so that the greeks reach their limits.
VOL_STEP, TIME_STEP = 0.05, 0.05  # For the premium's greeks, as shares of each.


@dataclass(frozen=True)
class Exercise:
    """What a price needs besides the density: the style, and the cash dividends until the end."""

    american: bool
    dividend_times: tuple[float, ...] = ()  # In years from the quotes.
    dividend_amounts: tuple[float, ...] = ()

    @classmethod
    def of(cls, keys: pd.Series, style: str, dividends: pd.DataFrame | None = None) -> "Exercise":
        """`keys` has `underlying`, `date`, and `expiry` or `days`. `style` is A or E."""
        if dividends is None:
            return cls(style == "A")
        date = keys["date"]
        end = keys["expiry"] if "expiry" in keys else date + pd.Timedelta(days=keys["days"])
        chain = pd.DataFrame({"underlying": [keys["underlying"]], "date": date, "expiry": end})
        due, _ = dividends_due(chain, dividends)
        return cls(style == "A", tuple(due.times.tolist()), tuple(due.amounts.tolist()))

    @classmethod
    def of_quotes(
        cls, keys: pd.Series, quotes: Rows, dividends: pd.DataFrame | None
    ) -> "Exercise | None":
        """None without quotes, as in a folder of version 0.1.0."""
        return cls.of(keys, quotes["style"][0], dividends) if len(quotes) else None


@dataclass
class Valuation:
    """Options on the density `pdf` of x = S_T/S. Strikes and sides are flat arrays.

    An option out of the money is worth its discounted mean payoff, and parity gives the other.

    A density that `follows_prices` was derived from a curve through the quotes as they stand, and
    then clipped and rescaled. It holds their early-exercise premia, and has drifted from that
    curve. So the curve comes first, as far as the `fitted` prices in `quotes` show it.
    """

    x: Floats
    pdf: Floats
    spot: float
    forward: float
    discount: float
    days: float
    exercise: Exercise
    follows_prices: bool
    quotes: pd.DataFrame

    def __post_init__(self) -> None:
        self.years = self.days / DAYS_PER_YEAR
        self.rate = -math.log(self.discount) / self.years
        self.times = np.array(self.exercise.dividend_times, dtype=float)
        self.amounts = np.array(self.exercise.dividend_amounts, dtype=float)
        self.smile = self._fitted_smile() if self.follows_prices else None
        mean, deviation = moments(self.x, self.pdf)[:2]
        gap = 1 + mean - self.forward / self.spot
        if self.smile is None and abs(gap) > FARTHEST_MEAN * deviation:
            raise FitError(
                f"This density's mean is {gap:+.2%} of the spot from the forward, so it gives no "
                "sound option prices. Use the method joint, or fit this chain with fit_density, "
                "which keeps the fitted prices."
            )

    def prices(self, strikes: Floats, is_call: Bools, american: bool) -> Floats:
        time_values = self._time_values(strikes)
        gain = np.where(is_call, self.forward - strikes, strikes - self.forward)
        prices = self.discount * (time_values + np.maximum(gain, 0.0))
        if not american:
            return prices
        return prices + self._premia(strikes, is_call, self._vols_for_premia(strikes, time_values))

    def premia(self, strikes: Floats, is_call: Bools) -> Floats:
        """What early exercise adds to each price."""
        vols = self._vols_for_premia(strikes, self._time_values(strikes))
        return self._premia(strikes, is_call, vols)

    def implied_vols(self, strikes: Floats) -> Floats:
        """Annual, and net of any premium. NaN where the density leaves no time value."""
        return self._vols(strikes, self._time_values(strikes))

    def greeks(self, strikes: Floats, is_call: Bools, american: bool) -> Greeks:
        """Those of Black and Scholes at each strike's implied volatility, which is held fixed."""
        vols, carry = np.nan_to_num(self.implied_vols(strikes), nan=LEAST_VOL), self._carry()
        stock = self.forward * math.exp(-carry * self.years)
        found = greeks(stock, strikes, self.years, self.rate, self.rate - carry, vols, is_call)
        # At a fixed spot, the stock net of its dividends falls as they draw near.
        found = found._replace(theta=found.theta - carry * self._escrow(carry) * found.delta)
        if american:
            added = list(map(self._premium_greeks, strikes, is_call, vols))
            found = Greeks(*np.add(found, np.transpose(added)))
            # Where exercise is due the two parts cancel, but for the differences' error.
            most = max(1.0, math.exp((carry - self.rate) * self.years))
            gamma, vega = np.maximum([found.gamma, found.vega], 0.0)
            found = found._replace(delta=found.delta.clip(-most, most), gamma=gamma, vega=vega)
        return found._replace(price=self.prices(strikes, is_call, american))

    def _time_values(self, strikes: Floats) -> Floats:
        """The undiscounted value of the European option that is out of the money."""
        values = held = self._mean_payoffs(strikes)
        if self.smile is not None:
            # Beyond the quotes the density takes over, scaled to meet the outer one.
            nearest = strikes.clip(*self.smile.x[[0, -1]])
            at_end = self._mean_payoffs(nearest)
            share = np.divide(held, at_end, out=1.0 * (nearest == strikes), where=at_end > 0)
            vols, is_call = self.smile(nearest), nearest >= self.forward
            values = held = share * black_prices(self.forward, nearest, vols, is_call)
        for _ in range(PREMIUM_ROUNDS if self.follows_prices and self.exercise.american else 0):
            vols = self._vols_for_premia(strikes, values)
            premia = self._premia(strikes, strikes >= self.forward, vols)
            values = np.maximum(held - premia / self.discount, 0.0)
        return values

    def _mean_payoffs(self, strikes: Floats) -> Floats:
        """Of the side that is out of the money. A call is a put on -x."""
        grids = [(self.x, self.pdf), (-self.x[::-1], self.pdf[::-1].copy())]
        put, call = ((x, pdf, cumulative(x, pdf)) for x, pdf in grids)
        values = [
            put_value(*put, strike / self.spot)
            if strike < self.forward
            else put_value(*call, -strike / self.spot)
            for strike in strikes
        ]
        return self.spot * np.array(values)

    def _fitted_smile(self) -> "PchipInterpolator | None":
        """The total volatility of the fitted prices out of the money, if both sides have some."""
        if "fitted" not in self.quotes:
            return None
        quotes = self.quotes.sort_values("strike")
        quotes = quotes[(quotes["type"] == "C") == (quotes["strike"] >= self.forward)]
        strikes, prices = quotes[["strike", "fitted"]].to_numpy(float).T
        vols = self._vols(strikes, prices / self.discount) * math.sqrt(self.years)
        strikes, vols = strikes[np.isfinite(vols)], vols[np.isfinite(vols)]
        has_both = (strikes < self.forward).any() and (strikes >= self.forward).any()
        from scipy.interpolate import PchipInterpolator  # It loads slowly.

        return PchipInterpolator(strikes, vols) if has_both else None

    def _vols(self, strikes: Floats, time_values: Floats) -> Floats:
        known = np.where(time_values > LEAST_TIME_VALUE * self.forward, time_values, np.nan)
        total = implied_total_vols(known, self.forward, strikes, strikes >= self.forward)
        return total / math.sqrt(self.years)

    def _vols_for_premia(self, strikes: Floats, time_values: Floats) -> Floats:
        """An option with no time value has no volatility, but may still be exercised early."""
        return np.nan_to_num(self._vols(strikes, time_values))

    def _premia(self, strikes: Floats, is_call: Bools, vols: Floats) -> Floats:
        terms, total = (self.spot, self.years, self.rate), vols * math.sqrt(self.years)
        return premia_at_forward(
            self.forward, strikes, is_call, total, terms, self.times, self.amounts
        )

    def _escrow(self, carry: float, elapsed: float = 0.0) -> float:
        return dividends_value(self.times, self.amounts, elapsed, self.years, carry)

    def _carry(self) -> float:
        """The forward's growth, as far as a plausible yield explains it."""
        growth = math.log(self.forward / (self.spot - self._escrow(self.rate))) / self.years
        return self.rate - min(max(self.rate - growth, LEAST_YIELD), MOST_YIELD)

    def _premium_greeks(self, strike: float, is_call: bool, vol: float) -> list[float]:
        """The fields of `Greeks`, by central differences."""
        carry, contract = self._carry(), (np.array([strike]), np.array([is_call]))
        stock, escrow = self.forward * math.exp(-carry * self.years), self._escrow(carry)

        def premium(move: float = 0.0, rise: float = 0.0, elapsed: float = 0.0) -> float:
            spot, years = stock + escrow + move, self.years - elapsed
            forward = (spot - self._escrow(carry, elapsed)) * math.exp(carry * years)
            total, terms = np.array([(vol + rise) * math.sqrt(years)]), (spot, years, self.rate)
            due = self.times - elapsed, self.amounts
            return premia_at_forward(forward, *contract, total, terms, *due)[0]

        # The lattice's error ripples from node to node, and cancels over a move of exactly one.
        nodes = lattice_size(self.years, self.rate, self.rate - carry, escrow > 0.0)
        node = vol * math.sqrt(self.years) * 2 * LATTICE_HALF_WIDTH / nodes
        up, down, rise = stock * math.expm1(node), stock * math.expm1(-node), VOL_STEP * vol
        wait = min(TIME_STEP * self.years, 0.5 * self.times.min(initial=math.inf))
        level, wild, calm = premium(), premium(rise=rise), premium(rise=-rise)
        above, below = (premium(up) - level) / up, (premium(down) - level) / down
        return [
            level,
            (above * down - below * up) / (down - up),
            2 * (above - below) / (up - down),
            (wild - calm) / (2 * rise),
            (premium(elapsed=wait) - premium(elapsed=-wait)) / (2 * wait),
            (wild - 2 * level + calm) / rise**2,
        ]
