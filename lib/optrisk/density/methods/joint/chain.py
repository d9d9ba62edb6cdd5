"""The compiled steps around one chain's fits: the search, their likelihood and their average."""

import math

import numpy as np
from numba.typed import List

from optrisk.arrays import Bools, Floats
from optrisk.density.methods.joint.compiling import entry, vectorised
from optrisk.density.methods.joint.noise import (
    Noise,
    NoisePrior,
    error_variances,
    first_noise,
    misses,
)
from optrisk.density.methods.joint.prior import Mixture
from optrisk.density.methods.joint.screening import (
    CORRUPT,
    PRICE,
    UPPER_BOUND,
    ChainTerms,
    Quotes,
    priced_range,
    revise_premia,
    screen,
)
from optrisk.density.methods.joint.search import Searched, search
from optrisk.density.methods.joint.solver import normal_equations, quote_prices
from optrisk.density.methods.joint.start import central_vol, smile_of
from optrisk.density.methods.joint.summary import summarise

FEWEST_QUOTES = 4
MOST_TOTAL_VOL = 4.0
LEAST_KEPT = 0.5  # The share of usable quotes on which a fit must rest.
# A pooled fit is one mode. Its curvature overstates what the quotes tell where some may be stale,
# and understates it where errors are flat. These change its errors, by the share of such quotes.
STALE_WIDENING, FLAT_NARROWING, MOST_WIDER = 2.2, 0.4, 0.4
POOLED_NARROWING = 0.12  # The noise is known better from a whole day.
LEAST_WEIGHT = 0.01  # Of a fit in the average, against the best one's.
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


@vectorised
def _status(quotes: Quotes, terms: ChainTerms, total_vol: float) -> int:
    if not terms.forward > 0.0:
        return NO_FORWARD
    if priced_range(quotes)[0] < FEWEST_QUOTES:
        return TOO_FEW
    if not total_vol < MOST_TOTAL_VOL:
        return TOO_VOLATILE if total_vol > 0.0 else NO_TIME_VALUE
    return FITTED


@entry
def fit_alone(
    strike: Floats, is_call: Bools, bid: Floats, ask: Floats, terms: ChainTerms, mixture: Mixture
) -> tuple[int, Quotes, NoisePrior, float, Searched | None]:
    """The status, the screened quotes, their noise and total volatility, and any fits."""
    quotes = screen(strike, is_call, bid, ask, terms)
    noise_prior, noise = first_noise(quotes, terms)
    smile = smile_of(quotes, error_variances(quotes, noise_prior, noise, 0.0))
    total_vol = central_vol(smile)
    if terms.american and total_vol > 0.0:
        revise_premia(quotes, np.full(len(quotes.strikes), total_vol), terms, ROUGH_SPACING)
        smile = smile_of(quotes, error_variances(quotes, noise_prior, noise, 0.0))
        total_vol = central_vol(smile)
    status, found = _status(quotes, terms, total_vol), None
    if status == FITTED:
        found = search(quotes, terms, mixture, noise_prior, noise, smile, total_vol)
    return status, quotes, noise_prior, total_vol, found


@entry
def likelihood_at(
    modes: List, index: int, quotes: Quotes, noise_prior: NoisePrior, noise: Noise
) -> tuple[Floats, Floats, Floats, float, Floats]:
    """One fit's parameters; and there, the quotes' information, gradient, loss and weights."""
    point, variance = modes[index].point, error_variances(quotes, noise_prior, noise, 0.0)
    missed = misses(quotes, quote_prices(point, quotes), variance, noise.stale)
    information, gradient = normal_equations(point, modes[index].jacobian, quotes, missed)
    return point.parameters.copy(), information, gradient, missed.loss, missed.weight


@vectorised
def _tally(quotes: Quotes, prices: Floats, sound: Floats, screened: Bools) -> int:
    """How many prices the fit rests on. Mark the quotes that are corrupt or set aside as stale."""
    kept = 0
    for i in range(len(prices)):
        outside = abs(prices[i] - quotes.mid[i]) > quotes.half_spread[i]
        stale = quotes.kind[i] in (PRICE, UPPER_BOUND) and outside and sound[i] < 0.5
        kept += quotes.kind[i] == PRICE and not stale
        screened[i] = quotes.kind[i] == CORRUPT or stale
    return kept


@vectorised
def _weights(count: int, evidence: Floats, latest: int, pooled: float) -> Floats:
    """The posterior probability of each fit, without the negligible."""
    weights, best, total = np.zeros(count), -math.inf, 0.0
    for i in range(len(evidence)):
        best = max(best, evidence[i])
    for i in range(len(evidence)):
        weights[i] = math.exp(evidence[i] - best)
        total += weights[i]
    most = kept = 0.0
    for i in range(count):
        weights[i] = weights[i] * (1 - pooled) / total + (pooled if i == latest else 0.0)
        most = max(most, weights[i])
    for i in range(count):
        weights[i] = max(weights[i] / most - LEAST_WEIGHT, 0.0)
        kept += weights[i]
    for i in range(count):
        weights[i] /= kept
    return weights


@vectorised
def _is_sound(curves: Floats) -> bool:
    """All are finite, and the first rises."""
    faults = 0
    for k in range(curves.shape[1]):
        faults += k > 0 and not curves[0, k] > curves[0, k - 1]
        for row in range(len(curves)):
            faults += not math.isfinite(curves[row, k])
    return faults == 0


@entry
def average(
    modes: List,
    evidence: Floats,
    latest: int,
    quotes: Quotes,
    tail_level: float,
    pooled: float,
    curves: Floats,
    bands: Floats,
    prices: Floats,
    screened: Bools,
) -> tuple[int, float]:
    """Fill the last four. Return the status, and the fitted forward over the first.

    The first fits have `evidence` alone, and `pooled` is the weight of fit `latest`.
    """
    weights = _weights(len(modes), evidence, latest, pooled)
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
    return FITTED if _is_sound(curves) else UNCONVERGED, forward
