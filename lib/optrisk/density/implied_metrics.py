"""The metrics that option markets quote, from a density of x = S_T/S.

F is the density's own mean, so that a method which misses the forward is not charged twice.
"""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.metrics import cdf_at, cumulative, moments, put_value
from optrisk.density.quantile_maps import masses
from optrisk.numerics.compiled import kernel
from optrisk.pricing.black import implied_total_vol

IMPLIED_METRICS = ["atm_vol", "vix", "svix", "log_skew", "log_kurt", "beyond_strikes"]
_COUNT = len(IMPLIED_METRICS)


@kernel
def _log_moments(x: Floats, pdf: Floats) -> tuple[float, float, float]:
    """The mean, skewness and kurtosis of log x."""
    mass, logs, mean = masses(x, pdf), np.empty(len(x)), 0.0
    for i in range(len(x)):
        # A point at zero stands for the half cell above it.
        logs[i] = math.log(x[i] if x[i] > 0.0 else max(x[min(i + 1, len(x) - 1)] / 5, 1e-6))
        mean += mass[i] * logs[i]
    second = third = fourth = 0.0
    for i in range(len(x)):
        square = (logs[i] - mean) ** 2
        second += mass[i] * square
        third += mass[i] * square * (logs[i] - mean)
        fourth += mass[i] * square * square
    return mean, third / (second * math.sqrt(second)), fourth / (second * second)


@kernel
def implied_metrics(x: Floats, pdf: Floats, years: Floats, quoted: Floats) -> Floats:
    """A row of `IMPLIED_METRICS` for each normalised density. A row of `quoted` holds its lowest
    and highest strike, over the spot."""
    table = np.empty((len(x), _COUNT))
    for chain in range(len(x)):
        grid, density, row, root = x[chain], pdf[chain], table[chain], math.sqrt(years[chain])
        cdf = cumulative(grid, density)
        gain, deviation, _, _, _, _ = moments(grid, density)
        mean = 1 + gain
        log_mean, row[3], row[4] = _log_moments(grid, density)
        row[0] = implied_total_vol(put_value(grid, density, cdf, mean), mean, mean, False) / root
        row[1] = math.sqrt(2 * (math.log(mean) - log_mean)) / root
        row[2] = deviation / mean / root
        row[5] = cdf_at(grid, density, cdf, quoted[chain, 0])
        row[5] += 1 - cdf_at(grid, density, cdf, quoted[chain, 1])
    return table
