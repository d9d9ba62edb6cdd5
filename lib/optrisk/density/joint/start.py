"""Starting values, from implied volatilities."""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.compiled import kernel
from optrisk.density.forward import median
from optrisk.density.joint.basis import CENTRE, FIRST_TILT, SCALE_BASIS, SCORES, SIZE, STEP
from optrisk.density.joint.gaussian import cholesky, gram, plus, solve, times
from optrisk.density.joint.model import interpolate_rows
from optrisk.density.joint.quotes import PRICE, Quotes, time_value
from optrisk.pricing.black import implied_total_vol, norm_pdf

# Row j turns parameters into the mean log scale between score 0 and score j.
MEAN_SCALE = np.zeros((len(SCORES), SIZE))
MEAN_SCALE[:, 1:FIRST_TILT] = [
    SCALE_BASIS[min(j, CENTRE) : max(j, CENTRE) + 1].mean(axis=0) for j in range(len(SCORES))
]


@kernel
def smile(quotes: Quotes, variance: Floats) -> tuple[Floats, Floats, Floats]:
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


@kernel
def central_vol(log_vols: Floats, doubts: Floats) -> float:
    """The median of the better-determined half of the volatilities, which lie near the money."""
    best, count, limit = np.empty(len(doubts)), 0, median(doubts)
    for i in range(len(doubts)):
        if doubts[i] <= limit:
            best[count] = log_vols[i]
            count += 1
    return math.exp(median(best[:count]))


@kernel
def first_parameters(
    scores: Floats, log_vols: Floats, doubts: Floats, mean: Floats, precision: Floats
) -> Floats:
    """A robust regression: a strike's volatility is about the mean scale on the way to it."""
    places = np.empty(len(scores))
    for i in range(len(scores)):
        places[i] = CENTRE + scores[i] / STEP
    rows = interpolate_rows(MEAN_SCALE, places)
    surprise = plus(log_vols, -1.0, times(rows, mean))
    change, weights, tolerance = np.zeros(SIZE), np.empty(len(scores)), 0.3
    for _ in range(3):
        explained, pull = times(rows, change), np.zeros(SIZE)
        for i in range(len(scores)):
            variance = doubts[i] + tolerance**2
            weights[i] = 1 / (variance + 0.5 * (surprise[i] - explained[i]) ** 2)
            for m in range(SIZE):
                pull[m] += weights[i] * surprise[i] * rows[i, m]
        change = solve(cholesky(gram(rows, weights), precision), pull)
        tolerance *= 0.25
    return plus(mean, 1.0, change)
