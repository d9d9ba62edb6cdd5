"""From parameters to a distribution, its option prices, and their derivatives.

Over a score z, the price at expiry x (in units of the first forward) and its density in z are

    d log x / dz = exp(scale(z)),    w(z) ∝ exp(tilt(z) - z²/2),

with log x shifted so that the mean is the forward. A constant scale and no tilt is the lognormal.
"""

import math
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.methods.joint.basis import (
    LOG_NORMAL_DENSITY,
    SCALE_BAND,
    SCALE_BASIS,
    SCALE_FIRST,
    STEP,
    TILT_BAND,
    TILT_BASIS,
    TILT_FIRST,
)
from optrisk.density.methods.joint.compiling import vectorised
from optrisk.density.methods.joint.elementary import exponentiate
from optrisk.density.methods.joint.rows import new_table, row_of, set_row, zero_row

# With ones in the first column, whose integral against w(z) is then the CDF.
_TILTS = TILT_BASIS + (np.arange(TILT_BASIS.shape[1]) == 0)


class Curve(NamedTuple):
    """A distribution, with one value for each node of the grid."""

    forward: float
    log_x: Floats
    x: Floats
    slope: Floats  # d log x / dz
    weight: Floats  # w(z)
    put: Floats  # E[max(x - X, 0)]
    call: Floats


@vectorised
def _integrate(values: Floats, step: int) -> None:
    """Replace `values` by their running integral over z, from the far end if `step` is -1.

    It is the trapezium rule less h² f'/12, which is of fourth order.
    """
    last = len(values) - 1
    j = 0 if step > 0 else last
    before, value, total = values[j], values[j + step], 0.5 * values[j]
    values[j] = 0.0
    for count in range(1, last + 1):
        j += step
        after = values[j + step] if count < last else value
        values[j] = STEP * (total + 0.5 * value - (after - before) / 24)
        total += value
        before, value = value, after


@vectorised
def _option_values(weight: Floats, x: Floats, slope: Floats, step: int) -> Floats:
    """∫ CDF dx up to each node. From the far end, these are calls."""
    values = np.empty(len(x))
    for j in range(len(x)):
        values[j] = weight[j]
    _integrate(values, step)
    for j in range(len(x)):
        values[j] *= x[j] * slope[j]
    _integrate(values, step)
    return values


@vectorised
def _spline(band: Floats, parameters: Floats, first: int) -> float:
    own = parameters[first:]
    return band[0] * own[0] + band[1] * own[1] + band[2] * own[2] + band[3] * own[3]


@vectorised
def curve_of(parameters: Floats, nodes: int) -> Curve:
    slope, weight, x, log_x = np.empty(nodes), np.empty(nodes), np.empty(nodes), np.empty(nodes)
    for j in range(nodes):
        slope[j] = _spline(SCALE_BAND[j], parameters, SCALE_FIRST[j])
        weight[j] = _spline(TILT_BAND[j], parameters, TILT_FIRST[j]) + LOG_NORMAL_DENSITY[j]
    exponentiate(slope)
    exponentiate(weight)
    for j in range(nodes):
        log_x[j] = slope[j]
    _integrate(log_x, 1)
    middle = log_x[nodes // 2]
    for j in range(nodes):
        x[j] = log_x[j] - middle
    exponentiate(x)
    mass = mean = 0.0
    for j in range(nodes):
        mass += weight[j] * STEP
        mean += weight[j] * STEP * x[j]
    forward = math.exp(parameters[0])
    factor = forward * mass / mean
    shift = math.log(factor) - middle
    for j in range(nodes):
        log_x[j] += shift
        x[j] *= factor
        weight[j] /= mass
    put, call = _option_values(weight, x, slope, 1), _option_values(weight, x, slope, -1)
    return Curve(forward, log_x, x, slope, weight, put, call)


@vectorised
def positions(curve: Curve, log_levels: Floats) -> Floats:
    """Where on the grid, in nodes, log x reaches each rising level: Hermite's cubic, inverted."""
    log_x, slope = curve.log_x, curve.slope
    places = np.empty(len(log_levels))
    j = 0
    for i in range(len(log_levels)):
        while j < len(log_x) - 2 and log_x[j + 1] < log_levels[i]:
            j += 1
        width = log_x[j + 1] - log_x[j]
        t = (log_levels[i] - log_x[j]) / width
        places[i] = j + t
        if 0.0 < t < 1.0:
            start, end = width / (STEP * slope[j]) - 1, width / (STEP * slope[j + 1]) - 1
            places[i] += t * (1 - t) * (start * (1 - t) - end * t)
    return places


@vectorised
def _stencil(place: float, nodes: int) -> tuple[int, float, float, float, float]:
    """The first of four nodes, and their weights in Lagrange's cubic at `place`."""
    place = min(place, nodes - 1.0) if place > 0.0 else 0.0
    first = min(max(int(place) - 1, 0), nodes - 4)
    t = place - first - 1
    outer, inner = t * (t - 1) / 6, (t + 1) * (t - 2) / 2
    return first, outer * (2 - t), inner * (t - 1), -inner * t, outer * (t + 1)


@vectorised
def interpolate(values: Floats, places: Floats) -> Floats:
    """A function of the nodes, between them."""
    between = np.empty(len(places))
    for i in range(len(places)):
        j, a, b, c, d = _stencil(places[i], len(values))
        between[i] = a * values[j] + b * values[j + 1] + c * values[j + 2] + d * values[j + 3]
    return between


@vectorised
def interpolate_rows(table: Floats, places: Floats) -> Floats:
    """`interpolate` for each column of a table of derivatives."""
    rows = new_table(len(places))
    for i in range(len(places)):
        j, a, b, c, d = _stencil(places[i], len(table))
        inner = b * row_of(table, j + 1) + c * row_of(table, j + 2)
        set_row(rows, i, inner + a * row_of(table, j) + d * row_of(table, j + 3))
    return rows


@vectorised
def put_prices(curve: Curve, strikes: Floats, places: Floats) -> Floats:
    """Undiscounted puts, from whichever option is out of the money."""
    puts, calls = interpolate(curve.put, places), interpolate(curve.call, places)
    for i in range(len(strikes)):
        gain = strikes[i] - curve.forward
        puts[i] = max(puts[i], 0.0) if gain < 0.0 else max(calls[i], 0.0) + gain
    return puts


@vectorised
def _split(curve: Curve) -> int:
    """The first node above the forward."""
    j = 0
    while j < len(curve.x) - 1 and curve.x[j] < curve.forward:
        j += 1
    return j


@vectorised
def _integrals(table: Floats, factors: Floats, split: int) -> Floats:
    """`_integrate` each column times `factors`. From row `split` on, minus that to the far end.

    For columns that integrate to zero the two agree, and each keeps its own tail accurate.
    """
    last, integrals = len(factors) - 1, new_table(len(factors))
    for step in range(1, -2, -2):
        j, count = (0, split) if step > 0 else (last, last + 1 - split)
        before = value = factors[j] * row_of(table, j)
        total = zero_row()
        for _ in range(count):
            following = min(max(j + step, 0), last)
            after = factors[following] * row_of(table, following)
            bend = (1 / 24) * (after - before)
            set_row(integrals, j, (step * STEP) * (total + 0.5 * value - bend))
            total += value
            before, value, j = value, after, following
    return integrals


@vectorised
def cdf_derivatives(curve: Curve) -> Floats:
    """∂CDF/∂parameter at each node's x: the mass that tilts across x, less what slides across."""
    x, weight, slope = curve.x, curve.weight, curve.slope
    nodes, split = len(x), _split(curve)
    moves = _integrals(SCALE_BASIS, slope, nodes)
    mean_tilt = shift = zero_row()  # The shift of log x restores the mean.
    for j in range(nodes):
        tilt, share = row_of(_TILTS, j), STEP * weight[j] * x[j] / curve.forward
        mean_tilt += (STEP * weight[j]) * tilt
        shift -= share * (row_of(moves, j) + tilt)
    shift += mean_tilt
    table = _integrals(_TILTS, weight, split)
    for j in range(nodes):
        density = weight[j] / slope[j]
        tilted = row_of(table, j) - table[j, 0] * mean_tilt
        set_row(table, j, tilted - density * (row_of(moves, j) + shift))
        table[j, 0] = -density
    return table


@vectorised
def put_derivatives(curve: Curve, of_cdf: Floats) -> Floats:
    """∂put/∂parameter at each node's x, which is ∫ ∂CDF dx."""
    stretch, split = np.empty(len(of_cdf)), _split(curve)
    for j in range(len(stretch)):
        stretch[j] = curve.x[j] * curve.slope[j]
    table = _integrals(of_cdf, stretch, split)
    for j in range(split, len(stretch)):  # These rows are the call's, and put = call + K - F.
        table[j, 0] -= curve.forward
    return table
