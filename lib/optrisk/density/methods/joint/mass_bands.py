"""Bands where a fit has a point mass, and errors are far from normal.

A quantile jumps as the mass's chance crosses the tail level, and fits with and without the mass
can disagree by the whole price. So each fit gives a ladder of equally likely values of a metric,
and the band is read from all the ladders together.
"""

import math

import numpy as np
from scipy.special import ndtri

from optrisk.arrays import Floats
from optrisk.density.methods.joint.compiling import vectorised
from optrisk.density.methods.joint.gaussian import variances, zero_table
from optrisk.density.methods.joint.mass import (
    BY_LOG_MEAN,
    BY_LOG_WIDTH,
    COLUMNS,
    VALUE,
    mass_puts,
    mixed_gradients,
    score_in,
)
from optrisk.density.methods.joint.model import interpolate_rows, put_derivatives, put_prices
from optrisk.density.methods.joint.solver import Mode
from optrisk.density.metrics import cumulative
from optrisk.pricing.black import norm_cdf, norm_pdf

RUNGS = 50  # So that one rung lies at 5% and one at 95%.
RUNG_SCORES = ndtri((np.arange(RUNGS) + 0.5) / RUNGS)
HALVINGS = 30


@vectorised
def _deviations(mode: Mode, body: Floats, of_body: Floats, table: Floats) -> Floats:
    """The standard errors of expectations, given as for `mixed_gradients`."""
    result = variances(mode.upper, mixed_gradients(mode.point.mass, body, of_body, table))
    for k in range(len(result)):
        result[k] = math.sqrt(result[k])
    return result


@vectorised
def mass_density(mode: Mode, x: Floats) -> tuple[Floats, Floats]:
    """The mass's own density, and the standard error of what it adds to the whole."""
    mass, pdf, table = mode.point.mass, np.empty(len(x)), np.empty((len(x), COLUMNS))
    for k in range(len(x)):
        score = score_in(mass, x[k])
        pdf[k] = table[k, VALUE] = norm_pdf(score) / (mass.width * x[k])
        table[k, BY_LOG_MEAN] = pdf[k] * score / mass.width
        table[k, BY_LOG_WIDTH] = pdf[k] * (score * (score - mass.width) - 1)
    return pdf, _deviations(mode, np.zeros(len(x)), zero_table(len(x)), table)


@vectorised
def fill_tail_ladders(
    mode: Mode,
    of_cdf: Floats,
    grid: tuple[Floats, Floats],
    densities: tuple[Floats, Floats],
    tail_level: float,
    widening: float,
    log_tail_mean: float,
    ladders: Floats,
) -> None:
    """Fill row 0 with the log quantile and row 1 with the log of the mean below it.

    `grid` is x and its places on the body's curve; `densities` are the body's and the whole's.
    The quantile is where the CDF, raised or lowered by its error, meets the level; within the mass
    it also slides with the mass. The mean below it is the greatest value of x - put(x) / level,
    with the put raised or lowered likewise, between that quantile and the fit's own.
    """
    (x, places), (body, whole) = grid, densities
    curve, mass = mode.point.curve, mode.point.mass
    rising, sliding = np.zeros((len(x), COLUMNS)), np.zeros((len(x), COLUMNS))
    for k in range(len(x)):
        score = score_in(mass, x[k])
        rising[k, VALUE] = norm_cdf(score)
        if whole[k] > 0.0:
            sliding[k, BY_LOG_MEAN] = norm_pdf(score) / (mass.width * x[k] * whole[k])
            sliding[k, BY_LOG_WIDTH] = sliding[k, BY_LOG_MEAN] * mass.width * (score - mass.width)
    rise = _deviations(mode, cumulative(x, body), interpolate_rows(of_cdf, places), rising)
    slide = _deviations(mode, np.zeros(len(x)), zero_table(len(x)), sliding)
    puts, table = put_prices(curve, x, places), mass_puts(mass, x)
    of_puts = interpolate_rows(put_derivatives(curve, of_cdf), places)
    put_error, cdf = _deviations(mode, puts, of_puts, table), cumulative(x, whole)
    tail_means, cut = np.empty(len(x)), 0
    for k in range(len(x)):
        tail_means[k] = x[k] - (puts[k] + mass.chance * (table[k, VALUE] - puts[k])) / tail_level
        cut = k if cdf[k] < tail_level else cut
    between_nodes = math.exp(log_tail_mean) - max(tail_means[cut], tail_means[cut + 1])
    for rung in range(RUNGS):
        score, k = widening * RUNG_SCORES[rung], 1
        while k < len(x) - 1 and cdf[k] - score * rise[k] < tail_level:
            k += 1
        below, above = cdf[k - 1] - score * rise[k - 1], cdf[k] - score * rise[k]
        along = min(max((tail_level - below) / (above - below), 0.0), 1.0)
        ladders[0, rung] = math.log(x[k - 1] + along * (x[k] - x[k - 1])) + score * slide[k]
        tail_mean, most = x[0], math.exp(max(ladders[0, rung], log_tail_mean))
        for j in range(min(k - 1, cut), max(k, cut + 1) + 1):
            moved = tail_means[j] + between_nodes + score * put_error[j] / tail_level
            tail_mean = max(tail_mean, min(moved, most))
        ladders[1, rung] = math.log(tail_mean)


@vectorised
def pooled_quantile(ladders: Floats, metric: int, weights: Floats, level: float) -> float:
    """A quantile of one metric over all rungs. `ladders` is indexed by fit, metric and rung."""
    low, high = math.inf, -math.inf
    for index in range(len(weights)):
        if weights[index] > 0.0:
            for rung in range(RUNGS):
                value = ladders[index, metric, rung]
                low, high = min(low, value), max(high, value)
    for _ in range(HALVINGS):
        middle, below = 0.5 * (low + high), 0.0
        for index in range(len(weights)):
            for rung in range(RUNGS):
                below += weights[index] * (ladders[index, metric, rung] <= middle)
        low, high = (middle, high) if below < level * RUNGS else (low, middle)
    return high
