"""How far a mid may lie from the true price.

A sound quote's error is normal, with one part that varies from quote to quote (with its spread or,
without spreads, its price) and one that does not (the tick). A stale quote's error is Cauchy. The
two variances and the share of stale quotes are estimated for each chain.
"""

import math
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats
from optrisk.compiled import kernel
from optrisk.density.forward import median
from optrisk.density.joint.quotes import PRICE, UPPER_BOUND, Quotes, time_value

STALE_SHARE, STALE_WEIGHT = 0.02, 20.0  # The prior share, and how many quotes it is worth.
BOUND_SLACK = 0.6  # A zero bid says nothing until the price passes this share of the ask.


class NoisePrior(NamedTuple):
    """Each part's typical variance for each quote, and how many quotes that guess is worth."""

    varying: Floats
    constant: float
    weight: float
    premium_doubt: float


class Noise(NamedTuple):
    """Multiples of the prior's variances, and the share of stale quotes."""

    varying: float
    constant: float
    stale: float


class Misses(NamedTuple):
    loss: float  # Minus the log likelihood.
    residual: Floats
    weight: Floats  # ∂loss/∂residual over the residual.
    sound: Floats  # The chance that the quote is not stale.


@kernel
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
    return 1.2 * median(bends[:count]) if count else 0.0


@kernel
def first_noise(quotes: Quotes, tune: Floats) -> tuple[NoisePrior, Noise]:
    """The prior for a chain's noise, and a generous value to start from."""
    varying = np.empty(len(quotes.row))
    tightest, dearest = math.inf, 1e-8
    for i in range(len(varying)):
        size = tune[0] * quotes.half_spread[i] if quotes.has_spreads else 1e-4 * quotes.mid[i]
        varying[i] = size**2
        if quotes.kind[i] == PRICE:
            tightest = min(tightest, quotes.half_spread[i])
            dearest = max(dearest, time_value(quotes, i))
    if quotes.has_spreads:
        prior = NoisePrior(varying, (tune[1] * tightest) ** 2, tune[2], tune[3])
        return prior, Noise(2.0, 2.0, 0.05)
    constant = (1e-4 * dearest) ** 2
    guess = min(max(_roughness(quotes), 0.003 * dearest), 0.25 * dearest)
    return NoisePrior(varying, constant, 0.3, tune[3]), Noise(1e3, guess**2 / constant, 0.05)


@kernel
def error_variances(quotes: Quotes, prior: NoisePrior, noise: Noise, blur: float) -> Floats:
    """Each sound quote's variance. `blur` adds that share of its time value, for early steps."""
    variance = np.empty(len(quotes.row))
    for i in range(len(variance)):
        variance[i] = (prior.premium_doubt * quotes.premium[i]) ** 2
        if quotes.kind[i] == UPPER_BOUND:
            variance[i] += (0.5 * quotes.half_spread[i]) ** 2
        else:
            variance[i] += noise.varying * prior.varying[i] + noise.constant * prior.constant
        if blur > 0.0:
            variance[i] += (blur * time_value(quotes, i)) ** 2 + (blur * quotes.premium[i]) ** 2
    return variance


@kernel
def misses(quotes: Quotes, prices: Floats, variance: Floats, stale: float) -> Misses:
    """-Σ log((1 - stale) Normal(r; variance) + stale Cauchy(r; 9 variance + half-spread²))."""
    size = len(prices)
    residual, weight, sound = np.zeros(size), np.zeros(size), np.zeros(size)
    loss = 0.0
    for i in range(size):
        if quotes.kind[i] == PRICE:
            miss = quotes.mid[i] - prices[i]
        elif quotes.kind[i] == UPPER_BOUND:
            ask = quotes.mid[i] + quotes.half_spread[i]
            miss = min(ask - (1 - BOUND_SLACK) * 2 * quotes.half_spread[i] - prices[i], 0.0)
        else:
            continue
        breadth = 9 * variance[i] + quotes.half_spread[i] ** 2
        if_sound = math.exp(-0.5 * miss**2 / variance[i]) / math.sqrt(2 * math.pi * variance[i])
        if_stale = math.sqrt(breadth) / (math.pi * (breadth + miss**2))
        likelihood = (1 - stale) * if_sound + stale * if_stale
        loss -= math.log(likelihood)
        residual[i], sound[i] = miss, (1 - stale) * if_sound / likelihood
        if miss < 0.0 or quotes.kind[i] == PRICE:
            weight[i] = sound[i] / variance[i] + (1 - sound[i]) * 2 / (breadth + miss**2)
    return Misses(loss, residual, weight, sound)


@kernel
def revised_noise(
    quotes: Quotes, prior: NoisePrior, noise: Noise, missed: Misses, price_variances: Floats
) -> Noise:
    """A step toward the noise of greatest evidence.

    Each part is multiplied by the squared residuals that it accounts for, over the degrees of
    freedom that the fit leaves it. `price_variances` are the fit's own, at each strike.
    """
    variance = error_variances(quotes, prior, noise, 0.0)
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
        constant = noise.constant * prior.constant / variance[i]
        varying_squares += varying * square
        varying_freedom += varying * freedom
        constant_squares += constant * square
        constant_freedom += constant * freedom
        stale += 1 - missed.sound[i]
        count += 1
    return Noise(
        noise.varying * max(varying_squares / varying_freedom, 0.01),
        noise.constant * max(constant_squares / constant_freedom, 0.01),
        stale / count,
    )


@kernel
def noise_penalty(prior: NoisePrior, noise: Noise) -> float:
    """Minus the log prior of `noise`: scaled inverse chi-squared variances and a beta share."""
    variances = math.log(noise.varying * noise.constant) + 1 / noise.varying + 1 / noise.constant
    share = STALE_SHARE * math.log(noise.stale) + (1 - STALE_SHARE) * math.log(1 - noise.stale)
    return 0.5 * prior.weight * variances - STALE_WEIGHT * share
