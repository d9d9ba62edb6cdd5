"""Whether a smooth fit leaves room for a point mass, and where to start looking for it."""

import math
from typing import NamedTuple

from optrisk.arrays import Floats
from optrisk.density.methods.joint.basis import STEP
from optrisk.density.methods.joint.compiling import vectorised
from optrisk.density.methods.joint.mass import ODDS, RATIO
from optrisk.density.methods.joint.prior import Prior
from optrisk.density.methods.joint.screening import PRICE, UPPER_BOUND, Quotes, time_value
from optrisk.density.methods.joint.solver import Point, quote_prices
from optrisk.density.methods.joint.start import CLEAR_OF_NOISE
from optrisk.pricing.black import implied_total_vol

DEFAULT_SHARE = 0.8  # Of the greatest chance of default that the puts allow.
PEAK_MASS = 0.4  # Less than any deal's chance, so the narrowest range that holds it is the offer.
CLEAR_OF_PEAK = 0.5  # So many standard deviations below the offer, the deal has failed.
OVERPRICED, SIGN_PER_QUOTE = 2.0, 0.4  # In half-spreads above the mid, and as a share of the sign.
VOL_PER_FALL = 0.6  # A failed deal's total volatility, over the fall in log price.


class Hint(NamedTuple):
    sign: float  # The greater, the more the smooth fit looks like one with this mass.
    chance: float
    ratio: float  # Of the mass's mean to the body's; NaN where the fit does not show it.
    total_vol: float  # The body's.


@vectorised
def default_hint(point: Point, quotes: Quotes, variance: Floats) -> Hint:
    """The sign is the least put over its strike, which no chance of default can exceed."""
    most, nearest = 1.0, 0
    for i in range(len(variance)):
        if quotes.kind[i] == PRICE and time_value(quotes, i) > CLEAR_OF_NOISE * variance[i] ** 0.5:
            most = min(most, point.puts[quotes.row[i]] / quotes.strikes[quotes.row[i]])
    chance = DEFAULT_SHARE * most
    body_mean = 1 / (1 - chance)
    while nearest < len(quotes.strikes) - 1 and quotes.strikes[nearest + 1] < body_mean:
        nearest += 1
    strike = quotes.strikes[nearest]
    body_put = (point.puts[nearest] - chance * strike) / (1 - chance)
    return Hint(most, chance, math.nan, implied_total_vol(body_put, body_mean, strike, False))


@vectorised
def offer_hint(point: Point, quotes: Quotes) -> Hint:
    """The sign is the standard deviation over the width of the peak: about 1 for a normal.

    A smooth fit may round off a spike and call the quotes there stale, so each that it overprices
    adds to the sign.
    """
    x, weight = point.curve.x, point.curve.weight
    variance, narrowest, offer = 0.0, math.inf, 1.0
    last, held = 0, 0.0
    for j in range(len(x)):
        variance += STEP * weight[j] * (x[j] - point.forward) ** 2
        while held < PEAK_MASS and last < len(x) - 1:
            held += STEP * weight[last]
            last += 1
        if held >= PEAK_MASS and (x[last] - x[j]) * PEAK_MASS / held < narrowest:
            narrowest, offer = (x[last] - x[j]) * PEAK_MASS / held, 0.5 * (x[last] + x[j])
        held -= STEP * weight[j]
    deviation, failure, proceeds = math.sqrt(variance), 0.0, 0.0
    for j in range(len(x)):
        if x[j] < offer - CLEAR_OF_PEAK * deviation:
            failure += STEP * weight[j]
            proceeds += STEP * weight[j] * x[j]
    prices, overpriced = quote_prices(point, quotes), 0
    for i in range(len(prices)):
        near = abs(quotes.strikes[quotes.row[i]] - offer) < CLEAR_OF_PEAK * deviation + narrowest
        if near and quotes.kind[i] in (PRICE, UPPER_BOUND):
            overpriced += prices[i] > quotes.mid[i] + OVERPRICED * quotes.half_spread[i]
    sign = deviation / narrowest * (1 + SIGN_PER_QUOTE * overpriced)
    ratio = offer * failure / proceeds
    return Hint(sign, 1 - failure, ratio, VOL_PER_FALL * math.log(ratio))


@vectorised
def hinted_parameters(hint: Hint, prior: Prior, smooth: Point) -> Floats:
    parameters = prior.mean.copy()
    parameters[0], parameters[ODDS] = (
        smooth.parameters[0],
        math.log(hint.chance / (1 - hint.chance)),
    )
    if not math.isnan(hint.ratio):
        parameters[RATIO] = math.log(hint.ratio)
    return parameters
