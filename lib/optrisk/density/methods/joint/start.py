"""Starting values, from implied volatilities."""

import math
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.methods.joint.basis import CENTRE, SCALE_BASIS, SCORES, SIZE, STEP
from optrisk.density.methods.joint.compiling import vectorised
from optrisk.density.methods.joint.gaussian import (
    combined,
    gram,
    plus,
    posterior_factor,
    solve,
    times,
)
from optrisk.density.methods.joint.model import interpolate_rows
from optrisk.density.methods.joint.prior import Prior
from optrisk.density.methods.joint.screening import PRICE, Quotes, time_value
from optrisk.numerics.median import median
from optrisk.pricing.black import implied_total_vol, norm_pdf

CLEAR_OF_NOISE = 1.5  # Standard deviations by which a time value must exceed zero.
MODEL_ERROR = 0.02  # Of a log volatility at the money, which only approximates the mean scale.
# A further deviation of each log volatility; it shrinks with each round of the regression.
FIRST_TOLERANCE, TOLERANCE_SHRINKS, ROUNDS = 0.3, 0.25, 3

# Row j turns parameters into the mean log scale between score 0 and score j.
MEAN_SCALE = np.array(
    [SCALE_BASIS[min(j, CENTRE) : max(j, CENTRE) + 1].mean(axis=0) for j in range(len(SCORES))]
)


class Smile(NamedTuple):
    """For each time value that is clear of the noise."""

    scores: Floats
    log_vols: Floats  # Of the total volatility,
    variances: Floats  # and their variances.


@vectorised
def smile_of(quotes: Quotes, variance: Floats) -> Smile:
    size, count = len(variance), 0
    scores, log_vols, vol_variances = np.empty(size), np.empty(size), np.empty(size)
    for i in range(size):
        value, strike = time_value(quotes, i), quotes.strikes[quotes.row[i]]
        if quotes.kind[i] != PRICE or value < CLEAR_OF_NOISE * math.sqrt(variance[i]):
            continue
        vol = implied_total_vol(value, 1.0, strike, strike > 1.0)
        if vol > 0.0:
            score = quotes.log_strikes[quotes.row[i]] / vol
            vega = norm_pdf(0.5 * vol - score)
            scores[count], log_vols[count] = score, math.log(vol)
            vol_variances[count] = variance[i] / (vega * vol) ** 2 + MODEL_ERROR**2 * (1 + score**2)
            count += 1
    return Smile(scores[:count], log_vols[:count], vol_variances[:count])


@vectorised
def central_vol(smile: Smile) -> float:
    """The median of the better-determined half of the total volatilities, which lie near the
    money. NaN unless two quotes have a clear time value."""
    _, log_vols, vol_variances = smile
    if len(log_vols) < 2:
        return math.nan
    best, count, limit = np.empty(len(vol_variances)), 0, median(vol_variances)
    for i in range(len(vol_variances)):
        if vol_variances[i] <= limit:
            best[count] = log_vols[i]
            count += 1
    return math.exp(median(best[:count]))


@vectorised
def first_parameters(smile: Smile, prior: Prior) -> Floats:
    """A robust regression: a strike's volatility is about the mean scale on the way to it."""
    scores, log_vols, vol_variances = smile
    places = np.empty(len(scores))
    for i in range(len(scores)):
        places[i] = CENTRE + scores[i] / STEP
    rows = interpolate_rows(MEAN_SCALE, places)
    residual = plus(log_vols, -1.0, times(rows, prior.mean))
    change, weights, tolerance = np.zeros(SIZE), np.empty(len(scores)), FIRST_TOLERANCE
    for _ in range(ROUNDS):
        explained, pulls = times(rows, change), np.empty(len(scores))
        for i in range(len(scores)):
            weights[i] = 1 / (
                vol_variances[i] + tolerance**2 + 0.5 * (residual[i] - explained[i]) ** 2
            )
            pulls[i] = weights[i] * residual[i]
        upper = posterior_factor(gram(rows, weights, SIZE), prior.precision)
        change = solve(upper, combined(pulls, rows, SIZE))
        tolerance *= TOLERANCE_SHRINKS
    return plus(prior.mean, 1.0, change)
