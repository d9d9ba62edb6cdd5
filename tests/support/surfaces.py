"""Made-up days of quotes on a price with closed forms: it diffuses, crashes, and has news."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, stats

SPOT, RATE, DATE = 100.0, 0.03, pd.Timestamp("2021-03-03")
EXPIRIES = (16, 44, 72, 135, 226)


@dataclass
class Process:
    vol: float = 0.25
    crashes: float = 0.0  # A year, each of 12% ± 8%.
    default: float = 0.0  # A hazard rate.
    news: tuple = ()  # Days on which the log price moves up or down by `move`.
    move: float = 0.06

    def parts(self, days):
        """The weights, means and log deviations of the lognormals that make up S_T/F."""
        years, counts = days / 365, np.arange(8)
        signs = np.array(list(itertools.product((-1, 1), repeat=sum(d <= days for d in self.news))))
        weights = np.outer(stats.poisson.pmf(counts, self.crashes * years), np.ones(len(signs)))
        means = np.outer(0.88**counts, np.exp(self.move * signs.sum(axis=1)))
        deviations = np.sqrt(self.vol**2 * years + 0.08**2 * counts)[:, None] + 0 * means
        survival = np.exp(-self.default * years)
        weights = np.append(survival * weights / weights.sum(), 1 - survival)
        means, deviations = np.append(means, 0.005), np.append(deviations, 0.2)
        return weights, means / (weights @ means), deviations

    def cdf(self, days, ratio):
        weights, means, deviations = self.parts(days)
        return weights @ stats.norm.cdf(np.log(ratio / means) / deviations + deviations / 2)

    def quantile(self, days, level):
        """Of the return."""
        ratio = optimize.brentq(lambda y: self.cdf(days, y) - level, 1e-4, 20)
        return ratio * np.exp(RATE * days / 365) - 1

    def moment(self, days, power):
        weights, means, deviations = self.parts(days)
        return weights @ (means**power * np.exp(power * (power - 1) * deviations**2 / 2))

    def deviation(self, days):
        return np.sqrt(self.moment(days, 2) - 1)

    def vix(self, days):
        weights, means, deviations = self.parts(days)
        return np.sqrt(-2 * weights @ (np.log(means) - deviations**2 / 2) * 365 / days)

    def puts(self, days, ratios):
        weights, means, deviations = self.parts(days)
        score = np.log(ratios[:, None] / means) / deviations + deviations / 2
        below, tilted = stats.norm.cdf(score), stats.norm.cdf(score - deviations)
        return (ratios[:, None] * below - means * tilted) @ weights

    def quotes(self, expiries=EXPIRIES, strikes=15, reach=2.5, spread=0.02, noise=0.0, seed=0):
        """`noise` is the deviation of the mids, in half-spreads."""
        rng, chains = np.random.default_rng(seed), []
        for days in expiries:
            ratios = np.exp(self.deviation(days) * np.linspace(-reach, 0.8 * reach, strikes))
            puts = self.puts(days, ratios)
            price = SPOT * np.concatenate([puts + 1 - ratios, puts])
            half = 0.5 * spread * (price + 0.2)
            mid = price + noise * half * rng.standard_normal(len(price))
            chain = {
                "expiry": DATE + pd.Timedelta(days=days),
                "type": np.repeat(["C", "P"], strikes),
                "strike": np.tile(ratios, 2) * SPOT * np.exp(RATE * days / 365),
                "bid": np.maximum(mid - half, 0.0),
                "ask": mid + half,
            }
            chains.append(pd.DataFrame(chain))
        market = {"spot": SPOT, "rate": RATE, "dividend_yield": 0.0, "style": "E"}
        return pd.concat(chains, ignore_index=True).assign(underlying="MADEUP", date=DATE, **market)

    def earnings(self):
        return pd.DataFrame({"date": [DATE + pd.Timedelta(days=day) for day in self.news]})

    def decile_error(self, density):
        """In percent of the true standard deviation."""
        levels, days = np.arange(1, 10) / 10, round(density.days)
        true = [self.quantile(days, level) for level in levels]
        return 100 * np.abs(density.quantile(levels) - true).mean() / self.deviation(days)


def worst_crossing(densities):
    """Of any one's calls over any later one's, in basis points of the forward."""
    ratios, calls = np.exp(np.linspace(-4, 2, 600))[:, None], []
    for density in sorted(densities, key=lambda density: density.days):
        gains = np.maximum(density.x * density.spot / density.forward - ratios, 0)
        calls.append(np.trapezoid(gains * density.pdf, density.x))
    return 1e4 * (np.maximum.accumulate(calls) - calls).max()
