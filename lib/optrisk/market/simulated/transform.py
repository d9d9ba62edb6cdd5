"""The exact risk-neutral law of y = log(S_T/F), by Fourier inversion.

y is the sum of the drivers' compensated shocks, a normal term, and a surprise of plus or minus
a fixed size at each earnings announcement.
"""

import cmath
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from optrisk.arrays import Floats, Ints
from optrisk.market.simulated.drivers import DRIVER
from optrisk.numerics.compiled import kernel

Record = Any
Complexes = NDArray[np.complex128]

# A driver as one asset meets it on one day.
EXPOSURE = np.dtype([*DRIVER.descr, ("exposure", float), ("variance", float)])
HORIZON = np.dtype(
    [("days", float), ("normal_variance", float), ("announcements", float), ("surprise", float)]
)

MAX_TERMS = 4096
NEGLIGIBLE = 1e-8


class Laws(NamedTuple):
    """One law for each chain: a `HORIZON` record, and a row of `EXPOSURE` records."""

    horizons: np.ndarray
    drivers: np.ndarray


@kernel
def _variance_loading(driver: Record, z: complex) -> complex:
    """g(z): log E[exp(z (x' - leverage v')) | v] = g(z) v."""
    loading = 0.5 * driver.diffusion * z * z
    if driver.jump_rate > 0.0:
        jump = cmath.exp(z * driver.jump_mean + 0.5 * z * z * driver.jump_sd**2)
        loading += driver.jump_rate * (jump - 1.0)
    return loading


@kernel
def compensator(driver: Record) -> tuple[float, float]:
    """(a, b) such that log E[exp(exposure x') | v] = a + b v."""
    exposure = driver.exposure
    tilt = driver.leverage * exposure
    rest = 1.0 - driver.scale * tilt
    slope = driver.persistence * tilt / rest + _variance_loading(driver, exposure + 0j).real
    return -driver.order * math.log(rest), slope


@kernel
def _driver_cumulant(driver: Record, z: complex, days: float) -> complex:
    """log E[exp(z y)] = A_n + B_n v for one driver over n days.

    With q_n = q_0 - scale B_n, the daily recursion is q_(n+1) = s - persistence / q_n. So
    q_n = p_(n+1) / p_n, where p_n is a mix of the nth powers of the roots of
    r^2 - s r + persistence, and A_n = -order log p_n - n z a.
    """
    a, b = compensator(driver)
    tilt = driver.exposure * z
    q0 = 1.0 - driver.scale * driver.leverage * tilt
    s = q0 + driver.persistence - driver.scale * (_variance_loading(driver, tilt) - z * b)
    large = 0.5 * s * (1.0 + cmath.sqrt(1.0 - 4.0 * driver.persistence / (s * s)))
    small = driver.persistence / large
    # Factoring out the larger root keeps the logarithm on its principal branch.
    log_large = cmath.log(large)
    weight = (q0 - small) / (large - small)
    faded = (1.0 - weight) * cmath.exp(days * (math.log(driver.persistence) - 2.0 * log_large))
    log_p = days * log_large + cmath.log(weight + faded)
    q = (weight * large + faded * small) / (weight + faded)
    return -driver.order * log_p - days * z * a + (q0 - q) / driver.scale * driver.variance


@kernel
def cumulant(horizon: Record, drivers: np.ndarray, z: complex) -> complex:
    """log E[exp(z y)]."""
    total = 0.5 * horizon.normal_variance * z * (z - 1.0)
    if horizon.announcements > 0.0:
        up_or_down = cmath.log(cmath.cosh(z * horizon.surprise))
        total += horizon.announcements * (up_or_down - z * math.log(math.cosh(horizon.surprise)))
    for k in range(len(drivers)):
        if drivers[k].exposure != 0.0:
            total += _driver_cumulant(drivers[k], z, horizon.days)
    return total


@kernel
def mean_and_deviation(horizon: Record, drivers: np.ndarray) -> tuple[float, float]:
    """Of y, from the cumulant at a small imaginary step h: i h mean - h^2 variance / 2."""
    step = 0.05
    value = cumulant(horizon, drivers, 1j * step)
    return value.imag / step, math.sqrt(-2.0 * value.real) / step


@kernel
def fourier_series(horizon: Record, drivers: np.ndarray) -> tuple[float, float, Complexes]:
    """(low, width, c): y - low has the density (1 + 2 Re sum c_k exp(-i u_k t)) / width.

    u_k = 2 pi k / width for k = 1, 2, ... The margins leave room for jumps at short horizons.
    """
    mean, deviation = mean_and_deviation(horizon, drivers)
    low = mean - 12.0 * deviation - 0.6
    width = 20.0 * deviation + 1.0
    terms = np.empty(MAX_TERMS, dtype=np.complex128)
    count = negligible = 0
    # Earnings put zeros in the transform, so one small term does not end the series.
    while negligible < 3 and count < MAX_TERMS:
        iu = 2j * math.pi * (count + 1) / width
        terms[count] = cmath.exp(cumulant(horizon, drivers, iu) - iu * low)
        negligible = negligible + 1 if abs(terms[count]) < NEGLIGIBLE else 0
        count += 1
    return low, width, terms[:count]


@kernel
def _puts(low: float, width: float, terms: Complexes, strikes: Floats, puts: Floats) -> None:
    """E[max(K - exp(y), 0)], integrating the series term by term."""
    per_strike, constant = 0.0, 0.0
    weights = np.empty(len(terms), dtype=np.complex128)
    for k in range(len(terms)):
        iu = 2j * math.pi * (k + 1) / width
        cash, asset = 2.0 * terms[k] / iu, 2.0 * terms[k] / (1.0 - iu)
        per_strike += cash.real
        constant += asset.real
        weights[k] = cash + asset
    for j in range(len(strikes)):
        strike = strikes[j]
        t = math.log(strike) - low
        value = 0.0
        if 0.0 < t < width:
            turn = cmath.exp(-2j * math.pi * t / width)
            wave = 0j
            for k in range(len(terms) - 1, -1, -1):
                wave = (wave + weights[k]) * turn
            value = strike * (t - 1.0 + per_strike - wave.real) + math.exp(low) * (1.0 + constant)
        puts[j] = max(value / width, strike - 1.0, 0.0)


@kernel
def put_values(horizons: np.ndarray, drivers: np.ndarray, starts: Ints, strikes: Floats) -> Floats:
    """Undiscounted European puts. Strikes and values are in units of the forward.

    The strikes of law i are strikes[starts[i]:starts[i + 1]].
    """
    puts = np.empty(len(strikes))
    for i in range(len(horizons)):
        low, width, terms = fourier_series(horizons[i], drivers[i])
        first, stop = starts[i], starts[i + 1]
        _puts(low, width, terms, strikes[first:stop], puts[first:stop])
    return puts
