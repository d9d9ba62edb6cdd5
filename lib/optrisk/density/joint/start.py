"""Starting values, from implied volatilities."""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.forward import median
from optrisk.density.joint.basis import CENTRE, FIRST_TILT, SCALE_BASIS, SCORES, SIZE, STEP
from optrisk.density.joint.compiling import internal
from optrisk.density.joint.gaussian import cholesky, gram, plus, solve, times
from optrisk.density.joint.model import interpolate_rows
from optrisk.density.joint.prior import Prior
from optrisk.density.joint.quotes import PRICE, Quotes, time_value
from optrisk.pricing.black import implied_total_vol, norm_pdf

# Row j turns parameters into the mean log scale between score 0 and score j.
MEAN_SCALE = np.zeros((len(SCORES), SIZE))
MEAN_SCALE[:, 1:FIRST_TILT] = [
    SCALE_BASIS[min(j, CENTRE) : max(j, CENTRE) + 1].mean(axis=0) for j in range(len(SCORES))
]


@internal
def _smile(quotes: Quotes, variance: Floats) -> tuple[Floats, Floats, Floats]:
    """Score, log total volatility and its variance, for each time value clear of the noise."""
    size, count = len(variance), 0
    scores, log_vols, doubts = np.empty(size), np.empty(size), np.empty(size)
    for i in range(size):
        value, strike = time_value(quotes, i), quotes.strikes[quotes.row[i]]
        if quotes.kind[i] != PRICE or value < 1.5 * math.sqrt(variance[i]):
            continue
        vol = implied_total_vol(value, 1.0, strike, strike > 1.0)
        if vol > 0.0:
            score = quotes.log_strikes[quotes.row[i]] / vol
            vega = norm_pdf(0.5 * vol - score)
            scores[count], log_vols[count] = score, math.log(vol)
            doubts[count] = variance[i] / (vega * vol) ** 2 + 0.02**2 * (1 + score**2)
            count += 1
    return scores[:count], log_vols[:count], doubts[:count]


@internal
def central_vol(quotes: Quotes, variance: Floats) -> float:
    """The median of the better-determined half of the total volatilities, which lie near the
    money. NaN unless two quotes have a clear time value."""
    _, log_vols, doubts = _smile(quotes, variance)
    if len(log_vols) < 2:
        return math.nan
    best, count, limit = np.empty(len(doubts)), 0, median(doubts)
    for i in range(len(doubts)):
        if doubts[i] <= limit:
            best[count] = log_vols[i]
            count += 1
    return math.exp(median(best[:count]))


@internal
def first_parameters(quotes: Quotes, variance: Floats, prior: Prior) -> Floats:
    """A robust regression: a strike's volatility is about the mean scale on the way to it."""
    scores, log_vols, doubts = _smile(quotes, variance)
    places = np.empty(len(scores))
    for i in range(len(scores)):
        places[i] = CENTRE + scores[i] / STEP
    rows = interpolate_rows(MEAN_SCALE, places)
    surprise = plus(log_vols, -1.0, times(rows, prior.mean))
    change, weights, tolerance = np.zeros(SIZE), np.empty(len(scores)), 0.3
    for _ in range(3):
        explained, pull = times(rows, change), np.zeros(SIZE)
        for i in range(len(scores)):
            weights[i] = 1 / (doubts[i] + tolerance**2 + 0.5 * (surprise[i] - explained[i]) ** 2)
            for m in range(SIZE):
                pull[m] += weights[i] * surprise[i] * rows[i, m]
        change = solve(cholesky(gram(rows, weights), prior.precision), pull)
        tolerance *= 0.25
    return plus(prior.mean, 1.0, change)
