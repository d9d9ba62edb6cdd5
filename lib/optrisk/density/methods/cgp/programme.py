"""Eq. 13 by Mehrotra's predictor-corrector method, with Eq. 8 reduced to hinges >= 0."""

import math
from typing import NamedTuple

from optrisk.arrays import Floats, Ints
from optrisk.density.methods.cgp.basis import Basis
from optrisk.density.methods.cgp.model import Curves, Sides
from optrisk.density.methods.cgp.newton import System, build_system, decompose, solve
from optrisk.numerics.compiled import kernel
from optrisk.numerics.lanes import LANES, Lanes, in_every_lane, lane_rows, lanes

MAX_STEPS = 100
TOLERANCE = 2e-4  # Of the hinges' sum, so a rough bound on the error left in the CDF.
KURTOSIS_TOLERANCE = 0.1
TO_BOUNDARY = 0.99
SHRINKING = 0.25  # A step takes at least half of a hinge that ends at zero, and little of another.


class Iterate(NamedTuple):
    """In lanes. Each has a row for each knot, but `excess` has one."""

    hinges: Floats
    duals: Floats
    hinge_step: Floats
    dual_step: Floats
    barrier: Floats
    aim: Floats
    excess: Floats  # How far the hinges' step exceeds the tolerance.


@kernel(fastmath={"contract"})
def _step_length(values: Floats, changes: Floats, share: float) -> Lanes:
    """At most one, and at most `share` of the way to the first zero."""
    steepest = in_every_lane(share)
    for j in range(len(values)):
        steepest = max(steepest, -lanes(changes)[j] / lanes(values)[j])
    return share / steepest


@kernel(fastmath={"contract"})
def _newton_step(system: System, at: Iterate) -> None:
    """Fill the steps toward the point where dual * hinge = aim * hinge."""
    hinges, hinge_step, dual_step = lanes(at.hinges), lanes(at.hinge_step), lanes(at.dual_step)
    for j in range(len(at.hinges)):
        dual_step[j] = lanes(at.duals)[j] + lanes(at.aim)[j]
    solve(system, at.dual_step, at.hinge_step)
    excess = in_every_lane(-1e-12)
    for j in range(len(at.hinges)):
        dual_step[j] = lanes(at.aim)[j] - lanes(at.barrier)[j] * hinge_step[j]
        hinge_step[j] -= hinges[j]
        excess += abs(hinge_step[j]) - TOLERANCE * hinges[j]
    lanes(at.excess)[0] = excess


@kernel(fastmath={"contract"})
def _predict(system: System, at: Iterate) -> None:
    for j in range(len(at.hinges)):
        lanes(at.barrier)[j] = lanes(at.duals)[j] / lanes(at.hinges)[j]
        lanes(at.aim)[j] = in_every_lane(0.0)
    decompose(system, at.barrier)
    _newton_step(system, at)


@kernel(fastmath={"contract"})
def _correct_and_move(system: System, at: Iterate) -> None:
    """Centre by as much as the predictor is blocked, cancel its second-order term, and step."""
    hinges, duals, knots = lanes(at.hinges), lanes(at.duals), len(at.hinges)
    hinge_step, dual_step = lanes(at.hinge_step), lanes(at.dual_step)
    primal = _step_length(at.hinges, at.hinge_step, 1.0)
    dual = _step_length(at.duals, at.dual_step, 1.0)
    gap = gap_after = in_every_lane(0.0)
    for j in range(knots):
        gap += hinges[j] * duals[j]
        gap_after += (hinges[j] + primal * hinge_step[j]) * (duals[j] + dual * dual_step[j])
    left = gap_after / gap
    centre = left * left * gap_after / float(knots)
    for j in range(knots):
        lanes(at.aim)[j] = (centre - hinge_step[j] * dual_step[j]) / hinges[j]
    _newton_step(system, at)
    primal = _step_length(at.hinges, at.hinge_step, TO_BOUNDARY)
    dual = _step_length(at.duals, at.dual_step, TO_BOUNDARY)
    for j in range(knots):
        hinges[j] += primal * hinge_step[j]
        duals[j] += dual * dual_step[j]


@kernel(inline="always")
def _last_hinge(at: Iterate, j: int, lane: int) -> float:
    """One that is still shrinking fast is bound for zero. Far out, what is left of such hinges
    would swamp the kurtosis.
    """
    hinge, step = at.hinges[j, lane], at.hinge_step[j, lane]
    return hinge + step if step > -SHRINKING * hinge else 0.0


@kernel(inline="always")
def _held_up(at: Iterate, lane: int, length: float, nugget: float) -> float:
    """The fourth moment of the out-of-the-money hinges that their barriers may still hold up.

    Beyond the last quote the objective is so flat that a hinge can rest long before it has settled.
    """
    knots, moment = len(at.hinges), 0.0
    for j in range(1, knots // 2):
        square = 2 * ((0.5 - j / knots) / length) ** 2  # Of the distance, in standard deviations.
        barrier = at.barrier[j, lane]
        moment += _last_hinge(at, j, lane) * square * square * barrier / (barrier + 100 * nugget)
    return moment


@kernel
def rising_prices(sides: Sides, chosen: Ints, nugget: float, basis: Basis, curves: Curves) -> None:
    """Give each `chosen` side the most probable positive, rising, convex curve.

    Their prices should be at most about one. The first knot's price is NaN until then, and stays so
    if the method does not converge.
    """
    system = build_system(sides, chosen, curves.noise_ratio, nugget, basis)
    knots = len(basis.first)
    at = Iterate(
        *(lane_rows(knots), lane_rows(knots), lane_rows(knots)),
        *(lane_rows(knots), lane_rows(knots), lane_rows(knots), lane_rows(1)),
    )
    # Any positive start converges; this one is near the scale of real chains' solutions.
    for lane in range(LANES):
        length = curves.length_scale[chosen[lane]]
        for j in range(knots):
            at.hinges[j, lane], at.duals[j, lane] = 0.025 / (length * knots), 1e4 * nugget
    for _ in range(MAX_STEPS):
        _predict(system, at)
        unsolved = 0
        for lane in range(LANES):
            prices, length = curves.knot_prices[chosen[lane]], curves.length_scale[chosen[lane]]
            if math.isnan(prices[0]) and at.excess[0, lane] < 0:
                prices[0], slope = _last_hinge(at, 0, lane), 0.0
                for j in range(1, knots):
                    slope += _last_hinge(at, j, lane)
                    prices[j] = prices[j - 1] + slope
                if not _held_up(at, lane, length, nugget) < KURTOSIS_TOLERANCE * slope + 1e-12:
                    prices[0] = math.nan
            unsolved += math.isnan(prices[0])
        if not unsolved:
            return
        _correct_and_move(system, at)
