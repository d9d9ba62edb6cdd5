"""Tests of density forecasts by their probability integral transforms (PITs)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import chdtrc, ndtri

from optrisk.arrays import Floats
from optrisk.errors import FitError, InsufficientData

# An outcome beyond a density's support has a PIT of 0 or 1, and no normal score.
CLIP = 1e-6


@dataclass(frozen=True)
class Berkowitz:
    """The null is that Φ⁻¹(PIT) is independent and standard normal, against a Gaussian AR(1)."""

    statistic: float  # The likelihood ratio, chi-squared with 3 degrees of freedom.
    pvalue: float
    independence_pvalue: float  # Of the autocorrelation alone.
    mean: float
    deviation: float  # Of the innovations.
    autocorrelation: float
    clipped: int  # PITs within CLIP of 0 or 1.


def berkowitz(pits: Floats) -> Berkowitz:
    """Berkowitz's (2001) test, by exact likelihood, of forecasts in order that do not overlap."""
    if len(pits) < 4:
        raise InsufficientData(f"Berkowitz's test needs 4 forecasts; there are {len(pits)}.")
    scores = ndtri(np.clip(pits, CLIP, 1 - CLIP))
    if np.ptp(scores) == 0:
        raise FitError("Every forecast has the same PIT.")
    search = minimize_scalar(
        lambda rho: -_profile(scores, rho)[0], bounds=(-0.9999, 0.9999), method="bounded"
    )
    if not search.success:
        raise FitError(f"Berkowitz's likelihood did not converge: {search.message}")
    best, mean, variance = _profile(scores, search.x)
    statistic = 2 * best + scores @ scores
    independence = max(2 * (best - _profile(scores, 0.0)[0]), 0.0)
    return Berkowitz(
        statistic=float(statistic),
        pvalue=float(chdtrc(3, statistic)),
        independence_pvalue=float(chdtrc(1, independence)),
        mean=mean,
        deviation=math.sqrt(variance),
        autocorrelation=float(search.x),
        clipped=int(np.sum((pits < CLIP) | (pits > 1 - CLIP))),
    )


def _profile(scores: Floats, rho: float) -> tuple[float, float, float]:
    """The AR(1) log likelihood less its constant, and the mean and variance that maximise it."""
    first = math.sqrt(1 - rho**2)
    whitened = np.append(first * scores[0], scores[1:] - rho * scores[:-1])
    constant = np.append(first, np.full(len(scores) - 1, 1 - rho))
    mean = float(constant @ whitened / (constant @ constant))
    variance = float(np.mean((whitened - mean * constant) ** 2))
    return math.log(first) - 0.5 * len(scores) * (math.log(variance) + 1), mean, variance


def empirical_cdf(pits: Floats) -> Floats:
    """The share of PITs at or below each."""
    return np.searchsorted(np.sort(pits), pits, side="right") / len(pits)


def uniformity_line(pits: Floats) -> tuple[float, float]:
    """Intercept and slope of the empirical CDF on the PITs: 0 and 1 if they are uniform."""
    slope, intercept = np.polyfit(pits, empirical_cdf(pits), 1)
    return float(intercept), float(slope)


def uniformity_tests(pits: Floats) -> dict[str, float]:
    """Every test of PITs that are in order of time, by its column's name."""
    test = berkowitz(pits)
    intercept, slope = uniformity_line(pits)
    return {
        "clipped": test.clipped,
        "intercept": intercept,
        "slope": slope,
        "berkowitz_lr": test.statistic,
        "berkowitz_p": test.pvalue,
        "independence_p": test.independence_pvalue,
    }
