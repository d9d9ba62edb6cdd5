"""Eq. 13 by Mehrotra's predictor-corrector method, with Eq. 8 reduced to hinges >= 0."""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.methods.cgp.model import Model
from optrisk.density.methods.cgp.newton import System, build_system, decompose, solve
from optrisk.numerics.compiled import REORDER, kernel

MAX_STEPS = 100
TOLERANCE = 3e-5  # Of the hinges' sum, so roughly the error left in the CDF.
TO_BOUNDARY = 0.99


@kernel(fastmath=True)
def _step_length(values: Floats, changes: Floats, share: float) -> float:
    """At most one, and at most `share` of the way to the first zero."""
    steepest = share
    for j in range(len(values)):
        steepest = max(steepest, -changes[j] / values[j])
    return share / steepest


@kernel(fastmath=REORDER)
def _newton_step(
    system: System, point: Floats, barrier: Floats, aim: Floats, step: Floats
) -> float:
    """Fill `step` toward the point where dual * hinge = aim * hinge; return the hinges' move."""
    hinges, duals, hinge_step, dual_step = point[0], point[1], step[0], step[1]
    for j in range(len(hinges)):
        dual_step[j] = duals[j] + aim[j]
    solve(system, dual_step, hinge_step)
    distance = 0.0
    for j in range(len(hinges)):
        dual_step[j] = aim[j] - barrier[j] * hinge_step[j]
        hinge_step[j] -= hinges[j]
        distance += abs(hinge_step[j])
    return distance


@kernel(fastmath=REORDER)
def _aim(point: Floats, step: Floats, aim: Floats) -> None:
    """Centre by as much as the predictor `step` is blocked, and cancel its second-order term."""
    hinges, duals, hinge_step, dual_step = point[0], point[1], step[0], step[1]
    primal, dual = _step_length(hinges, hinge_step, 1.0), _step_length(duals, dual_step, 1.0)
    gap = gap_after = 0.0
    for j in range(len(hinges)):
        gap += hinges[j] * duals[j]
        gap_after += (hinges[j] + primal * hinge_step[j]) * (duals[j] + dual * dual_step[j])
    centre = (gap_after / gap) ** 3 * gap / len(hinges)
    for j in range(len(hinges)):
        aim[j] = (centre - hinge_step[j] * dual_step[j]) / hinges[j]


@kernel(fastmath=REORDER)
def rising_prices(
    x: Floats, y: Floats, length: float, noise: float, model: Model, prices: Floats
) -> None:
    """Fill `prices` with the most probable positive, rising, convex curve, or with NaN.

    `y` should be at most about one.
    """
    system = build_system(x, y, length, noise, model)
    count = model.knots
    point, step = np.empty((2, count)), np.empty((2, count))
    hinges, duals = point[0], point[1]
    barrier, aim = np.empty(count), np.empty(count)
    # Any positive start converges; this one is near the scale of real chains' solutions.
    for j in range(count):
        hinges[j], duals[j], prices[j] = 0.025 / (length * count), 3e3 * model.nugget, math.nan
    for _ in range(MAX_STEPS):
        total = 0.0
        for j in range(count):
            barrier[j], aim[j] = duals[j] / hinges[j], 0.0
            total += hinges[j]
        decompose(system, barrier)
        if _newton_step(system, point, barrier, aim, step) < TOLERANCE * total + 1e-12:
            prices[0], slope = max(hinges[0] + step[0, 0], 0.0), 0.0
            for j in range(1, count):
                slope += max(hinges[j] + step[0, j], 0.0)
                prices[j] = prices[j - 1] + slope
            return
        _aim(point, step, aim)
        _newton_step(system, point, barrier, aim, step)
        for part in range(2):
            share = _step_length(point[part], step[part], TO_BOUNDARY)
            for j in range(count):
                point[part, j] += share * step[part, j]
