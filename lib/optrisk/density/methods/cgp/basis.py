"""The prior's correlation at the knots as B B', where each knot's row of B is a short window."""

import math
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats, Ints
from optrisk.density.methods.cgp.low_rank import decay, factorise, row_space
from optrisk.density.methods.cgp.model import Model
from optrisk.numerics.compiled import kernel
from optrisk.numerics.lanes import LANES, lane_rows, lanes

# The variance left out, over the nugget.
BUMP_TOLERANCE, RANK_TOLERANCE = 1e-5, 1e-3
RUNG = 1.2  # Length scales within one rung of this ratio share their windows, and so their lanes.


class Basis(NamedTuple):
    """Knot j has weights `values[j * width :][:width]` on the columns from `first[j]`."""

    first: Ints
    width: int
    values: Floats  # In lanes.


def rungs(lengths: Floats, model: Model) -> Ints:
    return np.floor(np.log(lengths) / math.log(RUNG)).astype(int) * (not model.matern)


def basis_for(lengths: Floats, rung: int, model: Model) -> Basis:
    """For a length scale in each lane, all of one rung."""
    if model.matern:
        return _dense(lengths, RANK_TOLERANCE * model.nugget, model.knots)
    # The squared exponential is white noise smoothed by a normal. Bumps this close together, and
    # cut off this far out, lose only the tolerance to aliasing and to the cut.
    depth = -math.log(BUMP_TOLERANCE * model.nugget)
    spacing = RUNG**rung * math.pi / math.sqrt(2 * depth)
    width = math.ceil(2 * depth / math.pi * RUNG)
    in_lanes = lane_rows(1)
    in_lanes[0] = lengths
    basis = Basis(np.zeros(model.knots, np.int64), width, lane_rows(model.knots * width))
    _fill_bumps(in_lanes, spacing, basis)
    return basis


@kernel(fastmath={"contract"})
def _fill_bumps(lengths: Floats, spacing: float, basis: Basis) -> None:
    values, width, length = lanes(basis.values), basis.width, lanes(lengths)[0]
    height, sharpness = (
        math.sqrt(spacing * math.sqrt(2 / math.pi) / length),
        1.0 / (length * length),
    )
    before = 0
    for j in range(len(basis.first)):
        knot = j / (len(basis.first) - 1)
        lowest = math.ceil(knot / spacing - width / 2)
        if j:  # Bumps that reach no knot get no column.
            basis.first[j] = basis.first[j - 1] + min(lowest - before, width)
        before = lowest
        for i in range(width):
            values[j * width + i] = height * decay((knot - (lowest + i) * spacing) ** 2 * sharpness)


def _dense(lengths: Floats, tolerance: float, knots: int) -> Basis:
    """Matérn's bumps reach every knot, so its window is a whole low-rank factor."""
    x, rows = np.linspace(0, 1, knots), row_space(knots)
    factors = [rows[: factorise(x, at, True, tolerance, rows), :knots].T.copy() for at in lengths]
    width = max(factor.shape[1] for factor in factors)
    values = lane_rows(knots * width)
    for lane, factor in enumerate(factors):
        values.reshape(knots, width, LANES)[:, : factor.shape[1], lane] = factor
    return Basis(np.zeros(knots, np.int64), width, values)
