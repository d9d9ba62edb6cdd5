"""The pointwise 90% band of the CDF, from which those of probabilities and quantiles follow."""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.methods.joint.compiling import vectorised
from optrisk.density.methods.joint.elementary import exponentiate, take_logs
from optrisk.density.methods.joint.gaussian import variances
from optrisk.density.methods.joint.mass import (
    BY_LOG_MEAN,
    BY_LOG_WIDTH,
    COLUMNS,
    VALUE,
    mixed_gradients,
    score_in,
)
from optrisk.density.methods.joint.model import interpolate, interpolate_rows
from optrisk.density.methods.joint.solver import Mode
from optrisk.density.metrics import cumulative
from optrisk.pricing.black import norm_cdf, norm_pdf

BEYOND_BAND = 0.05
# The unknown form of a far tail adds this times the cube of the CDF's log odds to their error.
TAIL_ERROR = 0.001
MOST_LOG_ODDS = 12.0  # That a band may add to those of the CDF.


@vectorised
def cdf_variances(mode: Mode, of_cdf: Floats, x: Floats, places: Floats, body: Floats) -> Floats:
    """Within one fit, at each x. `places` are those of x on its curve, and `body` its density."""
    mass = mode.point.mass
    if mass.chance == 0.0:
        return interpolate(variances(mode.upper, of_cdf), places)
    table = np.empty((len(x), COLUMNS))
    for k in range(len(x)):
        score = score_in(mass, x[k])
        table[k, VALUE], table[k, BY_LOG_MEAN] = norm_cdf(score), -norm_pdf(score) / mass.width
        table[k, BY_LOG_WIDTH] = norm_pdf(score) * (mass.width - score)
    of_body = interpolate_rows(of_cdf, places)
    return variances(mode.upper, mixed_gradients(mass, cumulative(x, body), of_body, table))


@vectorised
def add_to_band(cdf: Floats, variance: Floats, weight: float, reach: float, ends: Floats) -> None:
    """Add one fit's band, of `reach` standard errors on the log odds, to the four rows of `ends`.

    The first two are the fits' weighted mean ends, which are right if the fits agree. The others
    hold any fit that by itself puts more than the band's allowance further out.
    """
    own_share = math.log(weight / BEYOND_BAND - 1) / math.log(1 / BEYOND_BAND - 1)
    odds, factor, own = np.empty(len(cdf)), np.empty(len(cdf)), np.empty(len(cdf))
    for k in range(len(cdf)):
        below = min(max(cdf[k], 1e-300), 1 - 1e-15)
        odds[k] = factor[k] = below / (1 - below)
    take_logs(factor)
    for k in range(len(cdf)):
        error = math.sqrt(max(variance[k], 0.0)) * (1 + odds[k]) ** 2 / odds[k]
        of_tail = TAIL_ERROR * abs(factor[k]) ** 3
        factor[k] = min(reach * math.sqrt(error**2 + of_tail**2), MOST_LOG_ODDS)
        own[k] = own_share * factor[k]
    exponentiate(factor)
    for k in range(len(cdf)):
        ends[0, k] += weight * odds[k] / (odds[k] + factor[k])
        ends[1, k] += weight * odds[k] * factor[k] / (odds[k] * factor[k] + 1)
    if weight > BEYOND_BAND:
        exponentiate(own)
        for k in range(len(cdf)):
            ends[2, k] = min(ends[2, k], odds[k] / (odds[k] + own[k]))
            ends[3, k] = max(ends[3, k], odds[k] * own[k] / (odds[k] * own[k] + 1))


@vectorised
def fill_band(ends: Floats, cdf: Floats, grid_errors: Floats, low: Floats, high: Floats) -> None:
    """From `ends` to two rising curves about `cdf`."""
    last = len(cdf) - 1
    for k in range(last + 1):
        j = last - k
        low[j] = max(min(ends[0, j], ends[2, j], cdf[j] - grid_errors[j]), 0.0)
        high[k] = min(max(ends[1, k], ends[3, k], cdf[k] + grid_errors[k]), 1.0)
    for k in range(1, last + 1):  # What bounds the CDF at one point does so at the next.
        j = last - k
        low[k], high[j] = max(low[k], low[k - 1]), min(high[j], high[j + 1])
