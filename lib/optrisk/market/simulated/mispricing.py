"""A planted mispricing: options are dear where implied skewness is high, and cheap elsewhere."""

import numpy as np
import pandas as pd

from optrisk.arrays import Floats, Ints
from optrisk.market.simulated.economy import Economy
from optrisk.market.simulated.transform import Laws, Record, cumulant

MONTH = 21  # Trading days.


def mispriced(laws: Laws, economy: Economy, column: Ints, day: Ints, size: float) -> Laws:
    """`laws` with each log return stretched by 1 + `size` times its stock's score on that day.

    A stretched law is still a law with the same forward, so its prices are free of arbitrage.
    """
    days, row = np.unique(day, return_inverse=True)
    stretch = 1.0 + size * skewness_scores(economy, days)[row, column]
    horizons, drivers = laws.horizons.copy(), laws.drivers.copy()
    horizons["normal_variance"] *= stretch**2
    horizons["surprise"] *= stretch
    drivers["exposure"] *= stretch[:, None]
    return Laws(horizons, drivers)


def skewness_scores(economy: Economy, days: Ints) -> Floats:
    """Days by columns: from -1 to 1 by the rank of the month's true skewness; 0 for the index."""
    seats = economy.shock.shape[1] - 1
    scores = np.zeros((len(days), seats + 1))
    if seats > 1:
        day, column = np.repeat(days, seats), np.tile(np.arange(1, seats + 1), len(days))
        skews = list(map(_skewness, *economy.laws(column, day, day + MONTH)))
        ranks = pd.DataFrame(np.reshape(skews, (-1, seats))).rank(axis=1).to_numpy()
        scores[:, 1:] = 2.0 * (ranks - 1.0) / (seats - 1) - 1.0
    return scores


def _skewness(horizon: Record, drivers: np.ndarray) -> float:
    second, third = (np.expm1(cumulant(horizon, drivers, complex(power)).real) for power in (2, 3))
    return (third - 3.0 * second) / second**1.5
