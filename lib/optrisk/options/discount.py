"""One curve of rates for each underlying and day, from the slopes of all its European chains."""

import numpy as np

from optrisk.arrays import Bools, Floats, Ints
from optrisk.options.parity import Slopes
from optrisk.options.revision import TRUST_IN_INPUTS, revision

RATE_ERROR = 0.01  # The typical error of a given rate, if it is wrong.
USUAL_RATE, USUAL_RATE_ERROR = 0.03, 0.03  # What stands for a rate that is not given.
CURVE_SLOPE = 0.015  # The prior deviation of the longest rates from the shortest,
CURVE_BUMP = 0.001  # and of one expiry's rate from the curve.
FEWEST_PAIRS = 4
FREEDOM = 7.0  # Of Student's t, for a chain's miss from the curve and the curve's from the input.
ROUNDS = 6
PROOF = 4.5  # Standard errors by which a vague measurement must differ from a given rate.


def curve_rates(
    day: Ints, years: Floats, given: Floats, slopes: Slopes, usable: Bools
) -> tuple[Floats, Floats]:
    """Each chain's rate, and the standard error with which the quotes measure it.

    The `given` rates stay unless the quotes contradict them. Their error is a level plus a slope
    in T / (1 + T). A short chain's own error is large, so it takes the longer ones' word.
    """
    prior = np.where(np.isnan(given), USUAL_RATE, given)
    usable = usable & (slopes.pairs >= FEWEST_PAIRS) & (slopes.discount > 0)
    if not usable.any():
        return given.copy(), np.full(len(day), np.inf)
    gaps = np.where(usable, -np.log(slopes.discount) / years - prior, 0.0)
    own_variance = np.where(usable, (slopes.error / (slopes.discount * years)) ** 2, np.inf)
    variance, length = own_variance + CURVE_BUMP**2, years / (1 + years)

    def total(values: Floats) -> Floats:
        return np.bincount(day, np.where(usable, values, 0.0)).astype(float)[day]

    weight = 1 / variance
    for _ in range(ROUNDS):
        precision = total(weight)
        offset = length - total(weight * length) / precision
        steepness = total(weight * offset**2) + CURVE_SLOPE**-2
        curve = (
            total(weight * gaps) / precision + offset * total(weight * offset * gaps) / steepness
        )
        weight = (FREEDOM + 1) / (FREEDOM * variance + (gaps - curve) ** 2)
    error = np.sqrt(1 / precision + offset**2 / steepness)
    gap = curve + (gaps - curve) * CURVE_BUMP**2 / variance
    is_open = np.isnan(given) | (np.abs(gap) > PROOF * error)
    trust = np.select([is_open, error < RATE_ERROR], [0.0, TRUST_IN_INPUTS], 1.0)
    prior_error = np.where(np.isnan(given), USUAL_RATE_ERROR, RATE_ERROR)
    change, _ = revision(gap, error, np.full(len(day), FREEDOM), prior_error, trust)
    is_measured = precision > 0
    return np.where(is_measured, prior + change, given), np.where(is_measured, error, np.inf)
