"""Sources of stochastic volatility and jumps, and their paths.

A driver is Bates's model in daily steps, which can be both drawn and priced without
discretisation error. Its variance v is an autoregressive gamma process, and its shock x is

    v' = scale * Gamma(order + Poisson(persistence * v / scale))
    x' = leverage * v' + sqrt(diffusion * v) * Normal + (Poisson(jump_rate * v) normal jumps).

An asset with exposure b has the log return b x' - log E[exp(b x') | v], whose exponential has
a risk-neutral mean of one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from optrisk.arrays import Bools, Floats

STEPS_PER_YEAR = 252
_PARAMETERS = "persistence scale order leverage diffusion jump_rate jump_mean jump_sd"
DRIVER = np.dtype([(name, float) for name in _PARAMETERS.split()])


class Paths(NamedTuple):
    """Arrays of days by drivers. `variance` has one more row: the evening before the first day."""

    variance: Floats
    shock: Floats
    jumped: Bools


def make_drivers(
    *,
    vol: ArrayLike,
    reversion: ArrayLike,
    order: ArrayLike,
    correlation: ArrayLike,
    jumps: ArrayLike,
    jump_mean: ArrayLike,
    jump_sd: ArrayLike,
) -> np.recarray:
    """Daily parameters from annual ones. `vol` and `jumps` (a year) are long-run means."""
    variance = np.square(vol) / STEPS_PER_YEAR
    persistence = np.exp(-np.divide(reversion, STEPS_PER_YEAR))
    scale = variance * (1.0 - persistence) / np.asarray(order)
    columns = np.broadcast_arrays(
        persistence,
        scale,
        order,
        np.divide(correlation, np.sqrt(2.0 * scale)),
        1.0 - np.square(correlation),
        np.divide(jumps, STEPS_PER_YEAR * variance),
        jump_mean,
        jump_sd,
    )
    return np.rec.fromarrays(columns, dtype=DRIVER)


# The market's three drivers under the risk-neutral measure: fast variance, slow variance and
# crash risk. They move the level, the term structure and the skew of implied volatility.
MARKET_DRIVERS = make_drivers(
    vol=[0.15, 0.11, 0.04],
    reversion=[5.0, 0.6, 2.0],
    order=[0.55, 0.8, 1.2],
    correlation=[-0.8, -0.6, -0.3],
    jumps=[0.0, 0.0, 0.8],
    jump_mean=-0.07,
    jump_sd=0.06,
)


def physical(drivers: np.recarray, variance_premium: float, jump_premium: float) -> np.recarray:
    """The drivers as they really move: variance reverts to a lower mean and jumps are rarer."""
    real = drivers.copy()
    real.persistence -= variance_premium * (1.0 - drivers.persistence)
    real.jump_rate /= 1.0 + jump_premium
    return real


def long_run_variance(drivers: np.recarray) -> Floats:
    return drivers.scale * drivers.order / (1.0 - drivers.persistence)


def draw_paths(drivers: np.recarray, start: Floats, days: int, rng: np.random.Generator) -> Paths:
    """Continue each driver from the variance `start`."""
    size = (days, len(drivers))
    # The Poisson mixture of gammas is a noncentral chi-square, whose parts can be drawn ahead.
    central = drivers.scale * rng.gamma(drivers.order - 0.5, size=size)
    normal = np.sqrt(0.5 * drivers.scale) * rng.standard_normal(size)
    persistence = drivers.persistence
    variance = np.empty((days + 1, len(drivers)))
    variance[0] = start
    for day in range(days):
        variance[day + 1] = (np.sqrt(persistence * variance[day]) + normal[day]) ** 2 + central[day]
    noise = rng.standard_normal(size)
    jumps = rng.poisson(drivers.jump_rate * variance[:-1])
    spread = np.sqrt(drivers.diffusion * variance[:-1] + jumps * drivers.jump_sd**2)
    shock = drivers.leverage * variance[1:] + jumps * drivers.jump_mean + spread * noise
    return Paths(variance, shock, jumps > 0)
