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
    FIRST_TILT,
    LOG_NORMAL_DENSITY,
    SCALE_BASIS,
    SIZE,
    STEP,
    TILT_BASIS,
)
from optrisk.density.methods.joint.compiling import internal, vectorised

SCALES, TILTS = FIRST_TILT - 1, SIZE - FIRST_TILT


class Curve(NamedTuple):
    """A distribution, with one value for each node of the grid."""

    forward: float
    log_x: Floats
    x: Floats
    slope: Floats  # d log x / dz
    weight: Floats  # w(z)
    put: Floats  # E[max(x - X, 0)]
    call: Floats


@internal
def _integral(values: Floats) -> Floats:
    """The running integral over z: the trapezium rule less h² f'/12, which is of fourth order."""
    last = len(values) - 1
    integral = np.zeros(last + 1)
    total = 0.5 * values[0]
    for j in range(1, last + 1):
        bend = (values[min(j + 1, last)] - values[j - 1]) / 24
        integral[j] = STEP * (total + 0.5 * values[j] - bend)
        total += values[j]
    return integral


@internal
def _integrals(table: Floats, split: int) -> Floats:
    """`_integral` of each column. From row `split` on it is minus the integral to the far end.

    For columns that integrate to zero the two agree, and each keeps its own tail accurate.
    """
    rows, columns = table.shape
    integrals = np.empty((rows, columns))
    total = np.zeros(columns)
    for count in range(rows):
        if count == split:
            total[:] = 0.0
        j = count if count < split else rows - 1 - count + split
        sign = STEP if count < split else -STEP
        before, after = max(j - 1, 0), min(j + 1, rows - 1)
        for m in range(columns):
            bend = (table[after, m] - table[before, m]) * (STEP / 24)
            integrals[j, m] = sign * (total[m] + 0.5 * table[j, m]) - bend
            total[m] += table[j, m]
    return integrals


@internal
def _option_values(weight: Floats, stretch: Floats) -> Floats:
    """∫ CDF dx up to each node, where `stretch` is dx/dz. Reversed, these are calls."""
    cdf = _integral(weight)
    for j in range(len(cdf)):
        cdf[j] *= stretch[j]
    return _integral(cdf)


@internal
def _reversed(values: Floats) -> Floats:
    flipped = np.empty(len(values))
    for j in range(len(values)):
        flipped[j] = values[len(values) - 1 - j]
    return flipped


@vectorised
def curve_of(parameters: Floats, nodes: int) -> Curve:
    slope, weight, x, stretch = np.empty(nodes), np.empty(nodes), np.empty(nodes), np.empty(nodes)
    for j in range(nodes):
        scale, tilt = 0.0, LOG_NORMAL_DENSITY[j]
        for m in range(SCALES):
            scale += SCALE_BASIS[j, m] * parameters[1 + m]
        for m in range(TILTS):
            tilt += TILT_BASIS[j, m] * parameters[FIRST_TILT + m]
        slope[j], weight[j] = math.exp(scale), math.exp(tilt)
    log_x = _integral(slope)
    middle = log_x[nodes // 2]
    mass = mean = 0.0
    for j in range(nodes):
        x[j] = math.exp(log_x[j] - middle)
        mass += weight[j] * STEP
        mean += weight[j] * STEP * x[j]
    forward = math.exp(parameters[0])
    factor = forward * mass / mean
    shift = math.log(factor) - middle
    for j in range(nodes):
        log_x[j] += shift
        x[j] *= factor
        weight[j] /= mass
        stretch[j] = x[j] * slope[j]
    call = _reversed(_option_values(_reversed(weight), _reversed(stretch)))
    return Curve(forward, log_x, x, slope, weight, _option_values(weight, stretch), call)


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


@internal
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
    rows = np.empty((len(places), SIZE))
    for i in range(len(places)):
        j, a, b, c, d = _stencil(places[i], len(table))
        for m in range(SIZE):
            rows[i, m] = (
                a * table[j, m] + b * table[j + 1, m] + c * table[j + 2, m] + d * table[j + 3, m]
            )
    return rows


@vectorised
def put_prices(curve: Curve, strikes: Floats, places: Floats) -> Floats:
    """Undiscounted puts, from whichever option is out of the money."""
    puts, calls = interpolate(curve.put, places), interpolate(curve.call, places)
    for i in range(len(strikes)):
        gain = strikes[i] - curve.forward
        puts[i] = max(puts[i], 0.0) if gain < 0.0 else max(calls[i], 0.0) + gain
    return puts


@internal
def _split(curve: Curve) -> int:
    """The first node above the forward."""
    j = 0
    while j < len(curve.x) - 1 and curve.x[j] < curve.forward:
        j += 1
    return j


@vectorised
def cdf_derivatives(curve: Curve) -> Floats:
    """∂CDF/∂parameter at each node's x: the mass that tilts across x, less what slides across."""
    x, weight, slope = curve.x, curve.weight, curve.slope
    nodes = len(x)
    moves, tilts = np.empty((nodes, SCALES)), np.empty((nodes, TILTS))
    mean_tilt, shift = np.zeros(TILTS), np.zeros(SIZE)
    for j in range(nodes):
        for m in range(SCALES):
            moves[j, m] = slope[j] * SCALE_BASIS[j, m]
        for m in range(TILTS):
            mean_tilt[m] += STEP * weight[j] * TILT_BASIS[j, m]
    moves = _integrals(moves, nodes)
    for j in range(nodes):  # The shift of log x that restores the mean.
        share = STEP * weight[j] * x[j] / curve.forward
        for m in range(SCALES):
            shift[1 + m] -= share * moves[j, m]
        for m in range(TILTS):
            tilts[j, m] = weight[j] * (TILT_BASIS[j, m] - mean_tilt[m])
            shift[FIRST_TILT + m] -= share * (TILT_BASIS[j, m] - mean_tilt[m])
    tilts = _integrals(tilts, _split(curve))
    table = np.empty((nodes, SIZE))
    for j in range(nodes):
        density = weight[j] / slope[j]
        table[j, 0] = -density
        for m in range(SCALES):
            table[j, 1 + m] = -density * (moves[j, m] + shift[1 + m])
        for m in range(TILTS):
            table[j, FIRST_TILT + m] = tilts[j, m] - density * shift[FIRST_TILT + m]
    return table


@vectorised
def put_derivatives(curve: Curve, of_cdf: Floats) -> Floats:
    """∂put/∂parameter at each node's x, which is ∫ ∂CDF dx."""
    nodes, split = len(of_cdf), _split(curve)
    integrand = np.empty((nodes, SIZE))
    for j in range(nodes):
        stretch = curve.x[j] * curve.slope[j]
        for m in range(SIZE):
            integrand[j, m] = of_cdf[j, m] * stretch
    table = _integrals(integrand, split)
    for j in range(split, nodes):  # These rows are the call's, and put = call + K - F.
        table[j, 0] -= curve.forward
    return table
