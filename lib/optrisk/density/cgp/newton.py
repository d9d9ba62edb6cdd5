"""The linear system of one interior-point step of Eq. 13.

A rising, convex curve xi is a sum of hinges c >= 0: its first value, its first slope, and the
second differences. With Gamma = L'L + nugget I and weights w on the rows of L, a step minimises

    (nugget |w|² + |xi - L'w|² + weight |Phi xi - y|² + c' diag(barrier) c) / 2 - push' c.

Without w this is banded, and a Riccati recursion on (value, slope) factorises it. Unlike a banded
Cholesky factor, that stays accurate as barriers pass 1e16. A small Schur complement restores w.
"""

import math
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats
from optrisk.compiled import kernel
from optrisk.density.cgp.low_rank import REORDER, factorise, gram, round_up, row_space
from optrisk.density.cgp.model import Model

RANK_TOLERANCE = 1e-4  # Times the nugget.


class System(NamedTuple):
    rank: int
    basis: Floats  # L
    prior: Floats  # nugget I + L L'
    diagonal: Floats  # Of I + weight Phi'Phi,
    below: Floats  # and its entries (j, j - 1).
    target: Floats  # weight Phi'y
    # What `decompose` fills.
    scale: Floats  # 1 / sqrt(pivot) of each hinge,
    value_gain: Floats  # and its response to the value
    slope_gain: Floats  # and the slope that reach its knot.
    swept: Floats  # W: the rows of L after the backward sweep.
    schur: Floats  # Cholesky factor of prior - W W', with the diagonal inverted.


@kernel
def build_system(x: Floats, y: Floats, length: float, noise: float, model: Model) -> System:
    count = model.knots
    knots, diagonal, below, target = (
        np.empty(count),
        np.empty(count),
        np.empty(count),
        np.empty(count),
    )
    for j in range(count):
        knots[j], diagonal[j], below[j], target[j] = j / (count - 1), 1.0, 0.0, 0.0
    weight = model.nugget / noise**2
    for i in range(len(x)):
        j = min(int(x[i] * (count - 1)), count - 2)
        right = x[i] * (count - 1) - j  # The two hats of Eq. 6 that cover this quote.
        left = 1.0 - right
        diagonal[j] += weight * left * left
        diagonal[j + 1] += weight * right * right
        below[j + 1] += weight * left * right
        target[j] += weight * left * y[i]
        target[j + 1] += weight * right * y[i]
    basis = row_space(count)
    rank = factorise(knots, length, model.matern, max(RANK_TOLERANCE * model.nugget, 1e-14), basis)
    size = round_up(rank, 4)
    prior = np.empty((size, size))
    gram(basis, rank, prior)
    for k in range(rank):
        prior[k, k] += model.nugget
    gains = np.empty((3, count))
    swept, schur = np.zeros((size, basis.shape[1])), np.empty((size, size))
    return System(
        rank, basis, prior, diagonal, below, target, gains[0], gains[1], gains[2], swept, schur
    )


@kernel(fastmath={"contract"})
def _riccati(system: System, barrier: Floats) -> None:
    """Eliminate hinges from the last, carrying the cost to go's Hessian [[vv, vs], [vs, ss]]."""
    vv = vs = ss = 0.0
    for j in range(len(barrier) - 1, -1, -1):
        vv += system.diagonal[j] + 2.0 * system.below[j]
        vs -= system.below[j]
        on_value, on_slope = vv + vs, vs + ss
        pivot = on_value + on_slope
        if j == 0:  # The first hinge lifts the value and leaves the slope.
            on_value, on_slope, pivot = vv, vs, vv
        inverse = 1.0 / (pivot + barrier[j])
        system.scale[j] = math.sqrt(inverse)
        system.value_gain[j], system.slope_gain[j] = on_value * inverse, on_slope * inverse
        # Step back a knot: its value and slope add up to this knot's value.
        both = on_value + on_slope
        vv, vs, ss = (
            vv - on_value * on_value * inverse,
            vv + vs - on_value * both * inverse,
            vv + 2.0 * vs + ss - both * both * inverse,
        )


@kernel(fastmath={"contract"})
def _sweep(
    system: System, j: int, value: float, slope: float, push: float
) -> tuple[float, float, float]:
    """Carry the cost to go's gradient back over knot j; the last result is hinge j's share."""
    share = (value + push) + slope if j else value + push
    both = system.value_gain[j] + system.slope_gain[j]
    return (
        value - system.value_gain[j] * share,
        value + slope - both * share,
        share * system.scale[j],
    )


@kernel(fastmath=REORDER)
def decompose(system: System, barrier: Floats) -> None:
    """Factorise the system for these barriers."""
    _riccati(system, barrier)
    basis, swept, schur = system.basis, system.swept, system.schur
    for k in range(0, system.rank, 4):  # Four rows at once hide each other's latency.
        v0 = v1 = v2 = v3 = s0 = s1 = s2 = s3 = 0.0
        for back in range(len(barrier)):
            j = np.uint64(len(barrier) - 1 - back)
            v0, s0, swept[k, j] = _sweep(system, j, v0 + basis[k, j], s0, 0.0)
            v1, s1, swept[k + 1, j] = _sweep(system, j, v1 + basis[k + 1, j], s1, 0.0)
            v2, s2, swept[k + 2, j] = _sweep(system, j, v2 + basis[k + 2, j], s2, 0.0)
            v3, s3, swept[k + 3, j] = _sweep(system, j, v3 + basis[k + 3, j], s3, 0.0)
    gram(swept, system.rank, schur)
    for j in range(system.rank):
        for k in range(j + 1):
            rest = system.prior[j, k] - schur[j, k]
            for i in range(k):
                rest -= schur[j, i] * schur[k, i]
            schur[j, k] = rest * schur[k, k] if k < j else 1.0 / math.sqrt(rest)


@kernel(fastmath=REORDER)
def solve(system: System, push: Floats, hinges: Floats) -> None:
    """Fill `hinges` with the minimiser: sweep back, solve for the weights, sweep forward."""
    swept, schur, count = system.swept, system.schur, len(push)
    value = slope = 0.0
    for back in range(count):
        j = np.uint64(count - 1 - back)
        value, slope, hinges[j] = _sweep(system, j, value + system.target[j], slope, push[j])
    weights = np.empty(system.rank)
    for k in range(system.rank):
        rest = 0.0
        for i in range(count):
            rest += swept[k, i] * hinges[i]
        for i in range(k):
            rest -= schur[k, i] * weights[i]
        weights[k] = rest * schur[k, k]
    for k in range(system.rank - 1, -1, -1):
        weight = weights[k] * schur[k, k]
        for i in range(k):
            weights[i] -= schur[k, i] * weight
        for i in range(count):
            hinges[i] += swept[k, i] * weight
    value = slope = 0.0
    for i in range(count):
        value += slope
        hinge = (
            hinges[i] * system.scale[i]
            - system.slope_gain[i] * slope
            - system.value_gain[i] * value
        )
        hinges[i] = hinge
        value, slope = value + hinge, slope + hinge if i else 0.0
