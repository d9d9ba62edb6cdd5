"""Risk metrics (Eq. 18-23) of a density of x = S_T/S that is linear between grid points."""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.numerics.compiled import kernel

DECILES = [f"q{level}" for level in range(10, 100, 10)]
METRICS = ["mean", "vol", "skew", "kurt", "var", "es", "lpm", "upm", "avar", *DECILES]
NORMAL_95 = 1.6448536269514722  # A 90% band reaches so many standard errors.
_COUNT = len(METRICS)


@kernel
def cumulative(x: Floats, pdf: Floats) -> Floats:
    """The CDF at each grid point, by the trapezium rule."""
    cdf = np.zeros(len(x))
    for i in range(1, len(x)):
        cdf[i] = cdf[i - 1] + 0.5 * (pdf[i] + pdf[i - 1]) * (x[i] - x[i - 1])
    return cdf


@kernel
def cdf_at(x: Floats, pdf: Floats, cdf: Floats, point: float) -> float:
    """The probability that S_T/S is at most `point`."""
    if point <= x[0]:
        return 0.0
    for i in range(len(x) - 1):
        if point < x[i + 1]:
            step = point - x[i]
            slope = (pdf[i + 1] - pdf[i]) / (x[i + 1] - x[i])
            return cdf[i] + step * (pdf[i] + 0.5 * slope * step)
    return 1.0 if point >= x[-1] else math.nan


@kernel
def quantile(x: Floats, pdf: Floats, cdf: Floats, level: float) -> float:
    """The least S_T/S at which the CDF, quadratic within each cell, reaches `level`."""
    for i in range(len(x) - 1):
        if cdf[i + 1] >= level:
            rest = level - cdf[i]
            slope = (pdf[i + 1] - pdf[i]) / (x[i + 1] - x[i])
            root = math.sqrt(max(pdf[i] * pdf[i] + 2.0 * slope * rest, 0.0))
            return x[i] + 2.0 * rest / (pdf[i] + root)
    return x[-1]


@kernel
def put_value(x: Floats, pdf: Floats, cdf: Floats, strike: float) -> float:
    """E[max(strike - x, 0)], which is the integral of the CDF up to `strike`."""
    value = max(strike - x[-1], 0.0)
    for i in range(len(x) - 1):
        step = min(strike, x[i + 1]) - x[i]
        if step <= 0.0:
            break
        slope = (pdf[i + 1] - pdf[i]) / (x[i + 1] - x[i])
        value += step * (cdf[i] + step * (0.5 * pdf[i] + slope * step / 6.0))
    return value


@kernel
def expected_shortfall(x: Floats, pdf: Floats, cdf: Floats, level: float) -> float:
    """Eq. 19: the mean loss in the worst `level` of outcomes, VaR + put(quantile) / level."""
    cut = quantile(x, pdf, cdf, level)
    return 1.0 - cut + put_value(x, pdf, cdf, cut) / level


@kernel
def moments(x: Floats, pdf: Floats) -> tuple[float, float, float, float, float, float]:
    """Eq. 20-23 for the return x - 1: mean, deviation, skewness, kurtosis, LPM and UPM."""
    last = len(x) - 1
    mass = np.empty(len(x))
    mean = 0.0
    for i in range(len(x)):
        mass[i] = 0.5 * pdf[i] * (x[min(i + 1, last)] - x[max(i - 1, 0)])
        mean += mass[i] * (x[i] - 1.0)
    second = third = fourth = lower = upper = 0.0
    for i in range(len(x)):
        gain = x[i] - 1.0
        square = (gain - mean) ** 2
        second += mass[i] * square
        third += mass[i] * square * (gain - mean)
        fourth += mass[i] * square * square
        lower += mass[i] * min(gain, 0.0) ** 2
        upper += mass[i] * max(gain, 0.0) ** 2
    return mean, math.sqrt(second), third / second**1.5, fourth / second**2, lower, upper


@kernel
def risk_metrics(x: Floats, pdf: Floats, years: Floats, tail_level: float) -> Floats:
    """A row of `METRICS` for each row of normalised densities."""
    table = np.empty((len(x), _COUNT))
    for chain in range(len(x)):
        grid, density, row = x[chain], pdf[chain], table[chain]
        cdf = cumulative(grid, density)
        row[0], deviation, row[2], row[3], row[6], row[7] = moments(grid, density)
        row[1] = deviation / math.sqrt(years[chain])
        row[4] = 1.0 - quantile(grid, density, cdf, tail_level)
        row[5] = expected_shortfall(grid, density, cdf, tail_level)
        row[8] = row[7] - row[6]
        for decile in range(1, 10):
            row[8 + decile] = quantile(grid, density, cdf, decile / 10.0) - 1.0
    return table


def normalise(x: Floats, pdf: Floats) -> tuple[Floats, Floats]:
    """Clip each row at zero and rescale it to one. Also return its mass before rescaling."""
    with np.errstate(all="ignore"):  # Rows of failed fits may hold anything.
        clipped = np.maximum(pdf, 0.0)
        mass = np.asarray(np.trapezoid(clipped, x, axis=-1))
        return clipped / mass[..., None], mass
