"""The compiled steps around one chain's fits: a first guess, their likelihood and their average."""

import math

import numpy as np
from numba.typed import List

from optrisk.arrays import Bools, Floats
from optrisk.density.methods.joint.compiling import internal
from optrisk.density.methods.joint.noise import (
    Noise,
    NoisePrior,
    error_variances,
    first_noise,
    misses,
)
from optrisk.density.methods.joint.screening import (
    CORRUPT,
    PRICE,
    UPPER_BOUND,
    ChainTerms,
    Quotes,
    priced_range,
    revise_premia,
)
from optrisk.density.methods.joint.solver import normal_equations, quote_prices
from optrisk.density.methods.joint.start import central_vol
from optrisk.density.methods.joint.summary import summarise
from optrisk.numerics.compiled import kernel

FEWEST_QUOTES = 4
MOST_TOTAL_VOL = 4.0
LEAST_KEPT = 0.5  # The share of usable quotes on which a fit must rest.
# A pooled fit is one mode. Its curvature overstates what the quotes tell where some may be stale,
# and understates it where errors are flat. These change its errors, by the share of such quotes.
STALE_WIDENING, FLAT_NARROWING, MOST_WIDER = 2.2, 0.4, 0.4
POOLED_NARROWING = 0.12  # The noise is known better from a whole day.
ROUGH_SPACING = 0.8  # Deviations between the strikes of the first early-exercise premia.

FITTED, NO_FORWARD, TOO_FEW, NO_TIME_VALUE, TOO_VOLATILE = range(5)
UNCONVERGED, CONTRADICTORY, CROSSING = range(5, 8)
REASONS = {
    NO_FORWARD: "its dividends are worth more than the spot",
    TOO_FEW: f"fewer than {FEWEST_QUOTES} usable quotes with a bid and an ask",
    NO_TIME_VALUE: "the quotes show no time value beyond their spreads",
    TOO_VOLATILE: f"total volatility is above {MOST_TOTAL_VOL:g}",
    UNCONVERGED: "the fit did not converge",
    CONTRADICTORY: "the quotes contradict each other: no density fits most of them",
    CROSSING: "its prices cross those of other expiries; --separate fits it alone",
}


@kernel
def first_guess(quotes: Quotes, terms: ChainTerms) -> tuple[int, NoisePrior, Noise, float]:
    """Whether the chain can be fitted, its noise, and its total volatility."""
    noise_prior, noise = first_noise(quotes, terms)
    if not terms.forward > 0.0:
        return NO_FORWARD, noise_prior, noise, math.nan
    if priced_range(quotes)[0] < FEWEST_QUOTES:
        return TOO_FEW, noise_prior, noise, math.nan
    total_vol = central_vol(quotes, error_variances(quotes, noise_prior, noise, 0.0))
    if terms.american and total_vol > 0.0:
        revise_premia(quotes, np.full(len(quotes.strikes), total_vol), terms, ROUGH_SPACING)
        total_vol = central_vol(quotes, error_variances(quotes, noise_prior, noise, 0.0))
    if not total_vol < MOST_TOTAL_VOL:
        return TOO_VOLATILE if total_vol > 0.0 else NO_TIME_VALUE, noise_prior, noise, math.nan
    return FITTED, noise_prior, noise, total_vol


@kernel
def likelihood_at(
    modes: List, index: int, quotes: Quotes, noise_prior: NoisePrior, noise: Noise
) -> tuple[Floats, Floats, Floats, float, Floats]:
    """One fit's parameters; and there, the quotes' information, gradient, loss and weights."""
    point, variance = modes[index].point, error_variances(quotes, noise_prior, noise, 0.0)
    missed = misses(quotes, quote_prices(point, quotes), variance, noise.stale)
    information, gradient = normal_equations(point, modes[index].jacobian, quotes, missed)
    return point.parameters, information, gradient, missed.loss, missed.weight


@internal
def _tally(quotes: Quotes, prices: Floats, sound: Floats, screened: Bools) -> int:
    """How many prices the fit rests on. Mark the quotes that are corrupt or set aside as stale."""
    kept = 0
    for i in range(len(prices)):
        outside = abs(prices[i] - quotes.mid[i]) > quotes.half_spread[i]
        stale = quotes.kind[i] in (PRICE, UPPER_BOUND) and outside and sound[i] < 0.5
        kept += quotes.kind[i] == PRICE and not stale
        screened[i] = quotes.kind[i] == CORRUPT or stale
    return kept


@kernel
def average(
    modes: List,
    weights: Floats,
    quotes: Quotes,
    tail_level: float,
    pooled: float,
    curves: Floats,
    bands: Floats,
    prices: Floats,
    screened: Bools,
) -> tuple[int, float]:
    """Fill the last four. Return the status, and the fitted forward over the first."""
    usable, lowest, highest = priced_range(quotes)
    fitted, sound = np.zeros(len(prices)), np.zeros(len(prices))
    for index in range(len(modes)):
        if weights[index] > 0.0:
            own = quote_prices(modes[index].point, quotes)
            for i in range(len(prices)):
                fitted[i] += weights[index] * own[i]
                sound[i] += weights[index] * modes[index].missed.sound[i]
    if _tally(quotes, fitted, sound, screened) < max(FEWEST_QUOTES, LEAST_KEPT * usable):
        return CONTRADICTORY, 1.0
    wider = 0.0
    for i in range(len(prices)):
        prices[i] = fitted[i]
        wider += pooled * (STALE_WIDENING * screened[i] - FLAT_NARROWING * quotes.flatness[i])
    wider = min(wider / usable - POOLED_NARROWING * pooled, MOST_WIDER)
    forward = summarise(modes, weights, (lowest, highest), tail_level, pooled, wider, curves, bands)
    return FITTED, forward
