"""Simulated panels with a known IPCA structure, for benchmarks and tests."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from optrisk.arrays import Floats, Ints
from optrisk.factors.panel import ReducedPanel, reduce_panel

KINDS = ("balanced", "unbalanced", "greeks")


@dataclass(frozen=True)
class Simulated:
    frame: pd.DataFrame  # period, asset, ret and the characteristics
    loadings: pd.DataFrame
    factors: Floats
    tested: str  # The characteristic whose loadings, and alpha, are set by `simulate`.

    @property
    def characteristics(self) -> list[str]:
        return list(self.loadings.index)

    def reduced(self) -> ReducedPanel:
        return reduce_panel(
            self.frame, returns="ret", time="period", characteristics=self.characteristics
        )


def simulate(
    kind: str,
    seed: int,
    *,
    periods: int = 120,
    assets: int = 100,
    factors: int = 3,
    alpha: float = 0.0,
    loading: float = 0.0,
    noise: float = 0.5,
    characteristics: int = 8,
) -> Simulated:
    """A panel with `assets` rows a period on average, in which the first factor has variance one.

    The tested characteristic has `alpha` and, on every factor, `loading`; no other has an alpha.

    - balanced: so many normal `characteristics`, with the constant; normal factors and errors.
    - unbalanced: the same, while the number of assets grows fourfold.
    - greeks: as many assets, with 15 ranked option characteristics. Volatility is persistent,
      factors and errors are skewed, and errors grow with vega.
    """
    generator = np.random.default_rng([seed, KINDS.index(kind)])
    growth = np.ones(periods) if kind == "balanced" else np.linspace(0.4, 1.6, periods)
    counts = np.rint(assets * growth).astype(np.int64)
    period = np.repeat(np.arange(periods), counts)
    if kind == "greeks":
        volatility = _persistent_volatility(generator, periods)
        table, tested = _ranked_greeks(generator, period, volatility), "gamma"
        shocks = _skewed(generator, (periods, factors)) * volatility[:, None]
        errors = _skewed(generator, len(period)) * volatility[period] * (1 + table["vega"])
    else:
        names, tested = [f"z{i}" for i in range(1, characteristics)], "z1"
        table = pd.DataFrame(generator.normal(0, 0.3, (len(period), len(names))), columns=names)
        shocks = generator.standard_normal((periods, factors))
        errors = generator.standard_normal(len(period))
    table["const"] = 1.0

    loadings = pd.DataFrame(float(loading), table.columns, range(factors))
    others = loadings.index != tested
    loadings.loc[others] = _distinct_loadings(generator, table.loc[:, others].to_numpy(), factors)
    series = (0.2 + shocks) * 0.6 ** np.arange(factors)
    systematic = np.vecdot(table.to_numpy() @ loadings.to_numpy(), series[period])
    frame = table.assign(
        period=period,
        asset=np.concatenate([np.arange(count) for count in counts]),
        ret=alpha * table[tested] + systematic + noise * errors,
    )
    return Simulated(frame, loadings, series, tested)


def _distinct_loadings(generator: np.random.Generator, values: Floats, factors: int) -> Floats:
    """Random loadings whose betas are orthonormal, so that every factor is really there."""
    loadings = generator.standard_normal((values.shape[1], factors))
    triangle = np.linalg.qr(values @ loadings / np.sqrt(len(values)), mode="r")
    return loadings @ np.linalg.inv(triangle)


def _skewed(generator: np.random.Generator, shape: int | tuple[int, int]) -> Floats:
    """Mean 0, variance 1 and skewness -1.4."""
    return (2 - generator.gamma(2, size=shape)) / np.sqrt(2)


def _persistent_volatility(generator: np.random.Generator, periods: int) -> Floats:
    """Its logarithm has autocorrelation 0.9 and standard deviation 0.5; its mean square is one."""
    level = generator.normal(0, 0.5, periods)
    for t in range(1, periods):
        level[t] = 0.9 * level[t - 1] + np.sqrt(1 - 0.9**2) * level[t]
    return np.exp(level - 0.5**2)


def _ranked_greeks(generator: np.random.Generator, period: Ints, level: Floats) -> pd.DataFrame:
    """Out-of-the-money options on a skewed surface: ranks, and ranks times a put dummy."""
    put = generator.random(len(period)) < 2 / 3
    years = (
        generator.choice([1, 2, 3, 6, 9, 12], len(period), p=[0.22, 0.25, 0.17, 0.14, 0.12, 0.1])
        / 12
    )
    size = 0.01 + 0.49 * generator.random(len(period)) ** 2
    side = np.where(put, -1.0, 1.0)
    d1 = side * ndtri(size)
    term = generator.normal(0, 0.15, len(level))[period] * (years - 0.25)
    volatility = 0.2 * np.sqrt(level[period]) * np.exp(0.2 * d1 + 0.03 * d1**2 + term)
    total = volatility * np.sqrt(years)
    price = side * (size - np.exp(total**2 / 2 - d1 * total) * ndtr(side * (d1 - total)))
    bell = np.exp(-(d1**2) / 2)
    greeks = {
        "delta": side * size,
        "ttm": years,
        "embed_lev": size / price,
        "theta": -bell * volatility / np.sqrt(years),
        "impvol": volatility,
        "gamma": bell / total,
        "vega": bell * np.sqrt(years),
    }
    ranks = pd.DataFrame(greeks).groupby(period).rank(pct=True) - 0.5
    table = ranks.join(ranks.mul(put, axis=0).add_suffix(":put"))
    return table - table.groupby(period).transform("mean")
