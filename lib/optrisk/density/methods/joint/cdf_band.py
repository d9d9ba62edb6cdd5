"""The pointwise 90% band of the CDF, from which those of probabilities and quantiles follow."""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.methods.joint.compiling import internal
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


@internal
def cdf_variances(mode: Mode, of_cdf: Floats, x: Floats, places: Floats, body: Floats) -> Floats:
    """Within one fit, at each x. `places` are those of x on its curve, and `body` its density."""
    mass = mode.point.mass
    if mass.chance == 0.0:
        return interpolate(variances(mode.lower, of_cdf), places)
    table = np.empty((len(x), COLUMNS))
    for k in range(len(x)):
        score = score_in(mass, x[k])
        table[k, VALUE], table[k, BY_LOG_MEAN] = norm_cdf(score), -norm_pdf(score) / mass.width
        table[k, BY_LOG_WIDTH] = norm_pdf(score) * (mass.width - score)
    of_body = interpolate_rows(of_cdf, places)
    return variances(mode.lower, mixed_gradients(mass, cumulative(x, body), of_body, table))


@internal
def add_to_band(cdf: Floats, variance: Floats, weight: float, reach: float, ends: Floats) -> None:
    """Add one fit's band, of `reach` standard errors on the log odds, to the four rows of `ends`.

    The first two are the fits' weighted mean ends, which are right if the fits agree. The others
    hold any fit that by itself puts more than the band's allowance further out.
    """
    own_share = math.log(weight / BEYOND_BAND - 1) / math.log(1 / BEYOND_BAND - 1)
    for k in range(len(cdf)):
        below = min(max(cdf[k], 1e-300), 1 - 1e-15)
        error = math.sqrt(max(variance[k], 0.0)) / below / (1 - below)
        of_tail = TAIL_ERROR * abs(math.log(below / (1 - below))) ** 3
        spread = min(reach * math.hypot(error, of_tail), MOST_LOG_ODDS)
        factor, own = math.exp(spread), math.exp(own_share * spread)
        ends[0, k] += weight * below / (below + (1 - below) * factor)
        ends[1, k] += weight * below / (below + (1 - below) / factor)
        if weight > BEYOND_BAND:
            ends[2, k] = min(ends[2, k], below / (below + (1 - below) * own))
            ends[3, k] = max(ends[3, k], below / (below + (1 - below) / own))


@internal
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
