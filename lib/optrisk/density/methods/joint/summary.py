"""Average the fits into one density, with 90% bands.

Within a fit, a quantity's variance comes from its gradient and the posterior precision. The
spread between the fits is added to it.
"""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.methods.joint.basis import CENTRE, SIZE, STEP
from optrisk.density.methods.joint.compiling import internal
from optrisk.density.methods.joint.gaussian import variances
from optrisk.density.methods.joint.model import (
    Curve,
    cdf_derivatives,
    interpolate,
    interpolate_rows,
    positions,
    put_derivatives,
)
from optrisk.density.methods.joint.solver import Mode
from optrisk.density.metrics import cumulative, expected_shortfall, moments, quantile

POINTS = 301
FINE_NODES = 24  # The output grid is nearly even within so many nodes of the centre.
STRETCH_POWER = 6  # So high that stretching the grid's ends leaves its middle alone.
NORMAL_95 = 1.6448536269514722
# Laplace's approximation ignores the noise's uncertainty and the tails' skew. This factor brings
# coverage to about 90% on the design families of benchmarks/studies/joint_families.py.
WIDENING = 1.12
# The relative error of the part of a moment that no quoted option pins.
TAIL_VARIANCE_ERROR, TAIL_SKEW_ERROR = 0.08, 0.2
GRID_ERROR = 3e-4  # In standard deviations: what the output grid itself can move a metric.
BANDED = ("var", "es", "vol", "skew")


@internal
def _common_grid(modes: list[Mode], weights: Floats) -> Floats:
    """Log x at the fits' mean quantiles, closer in the middle and stretched to hold every tail."""
    last = len(modes[0].point.curve.x) - 1
    places, grid = np.empty(POINTS), np.zeros(POINTS)
    first_angle, last_angle = (
        -math.asinh(CENTRE / FINE_NODES),
        math.asinh((last - CENTRE) / FINE_NODES),
    )
    for k in range(POINTS):
        angle = first_angle + (last_angle - first_angle) * k / (POINTS - 1)
        places[k] = CENTRE + FINE_NODES * math.sinh(angle)
    lowest, highest = math.inf, -math.inf
    for index in range(len(modes)):
        if weights[index] > 0.0:
            log_x = interpolate(modes[index].point.curve.log_x, places)
            lowest, highest = min(lowest, log_x[0]), max(highest, log_x[-1])
            for k in range(POINTS):
                grid[k] += weights[index] * log_x[k]
    below, above = lowest - grid[0], highest - grid[-1]
    for k in range(POINTS):
        along = 2 * k / (POINTS - 1) - 1
        grid[k] += (below if along < 0.0 else above) * along**STRETCH_POWER
    return grid


@internal
def _banded_metrics(x: Floats, pdf: Floats, tail_level: float) -> Floats:
    """Logs of the quantile, the mean below it and the deviation, and asinh of the skewness.

    On these scales their errors are nearly normal.
    """
    cdf = cumulative(x, pdf)
    _, deviation, skewness, _, _, _ = moments(x, pdf)
    values = np.empty(len(BANDED))
    values[0] = math.log(quantile(x, pdf, cdf, tail_level))
    values[1] = math.log(max(1 - expected_shortfall(x, pdf, cdf, tail_level), x[0]))
    values[2], values[3] = math.log(deviation), math.asinh(skewness)
    return values


@internal
def _metric_gradients(curve: Curve, of_cdf: Floats, values: Floats, tail_level: float) -> Floats:
    """The gradients of `_banded_metrics`. For any f, ∂E[f(x)] = -∫ f'(x) ∂CDF dx."""
    gradients = np.zeros((len(BANDED), SIZE))
    place = positions(curve, values[:1])
    density = interpolate(curve.weight, place)[0] / interpolate(curve.slope, place)[0]
    at_cut = interpolate_rows(of_cdf, place)
    of_put = interpolate_rows(put_derivatives(curve, of_cdf), place)
    tail_mass = tail_level * math.exp(values[1])
    for m in range(SIZE):
        gradients[0, m], gradients[1, m] = -at_cut[0, m] / density, -of_put[0, m] / tail_mass
    deviation, skewness = math.exp(values[2]), math.sinh(values[3])
    for j in range(len(of_cdf)):
        score = (curve.x[j] - curve.forward) / deviation
        width = STEP * curve.x[j] * curve.slope[j] / deviation
        for_skew = 3 * (score * score - 1 - skewness * score) / math.hypot(1.0, skewness)
        for m in range(SIZE):
            gradients[2, m] -= width * score * of_cdf[j, m]
            gradients[3, m] -= width * for_skew * of_cdf[j, m]
    return gradients


@internal
def _log_density_variances(mode: Mode, of_cdf: Floats) -> Floats:
    """At each node. The density's gradient is the slope of the CDF's."""
    nodes = len(of_cdf)
    gradients = np.empty((nodes, SIZE))
    for j in range(nodes):
        middle = min(max(j, 1), nodes - 2)
        per_mass = 1 / (2 * STEP * mode.point.curve.weight[middle])
        for m in range(SIZE):
            gradients[j, m] = (of_cdf[middle + 1, m] - of_cdf[middle - 1, m]) * per_mass
    return variances(mode.lower, gradients)


@internal
def _density(curve: Curve, places: Floats, x: Floats) -> Floats:
    """The density at x, which lies at `places` on the curve's grid; none is left beyond it."""
    nodes = len(curve.x)
    log_density = np.empty(nodes)
    for j in range(nodes):
        log_density[j] = math.log(curve.weight[j] / curve.slope[j])
    pdf = interpolate(log_density, places)
    for k in range(len(x)):
        pdf[k] = math.exp(pdf[k]) / x[k] if -0.01 < places[k] < nodes - 0.99 else 0.0
    return _normalised(x, pdf)


@internal
def _normalised(x: Floats, pdf: Floats) -> Floats:
    mass = cumulative(x, pdf)[-1]
    for k in range(len(x)):
        pdf[k] /= mass
    return pdf


@internal
def _extrapolated(x: Floats, pdf: Floats, quoted: tuple[float, float]) -> tuple[float, float]:
    """How much log deviation and asinh skewness owe to the tails' shape beyond the `quoted` range.

    At distance d past an end strike that is u from the mean, its option pins the terms of
    (u + d)ⁿ that are linear in d. That leaves d² of the variance and 3ud² + d³ of the third moment.
    """
    gain, deviation, skewness, _, _, _ = moments(x, pdf)
    second = left = right = 0.0
    for k in range(1, len(x) - 1):
        end = min(max(x[k], quoted[0]), quoted[1])
        d, u = (x[k] - end) / deviation, (end - 1 - gain) / deviation
        mass = 0.5 * pdf[k] * (x[k + 1] - x[k - 1])
        second += mass * d * d
        if d < 0.0:
            left += mass * d * d * (3 * u + d)
        else:
            right += mass * d * d * (3 * u + d)
    return 0.5 * second, math.hypot(left, right) / math.hypot(1.0, skewness)


@internal
def summarise(
    modes: list[Mode],
    weights: Floats,
    quoted: tuple[float, float],
    tail_level: float,
    curves: Floats,
    bands: Floats,
) -> float:
    """Fill `curves` with x, the density and its band, and `bands` with the ends of each
    metric's, on the scales of `_banded_metrics`. Return the forward."""
    log_x = _common_grid(modes, weights)
    x, pdf, second = np.empty(POINTS), np.zeros(POINTS), np.zeros(POINTS)
    for k in range(POINTS):
        x[k] = math.exp(log_x[k])
    total, squares, forward = np.zeros(len(BANDED)), np.zeros(len(BANDED)), 0.0
    for index in range(len(modes)):
        mode, weight = modes[index], weights[index]
        if weight == 0.0:
            continue
        curve = mode.point.curve
        places, of_cdf = positions(curve, log_x), cdf_derivatives(curve)
        own = _density(curve, places, x)
        variance = interpolate(_log_density_variances(mode, of_cdf), places)
        for k in range(POINTS):
            pdf[k] += weight * own[k]
            second[k] += weight * own[k] ** 2 * (1 + max(variance[k], 0.0))
        values = _banded_metrics(x, own, tail_level)
        variance = variances(mode.lower, _metric_gradients(curve, of_cdf, values, tail_level))
        for k in range(len(BANDED)):
            total[k] += weight * values[k]
            squares[k] += weight * (values[k] ** 2 + variance[k])
        forward += weight * curve.forward

    # Take up the little that the trapezium rule moves the mean.
    stretch = forward / (1 + moments(x, pdf)[0])
    for k in range(POINTS):
        deviation = math.sqrt(max(second[k] - pdf[k] ** 2, 0.0))
        reach = WIDENING * NORMAL_95 * deviation / (3 * pdf[k]) if pdf[k] > 0.0 else 0.0
        x[k] *= stretch
        pdf[k] /= stretch
        # On a cube-root scale, where a positive quantity's error is nearly normal.
        curves[0, k], curves[1, k] = x[k], pdf[k]
        curves[2, k], curves[3, k] = pdf[k] * max(1 - reach, 0.0) ** 3, pdf[k] * (1 + reach) ** 3
    values = _banded_metrics(x, pdf, tail_level)
    of_vol, of_skew = _extrapolated(x, pdf, quoted)
    of_quantile = GRID_ERROR * min(math.exp(values[2]), 1.0)
    further = (
        of_quantile,
        of_quantile,
        GRID_ERROR + TAIL_VARIANCE_ERROR * of_vol,
        GRID_ERROR + TAIL_SKEW_ERROR * of_skew,
    )
    for k in range(len(BANDED)):
        deviation = WIDENING * math.sqrt(max(squares[k] - total[k] ** 2, 0.0))
        reach = NORMAL_95 * math.hypot(deviation, further[k])
        bands[0, k], bands[1, k] = values[k] - reach, values[k] + reach
    return forward
