"""Mixtures of lognormals: a chain of quotes, and closed forms for all that its density answers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import QuantLib as ql
from scipy import stats

from optrisk.density import Density
from optrisk.density.valuation import Exercise
from support.chains import black_scholes_chain

SPOT, RATE, DAYS = 150.0, 0.05, 91
YEARS = DAYS / 365
FORWARD, DISCOUNT = SPOT * np.exp(RATE * YEARS), np.exp(-RATE * YEARS)


@dataclass
class Humps:
    weights: tuple
    means: tuple  # Over the forward.
    vol: float

    def parts(self):
        """Each hump's weight, and its law of the final price."""
        total = self.vol * np.sqrt(YEARS)
        scales = FORWARD * np.array(self.means) * np.exp(-(total**2) / 2)
        return [
            (w, stats.lognorm(total, scale=s)) for w, s in zip(self.weights, scales, strict=True)
        ]

    def cdf(self, price):
        return sum(weight * law.cdf(price) for weight, law in self.parts())

    def moment(self, power):
        return sum(
            weight * law.median() ** power * np.exp(0.5 * (power * self.vol) ** 2 * YEARS)
            for weight, law in self.parts()
        )

    def price(self, strike, type):
        side, total = ql.Option.Call if type == "C" else ql.Option.Put, self.vol * np.sqrt(YEARS)
        return sum(
            weight * ql.blackFormula(side, float(strike), law.mean(), total, DISCOUNT)
            for weight, law in self.parts()
        )

    def chain(self):
        chain = black_scholes_chain(np.arange(100, 221, 2.5), spot=SPOT, rate=RATE, days=DAYS)
        prices = np.array(list(map(self.price, chain["strike"], chain["type"])))
        return chain.assign(bid=np.maximum(prices - 0.002, 0), ask=prices + 0.002)

    def density(self, exercise=Exercise(american=False), **metrics):  # noqa: B008
        """The true density, as a horizon's: it has no expiry and no quotes."""
        x = np.geomspace(0.3, 3, 4001)
        pdf = SPOT * sum(weight * law.pdf(x * SPOT) for weight, law in self.parts())
        row = {"underlying": "TEST", "date": pd.Timestamp("2020-01-15"), "method": "joint"}
        row |= {"days": DAYS, "spot": SPOT, "forward": FORWARD, "discount": DISCOUNT} | metrics
        return Density(
            pd.Series(row), {"x": x, "pdf": pdf / np.trapezoid(pdf, x)}, exercise=exercise
        )


LOGNORMAL, TWO_HUMPS = Humps((1.0,), (1.0,), 0.25), Humps((0.4, 0.6), (0.85, 1.1), 0.12)
