"""The linear system of one interior-point step of Eq. 13, for a side in each lane.

A rising, convex curve xi is a sum of hinges c >= 0: its first value, its first slope, and the
second differences. With Gamma = B B' + nugget I and weights w on the columns of B, a step minimises

    (nugget |w|² + |xi - B w|² + weight |Phi xi - y|² + c' diag(barrier) c) / 2 - push' c.

A Riccati recursion eliminates the unknowns from the last knot to the first: each hinge, and each
weight once the window has passed it. What is left is a quadratic in the curve's value, its slope
and the window's weights. Unlike a banded Cholesky factor, it stays accurate as barriers pass 1e16.
"""

import math
from typing import Any, NamedTuple

from optrisk.arrays import Floats, Ints
from optrisk.density.methods.cgp.basis import Basis
from optrisk.density.methods.cgp.model import Sides
from optrisk.numerics.compiled import kernel
from optrisk.numerics.lanes import in_every_lane, lane_rows, lanes


class System(NamedTuple):
    """All its floats are in lanes. Entry (k, l) of a band lies at k * width + l."""

    basis: Basis
    prior: Floats  # The band of nugget I + B'B.
    diagonal: Floats  # Of I + weight Phi'Phi,
    below: Floats  # and its entries (j, j - 1).
    target: Floats  # weight Phi'y
    # For each unknown, in the order of elimination: the inverse root of its pivot, and over that
    # root its coupling to the value, to the slope, and to each weight in the window.
    scale: Floats
    on_value: Floats
    on_slope: Floats
    on_weights: Floats
    # Room for the work: a band, two rows of weights, and a row of unknowns.
    band: Floats
    weights: Floats
    slope_weights: Floats
    shares: Floats


@kernel
def build_system(sides: Sides, chosen: Ints, noise: Floats, nugget: float, basis: Basis) -> System:
    """For the `chosen` sides, whose prices must rise."""
    knots, width = len(basis.first), basis.width
    columns = basis.first[-1] + width
    unknowns = knots + columns
    system = System(
        basis,
        *(lane_rows(columns * (width + 1)), lane_rows(knots), lane_rows(knots), lane_rows(knots)),
        *(lane_rows(unknowns), lane_rows(unknowns), lane_rows(unknowns)),
        *(lane_rows(unknowns * width), lane_rows(columns * (width + 1))),
        *(lane_rows(columns), lane_rows(columns), lane_rows(unknowns)),
    )
    for lane in range(len(chosen)):
        side = chosen[lane]
        weight = nugget / noise[side] ** 2
        for i in range(sides.starts[side], sides.starts[side + 1]):
            j = min(int(sides.position[i] * (knots - 1)), knots - 2)
            right = sides.position[i] * (knots - 1) - j  # The two hats of Eq. 6 that cover a quote.
            left = 1.0 - right
            system.diagonal[j, lane] += weight * left * left
            system.diagonal[j + 1, lane] += weight * right * right
            system.below[j + 1, lane] += weight * left * right
            system.target[j, lane] += weight * left * sides.price[i]
            system.target[j + 1, lane] += weight * right * sides.price[i]
    _add_prior(system, nugget)
    return system


@kernel(fastmath={"contract"})
def _add_outers(
    band: Any, width: int, low: int, count: int, rows: Any, first: int, stop: int, sign: float
) -> None:
    """Add `sign` times the outer products of these rows' first `count` entries, from (low, low)."""
    while stop - first >= 3:  # Three at once spare loads and stores of the band.
        a, b, c = first * width, (first + 1) * width, (first + 2) * width
        for i in range(count):
            start = (low + i) * width + low
            by_a, by_b, by_c = sign * rows[a + i], sign * rows[b + i], sign * rows[c + i]
            for t in range(i + 1):
                entry = band[start + t] + by_a * rows[a + t]
                band[start + t] = entry + by_b * rows[b + t] + by_c * rows[c + t]
        first += 3
    for a in range(first * width, stop * width, width):
        for i in range(count):
            start, by_a = (low + i) * width + low, sign * rows[a + i]
            for t in range(i + 1):
                band[start + t] += by_a * rows[a + t]


@kernel(fastmath={"contract"})
def _add_prior(system: System, nugget: float) -> None:
    first, width = system.basis.first, system.basis.width
    prior, diagonal = lanes(system.prior), lanes(system.diagonal)
    added = 0
    for j in range(len(first)):
        diagonal[j] += 1.0
        if j + 1 == len(first) or first[j + 1] > first[j]:
            _add_outers(
                prior, width, first[j], width, lanes(system.basis.values), added, j + 1, 1.0
            )
            added = j + 1
    for k in range(len(system.weights)):
        prior[k * width + k] += nugget


@kernel(inline="always")
def _kept(first: Ints, width: int, j: int) -> int:
    """How many of knot j's window of weights the knot before it has too."""
    return first[j - 1] + width - first[j] if j else 0


@kernel(fastmath={"contract"})
def decompose(system: System, barriers: Floats) -> None:
    """Factorise the system for these barriers.

    The cost to go has the Hessian [[vv, vs], [vs, ss]] in value and slope, and `band` in the
    weights. `by_value` and `by_slope` are minus its cross terms.
    """
    first, width, basis = system.basis.first, system.basis.width, lanes(system.basis.values)
    band, rows = lanes(system.band), lanes(system.on_weights)
    by_value, by_slope = lanes(system.weights), lanes(system.slope_weights)
    vv = vs = ss = zero = in_every_lane(0.0)
    for i in range(len(system.band)):
        band[i] = lanes(system.prior)[i]
    for k in range(len(system.weights)):
        by_value[k] = by_slope[k] = zero
    unknown = applied = 0
    for j in range(len(first) - 1, -1, -1):
        low, below = first[j], lanes(system.below)[j]
        vv, vs = vv + lanes(system.diagonal)[j] + 2.0 * below, vs - below
        turns = 1.0 if j else 0.0  # The first hinge lifts the value and leaves the slope.
        # The hinge, which is coupled to the whole window; then the weights that leave it.
        for count in range(width, _kept(first, width, j) - 1, -1):
            at, k = unknown * width, low + count
            if count == width:
                on_value, on_slope = vv + turns * vs, vs + turns * ss
                scale = 1.0 / math.sqrt(on_value + turns * on_slope + lanes(barriers)[j])
                for i in range(count):
                    by_value[low + i] += basis[j * width + i]
                    rows[at + i] = scale * (by_value[low + i] + turns * by_slope[low + i])
            else:
                _add_outers(band, width, low, count + 1, rows, applied, unknown, -1.0)
                applied = unknown
                on_value, on_slope = -by_value[k], -by_slope[k]
                scale = 1.0 / math.sqrt(band[k * width + k])
                for i in range(count):
                    rows[at + i] = -scale * band[k * width + low + i]
            on_value, on_slope = scale * on_value, scale * on_slope
            vv, vs, ss = (
                vv - on_value * on_value,
                vs - on_value * on_slope,
                ss - on_slope * on_slope,
            )
            for i in range(count):
                by_value[low + i] -= on_value * rows[at + i]
                by_slope[low + i] -= on_slope * rows[at + i]
            lanes(system.scale)[unknown] = scale
            lanes(system.on_value)[unknown], lanes(system.on_slope)[unknown] = on_value, on_slope
            unknown += 1
        if count < width:  # Hinges' terms wait until a weight leaves, and the window moves on.
            _add_outers(band, width, low, count, rows, applied, unknown, -1.0)
            applied = unknown
        # Step back a knot: its value and slope add up to this knot's value.
        vs, ss = vv + vs, vv + 2.0 * vs + ss
        for k in range(low, low + width):
            by_slope[k] += by_value[k]


@kernel(fastmath={"contract"})
def solve(system: System, pushes: Floats, hinges: Floats) -> None:
    """Fill `hinges` with the minimiser: carry the gradient back, then the solution forward."""
    first, width = system.basis.first, system.basis.width
    scale, on_value, on_slope = lanes(system.scale), lanes(system.on_value), lanes(system.on_slope)
    rows, weights, shares = lanes(system.on_weights), lanes(system.weights), lanes(system.shares)
    value = slope = zero = in_every_lane(0.0)
    for k in range(len(system.weights)):
        weights[k] = zero
    unknown = 0
    for j in range(len(first) - 1, -1, -1):
        low, turns = first[j], 1.0 if j else 0.0
        value += lanes(system.target)[j]
        for count in range(width, _kept(first, width, j) - 1, -1):
            own = (
                value + turns * slope + lanes(pushes)[j] if count == width else weights[low + count]
            )
            share = shares[unknown] = scale[unknown] * own
            value, slope = value - on_value[unknown] * share, slope - on_slope[unknown] * share
            for i in range(count):
                weights[low + i] += share * rows[unknown * width + i]
            unknown += 1
        slope += value
    value = slope = zero
    for j in range(len(first)):
        low, turns = first[j], 1.0 if j else 0.0
        value += slope
        for count in range(_kept(first, width, j), width + 1):
            unknown -= 1
            total = shares[unknown]
            for i in range(count):
                total += rows[unknown * width + i] * weights[low + i]
            found = scale[unknown] * (total - on_value[unknown] * value - on_slope[unknown] * slope)
            if count < width:
                weights[low + count] = found
            else:
                lanes(hinges)[j], value, slope = found, value + found, slope + turns * found
