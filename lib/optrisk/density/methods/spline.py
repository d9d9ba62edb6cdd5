"""`spline`: a cubic spline through implied volatilities, flat outside the quoted strikes.

The paper's "Constant" or IVSPL. Exact quotes are interpolated. Real midpoints are rounded to ticks,
and a spline forced through them has a density of alternating spikes, so noisy ones are smoothed.
`as_published` forces it through them all the same.
"""

import math
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats, Ints
from optrisk.density.batch import Fits
from optrisk.density.methods.smile import (
    Smiles,
    flag_misses,
    implied_smiles,
    literal_smiles,
    noise_scale,
    outlier_weight,
    quote_moneyness,
)
from optrisk.density.methods.smile_density import density_fits, grid, quote_prices, smile_cdf
from optrisk.density.methods.smoothing import evaluate, smooth
from optrisk.numerics.compiled import kernel
from optrisk.options.chains import Chains

PENALTIES = 10.0 ** np.arange(-7.0, 5.1, 0.5)  # From interpolation to a straight line.
NEGATIVE_MASS = 0.002  # Allowed between the quoted strikes.
CORNER = 0.25  # The corner at an outer strike is rounded over this many total volatilities.
SHARP = 1e-12


class Splines(NamedTuple):
    """Knots, values and second derivatives, laid out as in `Smiles`."""

    starts: Ints
    knots: Floats
    value: Floats
    curvature: Floats


def fit(chains: Chains, as_published: bool = False) -> Fits:
    smiles, splines, status = fit_splines(chains, as_published)
    x, edges = grid(smiles)
    corner = SHARP if as_published else CORNER
    with np.errstate(all="ignore"):
        _, cdf = smile_on_rows(splines, edges, corner)
        vol, _ = smile_at(splines, chains.starts, quote_moneyness(chains), corner)
        return density_fits(chains, x, cdf, quote_prices(chains, vol), status, as_published)


def fit_splines(chains: Chains, as_published: bool = False) -> tuple[Smiles, Splines, Ints]:
    """Each chain's smile, the spline through it, and its status."""
    if as_published:
        smiles, status = literal_smiles(chains)
        curvature = _interpolate_all(smiles.starts, smiles.moneyness, smiles.vol)
        return smiles, Splines(smiles.starts, smiles.moneyness, smiles.vol, curvature), status
    smiles, status = implied_smiles(chains)
    splines = Splines(smiles.starts, smiles.moneyness, *_fit_all(*smiles))
    flag_misses(status, smiles, splines.value)
    return smiles, splines, status


def smile_at(
    splines: Splines, starts: Ints, k: Floats, corner: float = CORNER
) -> tuple[Floats, Floats]:
    """Total volatility and CDF at moneyness `k`, of which chain i owns starts[i]:starts[i + 1]."""
    return _evaluate_all(*splines, starts, k, corner)


def smile_on_rows(splines: Splines, k: Floats, corner: float = CORNER) -> tuple[Floats, Floats]:
    """`smile_at` for one row of moneyness a chain."""
    vol, cdf = smile_at(splines, np.arange(len(k) + 1) * k.shape[1], k.ravel(), corner)
    return vol.reshape(k.shape), cdf.reshape(k.shape)


@kernel
def _negative_mass(k: Floats, value: Floats, curvature: Floats) -> float:
    """How far the CDF falls in all, on its way from 0 to 1; NaN if a volatility is negative."""
    steps = max(2, 100 // len(k))
    fallen = before = 0.0
    for i in range(len(k) - 1):
        for step in range(steps + (i == len(k) - 2)):
            at = k[i] + (k[i + 1] - k[i]) * step / steps
            vol, slope = evaluate(k, value, curvature, at)
            cdf = smile_cdf(at, vol, slope)
            fallen += (abs(before - cdf) + before - cdf) / 2
            before = cdf
    return fallen + max(before - 1, 0.0)


@kernel
def _fit_one(
    k: Floats, vol: Floats, error: Floats, scale: float, value: Floats, curvature: Floats
) -> None:
    """Take the likeliest penalty, discount outliers, then smooth on until no arbitrage is left."""
    n = len(k)
    variance, miss = np.empty(n), np.empty(n)
    for i in range(n):
        variance[i] = error[i] ** 2
    chosen, reach = 0, len(PENALTIES)
    for _ in range(3):
        precision = 0.0
        for i in range(n):
            precision += 1 / variance[i]
        unit, best = scale**3 * precision / n, math.inf
        for rung in range(max(chosen - reach, 0), min(chosen + reach + 1, len(PENALTIES))):
            score = smooth(k, vol, variance, unit * PENALTIES[rung], value, curvature)
            if score < best - 1e-6:
                best, chosen = score, rung
        reach = 4  # Reweighting moves the best penalty little.
        for rung in range(chosen, len(PENALTIES)):
            smooth(k, vol, variance, unit * PENALTIES[rung], value, curvature)
            if _negative_mass(k, value, curvature) < NEGATIVE_MASS:
                break
        for i in range(n):
            miss[i] = abs(value[i] - vol[i]) / error[i]
        noise = noise_scale(miss)
        for i in range(n):
            variance[i] = error[i] ** 2 / outlier_weight(miss[i] / noise)


@kernel
def _fit_all(
    starts: Ints, k: Floats, vol: Floats, error: Floats, scale: Floats
) -> tuple[Floats, Floats]:
    value, curvature = np.empty(len(k)), np.empty(len(k))
    for chain in range(len(scale)):
        a, b = starts[chain], starts[chain + 1]
        if b > a:
            _fit_one(k[a:b], vol[a:b], error[a:b], scale[chain], value[a:b], curvature[a:b])
    return value, curvature


@kernel
def _interpolate_all(starts: Ints, k: Floats, vol: Floats) -> Floats:
    value, curvature, exact = np.empty(len(k)), np.empty(len(k)), np.zeros(len(k))
    for chain in range(len(starts) - 1):
        a, b = starts[chain], starts[chain + 1]
        if b > a:
            smooth(k[a:b], vol[a:b], exact[a:b], 0.0, value[a:b], curvature[a:b])
    return curvature


@kernel
def _ramp(distance: float, width: float) -> tuple[float, float]:
    """max(distance, 0) with its corner rounded within `width` of zero, and its slope."""
    slope = min(max((distance + width) / (2 * width), 0.0), 1.0)
    return (distance if slope == 1 else width * slope**2), slope


@kernel
def _evaluate_all(
    knot_starts: Ints,
    knots: Floats,
    value: Floats,
    curvature: Floats,
    starts: Ints,
    k: Floats,
    corner: float,
) -> tuple[Floats, Floats]:
    """A sharp corner where the smile turns flat would be a point mass, so it is rounded."""
    vol, cdf = np.empty(len(k)), np.empty(len(k))
    for chain in range(len(starts) - 1):
        a, b = knot_starts[chain], knot_starts[chain + 1]
        x, y, bend = knots[a:b], value[a:b], curvature[a:b]
        for i in range(starts[chain], starts[chain + 1]):
            vol[i] = cdf[i] = math.nan
            if b > a:
                widest = (x[-1] - x[0]) / 4
                below, leaving_low = _ramp(x[0] - k[i], min(corner * abs(y[0]), widest))
                above, leaving_high = _ramp(k[i] - x[-1], min(corner * abs(y[-1]), widest))
                vol[i], slope = evaluate(x, y, bend, k[i] + below - above)
                cdf[i] = smile_cdf(k[i], vol[i], slope * (1 - leaving_low - leaving_high))
    return vol, cdf
