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
from optrisk.density.methods.cgp.low_rank import add_rows, factorise, gram, round_up, row_space
from optrisk.density.methods.cgp.model import Model
from optrisk.numerics.compiled import REORDER, kernel
from optrisk.numerics.linear_algebra import cholesky, cholesky_solve, dot

RANK_TOLERANCE = 1e-3  # Times the nugget.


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
    schur: Floats  # Cholesky factor of prior - W W' (see `cholesky`).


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


@kernel(fastmath={"contract", "nsz"})
def _sweep(
    system: System, j: np.uint64, value: float, total: float, source: float, push: float
) -> tuple[float, float, float]:
    """Carry the cost to go's gradient back over knot j; the last result is hinge j's share.

    The gradient is held as its `value` part and the `total` of that and its slope part.
    """
    share = (total if j else value) + (source + push)
    value += source
    kept = 1.0 - 2.0 * system.value_gain[j] - system.slope_gain[j]
    return (
        value - system.value_gain[j] * share,
        value - push + kept * share,
        share * system.scale[j],
    )


@kernel(fastmath=REORDER)
def decompose(system: System, barrier: Floats) -> None:
    """Factorise the system for these barriers."""
    _riccati(system, barrier)
    basis, swept, schur = system.basis, system.swept, system.schur
    for k in range(0, system.rank, 4):  # Four rows at once hide each other's latency.
        v0 = v1 = v2 = v3 = t0 = t1 = t2 = t3 = 0.0
        for back in range(len(barrier)):
            j = np.uint64(len(barrier) - 1 - back)  # Unsigned, so never checked for a sign.
            v0, t0, share0 = _sweep(system, j, v0, t0, basis[k, j], 0.0)
            v1, t1, share1 = _sweep(system, j, v1, t1, basis[k + 1, j], 0.0)
            v2, t2, share2 = _sweep(system, j, v2, t2, basis[k + 2, j], 0.0)
            v3, t3, share3 = _sweep(system, j, v3, t3, basis[k + 3, j], 0.0)
            swept[k, j], swept[k + 1, j] = share0, share1
            swept[k + 2, j], swept[k + 3, j] = share2, share3
    gram(swept, system.rank, schur)
    for k in range(system.rank):
        for row in range(k, system.rank):
            schur[row, k] = system.prior[row, k] - schur[row, k]
    cholesky(schur, system.rank)


@kernel(fastmath=REORDER)
def _add_weights(system: System, shares: Floats) -> None:
    """Add W' inv(prior - W W') W shares, the part of the solution that goes through w."""
    swept, schur = system.swept, system.schur
    weights = np.zeros(len(swept))
    for k in range(system.rank):
        weights[k] = dot(swept[k], shares)
    cholesky_solve(schur, weights[: system.rank])
    for k in range(0, system.rank, 4):
        add_rows(swept, k, (weights[k], weights[k + 1], weights[k + 2], weights[k + 3]), shares)


@kernel(fastmath={"contract"})
def solve(system: System, push: Floats, hinges: Floats) -> None:
    """Fill `hinges` with the minimiser: sweep back, solve for the weights, sweep forward."""
    shares = np.zeros(system.swept.shape[1])
    value = total = 0.0
    for back in range(len(push)):
        j = np.uint64(len(push) - 1 - back)
        value, total, shares[j] = _sweep(system, j, value, total, system.target[j], push[j])
    _add_weights(system, shares)
    value = slope = 0.0
    for i in range(len(push)):
        hinge = shares[i] * system.scale[i] - system.slope_gain[i] * slope
        value += slope
        hinge -= system.value_gain[i] * value
        hinges[i], value, slope = hinge, value + hinge, slope + hinge if i else 0.0
