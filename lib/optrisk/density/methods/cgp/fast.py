"""The compiled solver: the reference's problem, solved through its structure."""

import numpy as np

from optrisk.density.methods.cgp.likelihood import best_hyperparameters, best_noise_ratio
from optrisk.density.methods.cgp.model import PAYOFF_AMPLITUDE, Curves, Model, Sides
from optrisk.density.methods.cgp.programme import rising_prices
from optrisk.numerics.compiled import kernel


@kernel
def fit_sides(sides: Sides, model: Model) -> Curves:
    count, knots = len(sides.is_call), model.knots
    curves = Curves(np.empty((count, knots)), np.empty(count), np.empty(count))
    rising = np.empty(knots)
    for side in range(count):
        first, quotes = sides.starts[side], sides.starts[side + 1] - sides.starts[side]
        # The prior is symmetric and the programme has no unit: mirror calls, and scale prices.
        mirrored = sides.is_call[side]
        x, y, unit = np.empty(quotes), np.empty(quotes), 0.0
        for i in range(quotes):
            unit = max(unit, abs(sides.price[first + i]))
        for i in range(quotes):
            x[i] = 1.0 - sides.position[first + i] if mirrored else sides.position[first + i]
            y[i] = sides.price[first + i] / unit
        length = sides.length_scale[side]
        if np.isnan(length):
            length, noise = best_hyperparameters(x, y, model)
        else:
            noise = best_noise_ratio(x, y, length, PAYOFF_AMPLITUDE / unit, model)
        rising_prices(x, y, length, noise, model, rising)
        for j in range(knots):
            curves.knot_prices[side, j] = unit * rising[knots - 1 - j if mirrored else j]
        curves.length_scale[side], curves.noise_ratio[side] = length, noise
    return curves
