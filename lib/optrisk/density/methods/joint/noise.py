"""How far a mid may lie from the true price.

A sound quote's error is normal, with one part that varies from quote to quote (with its spread or,
without spreads, its price) and one that does not (the tick). A stale quote's price is anywhere in
its spread, with Cauchy tails beyond. The two variances and the share of stale quotes are estimated
for each chain.
"""

import math
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.methods.joint.compiling import vectorised
from optrisk.density.methods.joint.elementary import exponentiate, take_logs
from optrisk.density.methods.joint.screening import (
    PRICE,
    UPPER_BOUND,
    ChainTerms,
    Quotes,
    time_value,
)
from optrisk.numerics.median import median
from optrisk.options.discount import RATE_ERROR
from optrisk.options.parity import PREMIUM_ERROR

# Standard deviations, in half-spreads.
SPREAD_NOISE = 0.28  # A first guess at the varying part,
TICK_NOISE = 0.25  # and at the constant part, in the chain's tightest half-spread.
UNIFORM_NOISE = 0.6  # About that of a price anywhere in the spread.
BOUND_NOISE = 0.5
PRICE_NOISE = 1e-4  # The least, relative to price, that prices without spreads are taken to have.

EDGE, WALL = 0.9, 0.1  # The likelihood falls away from this many half-spreads, on this scale.
STALE_SHARE, STALE_WEIGHT = 0.02, 20.0  # The prior share, and how many quotes it is worth.
# How many quotes the first guesses at the variances are worth, with spreads and without.
SPREAD_PRIOR_WEIGHT, PRICE_PRIOR_WEIGHT = 4.0, 0.3
# Generous values to start from: multiples of those guesses, and the share of stale quotes.
START_VARYING, START_CONSTANT, START_PRICE_VARYING, START_STALE = 2.5, 2.0, 1e3, 0.05
# Without spreads, the noise starts at the prices' roughness, within these shares of the dearest.
ROUGHNESS_TO_NOISE, LEAST_START_NOISE, MOST_START_NOISE = 1.2, 0.003, 0.25
WALL_GROWTH = 9  # The wall's squared scale grows by this times the variance that overflows.
# A flat error's density is exp(-SIXTH_POWER u⁶) in standard deviations u. Its area exceeds that of
# the normal's exp(-u²/2) by the share FLAT_AREA.
SIXTH_POWER, FLAT_AREA = 0.0323, 0.31
LEAST_REVISION = 0.01  # One step shrinks a variance by this factor at most.


class NoisePrior(NamedTuple):
    """First guesses at the parts of each quote's variance."""

    varying: Floats
    constant: float
    weight: float  # How many quotes those guesses are worth.
    discount_error: float  # The relative error of an intrinsic value.


class Noise(NamedTuple):
    """Multiples of the prior's variances, and the share of stale quotes."""

    varying: float
    constant: float
    stale: float


class Misses(NamedTuple):
    loss: float  # Minus the log likelihood.
    residual: Floats
    price_gradient: Floats  # -∂loss/∂price
    weight: Floats  # The curvature of a parabola that touches the loss there.
    sound: Floats  # The chance that the quote is not stale.


@vectorised
def _roughness(quotes: Quotes) -> float:
    """A high guess at the noise in prices, from their second differences across strikes."""
    bends, count = np.empty(len(quotes.row)), 0
    for i in range(1, len(quotes.row) - 1):
        usable = quotes.kind[i - 1] == quotes.kind[i] == quotes.kind[i + 1] == PRICE
        if usable and quotes.is_call[i - 1] == quotes.is_call[i + 1]:
            low, high = quotes.strikes[quotes.row[i - 1]], quotes.strikes[quotes.row[i + 1]]
            share = (quotes.strikes[quotes.row[i]] - low) / (high - low)
            chord = (1 - share) * quotes.mid[i - 1] + share * quotes.mid[i + 1]
            bends[count] = abs(chord - quotes.mid[i])
            count += 1
    return ROUGHNESS_TO_NOISE * median(bends[:count]) if count else 0.0


@vectorised
def first_noise(quotes: Quotes, terms: ChainTerms) -> tuple[NoisePrior, Noise]:
    """The prior for a chain's noise, and a generous value to start from."""
    varying = np.empty(len(quotes.row))
    tightest, dearest = math.inf, 1e-8
    for i in range(len(varying)):
        if quotes.has_spreads:
            varying[i] = (SPREAD_NOISE * quotes.half_spread[i]) ** 2
        else:
            varying[i] = (PRICE_NOISE * quotes.mid[i]) ** 2
        if quotes.kind[i] == PRICE:
            tightest = min(tightest, quotes.half_spread[i])
            dearest = max(dearest, time_value(quotes, i))
    # Parity cannot check the rate of an American chain.
    discount_error = RATE_ERROR * terms.years if terms.american else 0.0
    if quotes.has_spreads:
        prior = NoisePrior(
            varying, (TICK_NOISE * tightest) ** 2, SPREAD_PRIOR_WEIGHT, discount_error
        )
        return prior, Noise(START_VARYING, START_CONSTANT, START_STALE)
    prior = NoisePrior(varying, (PRICE_NOISE * dearest) ** 2, PRICE_PRIOR_WEIGHT, discount_error)
    guess = min(max(_roughness(quotes), LEAST_START_NOISE * dearest), MOST_START_NOISE * dearest)
    return prior, Noise(START_PRICE_VARYING, guess**2 / prior.constant, START_STALE)


@vectorised
def _constant_part(quotes: Quotes, variance: float, i: int) -> float:
    """Rounding cannot take a price out of its spread, so this part is held within it."""
    if quotes.has_spreads:
        return 1 / (1 / variance + 1 / (UNIFORM_NOISE * quotes.half_spread[i]) ** 2)
    return variance


@vectorised
def error_variances(quotes: Quotes, prior: NoisePrior, noise: Noise, inflation: float) -> Floats:
    """Each sound quote's variance. Early steps add the share `inflation` of its time value."""
    variance, constant = np.empty(len(quotes.row)), noise.constant * prior.constant
    for i in range(len(variance)):
        premium, value = quotes.premium[i], time_value(quotes, i)
        intrinsic = quotes.mid[i] - premium - value
        variance[i] = (PREMIUM_ERROR * premium) ** 2 + (prior.discount_error * intrinsic) ** 2
        variance[i] += quotes.doubt[i] ** 2 + inflation**2 * (value**2 + premium**2)
        if quotes.kind[i] == UPPER_BOUND:
            variance[i] += (BOUND_NOISE * quotes.half_spread[i]) ** 2
        else:
            variance[i] += noise.varying * prior.varying[i] + _constant_part(quotes, constant, i)
    return variance


@vectorised
def misses(quotes: Quotes, prices: Floats, variance: Floats, stale: float) -> Misses:
    """The likelihood of residual r is (1 - stale) Normal(r) + stale wall(r) / ∫wall.

    wall(r) = 1 / (1 + (e/c)²), where e is how far r lies beyond the edge of the spread. It also
    multiplies the normal of a quote with a spread, since a sound price lies within it. The scale
    c grows where the noise is more than the spread can hold.
    """
    size = len(prices)
    residual, price_gradient = np.empty(size), np.empty(size)
    weight, sound, likelihood = np.empty(size), np.empty(size), np.empty(size)
    kind, half_spread, flatness = quotes.kind, quotes.half_spread, quotes.flatness
    for i in range(size):
        miss, flat = quotes.mid[i] - prices[i], flatness[i]
        bound = min(miss + (1 - 2 * WALL) * half_spread[i], 0.0) if kind[i] == UPPER_BOUND else 0.0
        residual[i] = miss if kind[i] == PRICE else bound
        square = residual[i] ** 2 / variance[i]
        sound[i] = -(0.5 * (1 - flat) + flat * SIXTH_POWER * square**2) * square
    exponentiate(sound)
    for i in range(size):  # It has no early exit, so that it vectorises.
        half, miss, flat, is_price = half_spread[i], residual[i], flatness[i], kind[i] == PRICE
        edge, scale = (EDGE * half, WALL * half) if is_price else (0.0, half)
        beyond, precision = max(abs(miss) - edge, 0.0), 1 / variance[i]
        breadth = scale**2 + WALL_GROWTH * max(variance[i] - (UNIFORM_NOISE * half) ** 2, 0.0)
        wall = breadth / (breadth + beyond**2)
        if_stale = stale * wall / (2 * edge + math.pi * math.sqrt(breadth))
        if_sound = (1 - stale) * sound[i] / (1 + FLAT_AREA * flat)
        if_sound *= (wall if edge > 0.0 else 1.0) * math.sqrt(precision / (2 * math.pi))
        chance = if_sound / (if_sound + if_stale)
        steep = flat * SIXTH_POWER * (miss**2 * precision) ** 2
        normal = chance * precision if (miss < 0.0) | is_price else 0.0
        walled = (1.0 if edge > 0.0 else 1 - chance) * 2 * wall / breadth if beyond > 0.0 else 0.0
        pull = normal * miss * (1 - flat + 6 * steep) + walled * math.copysign(beyond, miss)
        counts = is_price | (kind[i] == UPPER_BOUND)
        likelihood[i], sound[i] = (if_sound + if_stale, chance) if counts else (1.0, 0.0)
        weight[i] = normal * (1 - flat + 30 * steep) + walled if counts else 0.0
        price_gradient[i] = pull if counts else 0.0
    take_logs(likelihood)
    loss = 0.0
    for i in range(size):
        loss -= likelihood[i]
    return Misses(loss, residual, price_gradient, weight, sound)


@vectorised
def revised_noise(
    quotes: Quotes, prior: NoisePrior, noise: Noise, missed: Misses, price_variances: Floats
) -> Noise:
    """A step toward the noise of greatest evidence.

    Each part is multiplied by the squared residuals that it accounts for, over the degrees of
    freedom that the fit leaves it. `price_variances` are the fit's own, at each strike.
    """
    variance, unheld = error_variances(quotes, prior, noise, 0.0), noise.constant * prior.constant
    varying_squares, constant_squares = prior.weight / noise.varying, prior.weight / noise.constant
    varying_freedom = constant_freedom = prior.weight
    stale, count = STALE_SHARE * STALE_WEIGHT, STALE_WEIGHT
    for i in range(len(variance)):
        if quotes.kind[i] != PRICE:
            continue
        square = missed.sound[i] * missed.residual[i] ** 2 / variance[i]
        leverage = missed.weight[i] * price_variances[quotes.row[i]]
        freedom = missed.sound[i] * max(1 - leverage, 0.0)
        varying = noise.varying * prior.varying[i] / variance[i]
        constant = _constant_part(quotes, unheld, i) ** 2 / (unheld * variance[i])
        varying_squares += varying * square
        varying_freedom += varying * freedom
        constant_squares += constant * square
        constant_freedom += constant * freedom
        stale += 1 - missed.sound[i]
        count += 1
    return Noise(
        noise.varying * max(varying_squares / varying_freedom, LEAST_REVISION),
        noise.constant * max(constant_squares / constant_freedom, LEAST_REVISION),
        stale / count,
    )


@vectorised
def noise_penalty(prior: NoisePrior, noise: Noise) -> float:
    """Minus the log prior of `noise`: scaled inverse chi-squared variances and a beta share."""
    variances = math.log(noise.varying * noise.constant) + 1 / noise.varying + 1 / noise.constant
    share = STALE_SHARE * math.log(noise.stale) + (1 - STALE_SHARE) * math.log(1 - noise.stale)
    return 0.5 * prior.weight * variances - STALE_WEIGHT * share
