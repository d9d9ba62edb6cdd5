"""The compiled solver: the reference's problem, solved through its structure."""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.methods.cgp.basis import basis_for, rungs
from optrisk.density.methods.cgp.likelihood import best_hyperparameters, best_noise_ratio
from optrisk.density.methods.cgp.model import PAYOFF_AMPLITUDE, Curves, Model, Sides
from optrisk.density.methods.cgp.programme import rising_prices
from optrisk.numerics.compiled import kernel
from optrisk.numerics.lanes import LANES


def fit_sides(sides: Sides, model: Model) -> Curves:
    # The prior is symmetric and the programme has no unit: mirror calls, and scale prices.
    count, sizes = len(sides.is_call), np.diff(sides.starts)
    units = np.maximum.reduceat(np.abs(sides.price), sides.starts[:-1])
    rising = sides._replace(
        position=np.where(np.repeat(sides.is_call, sizes), 1 - sides.position, sides.position),
        price=sides.price / np.repeat(units, sizes),
    )
    curves = Curves(np.full((count, model.knots), np.nan), np.empty(count), np.empty(count))
    _fill_hyperparameters(rising, units, model, curves)
    rung_of_side, by_length = rungs(curves.length_scale, model), np.argsort(curves.length_scale)
    for rung in np.unique(rung_of_side).tolist():
        alike = by_length[rung_of_side[by_length] == rung]
        for chosen in np.pad(alike, (0, -len(alike) % LANES), "edge").reshape(-1, LANES):
            basis = basis_for(curves.length_scale[chosen], rung, model)
            rising_prices(rising, chosen, model.nugget, basis, curves)
    prices = units[:, None] * curves.knot_prices
    return curves._replace(knot_prices=np.where(sides.is_call[:, None], prices[:, ::-1], prices))


@kernel
def _fill_hyperparameters(sides: Sides, units: Floats, model: Model, curves: Curves) -> None:
    for side in range(len(units)):
        first, stop = sides.starts[side], sides.starts[side + 1]
        x, y, length = sides.position[first:stop], sides.price[first:stop], sides.length_scale[side]
        if math.isnan(length):
            length, noise = best_hyperparameters(x, y, model)
        else:
            noise = best_noise_ratio(x, y, length, PAYOFF_AMPLITUDE / units[side], model)
        curves.length_scale[side], curves.noise_ratio[side] = length, noise
