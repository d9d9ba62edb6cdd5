"""Average the fits into one density, with 90% bands.

Within a fit, a quantity's variance comes from its gradient and the posterior precision. The
spread between the fits is added to it. Where a fit has a point mass, `mass_bands` pools them.
"""

import math

import numpy as np
from numba.typed import List

from optrisk.arrays import Floats
from optrisk.density.methods.joint.basis import STEP
from optrisk.density.methods.joint.cdf_band import add_to_band, cdf_variances, fill_band
from optrisk.density.methods.joint.compiling import vectorised
from optrisk.density.methods.joint.elementary import exponentiate, take_logs
from optrisk.density.methods.joint.gaussian import plus, variances, zero_table
from optrisk.density.methods.joint.grid import DEFAULT_BELOW, POINTS, common_grid
from optrisk.density.methods.joint.mass import (
    BY_LOG_MEAN,
    BY_LOG_WIDTH,
    COLUMNS,
    VALUE,
    mixed_gradients,
)
from optrisk.density.methods.joint.mass_bands import (
    RUNG_SCORES,
    RUNGS,
    fill_tail_ladders,
    mass_density,
    pooled_quantile,
)
from optrisk.density.methods.joint.model import (
    Curve,
    cdf_derivatives,
    interpolate,
    interpolate_rows,
    positions,
    put_derivatives,
)
from optrisk.density.methods.joint.rows import new_table, row_of, set_row
from optrisk.density.methods.joint.solver import Mode, Point
from optrisk.density.metrics import NORMAL_95, cumulative, expected_shortfall, moments, quantile

BAND_LEVELS = 0.05, 0.95
# Laplace's approximation ignores the noise's uncertainty and the tails' skew. This factor brings
# coverage to about 90% on the design families of benchmarks/studies/joint_families.py.
WIDENING = 1.12
MASS_WIDENING = 1.3  # Likewise for a fit with a mass, on benchmarks/studies/joint_masses.py.
OFFER_KURT_WIDENING = 1.25  # Further: it rests on the few outcomes in which the deal fails.
# The relative error of the part of a moment that no quoted option pins.
TAIL_VARIANCE_ERROR, TAIL_SKEW_ERROR, TAIL_KURT_ERROR = 0.08, 0.2, 0.15
# In standard deviations: what the splines cannot follow of a quantile, at least and at most, and
# for each unit by which the log scale bends at `BEND_KNOTS`, as rare crashes make it. One expiry's
# bands are wide enough to hold that, but pooled ones may not be.
SPLINE_ERROR, MOST_SPLINE_ERROR, BEND_ERROR, BEND_KNOTS = 0.0016, 0.011, 0.028, (5, 6, 7)
SPLINE_SKEW_ERROR = 2.5  # Times that.
GRID_ERROR = 3e-4  # In standard deviations: what the output grid itself can move a metric.
NEAR_ZERO = (
    0.02  # Of the forward. No quote tells a default that pays less from one that pays nothing.
)
BANDED = ("var", "es", "vol", "skew", "kurt")
VAR, ES, VOL, SKEW, KURT = range(len(BANDED))


@vectorised
def banded_metrics(x: Floats, pdf: Floats, tail_level: float) -> Floats:
    """Logs of the quantile, the mean below it, the deviation and the kurtosis, and asinh of the
    skewness. On these scales their errors are nearly normal."""
    cdf = cumulative(x, pdf)
    _, deviation, skewness, kurtosis, _, _ = moments(x, pdf)
    values = np.empty(len(BANDED))
    values[VAR] = math.log(quantile(x, pdf, cdf, tail_level))
    values[ES] = math.log(max(1 - expected_shortfall(x, pdf, cdf, tail_level), x[0]))
    values[VOL], values[SKEW] = math.log(deviation), math.asinh(skewness)
    values[KURT] = math.log(kurtosis)
    return values


@vectorised
def _influences(values: Floats) -> Floats:
    """For each moment, the weights of s to s⁴ in the function whose mean moves as the moment does,
    where s is x in standard deviations from the forward."""
    skewness, kurtosis = math.sinh(values[SKEW]), math.exp(values[KURT])
    powers, per_skew = np.zeros((len(BANDED), 4)), 1 / math.hypot(1.0, skewness)
    powers[VOL, 1] = 0.5
    powers[SKEW, 0], powers[SKEW, 1] = -3 * per_skew, -1.5 * skewness * per_skew
    powers[SKEW, 2] = per_skew
    powers[KURT, 0], powers[KURT, 1], powers[KURT, 3] = -4 * skewness / kurtosis, -2.0, 1 / kurtosis
    return powers


@vectorised
def _quartic(powers: Floats, row: int, s: float) -> tuple[float, float]:
    """The value and the slope at s of one row of `_influences`."""
    a, b, c, d = powers[row, 0], powers[row, 1], powers[row, 2], powers[row, 3]
    return s * (a + s * (b + s * (c + s * d))), a + s * (2 * b + s * (3 * c + s * 4 * d))


@vectorised
def _metric_gradients(point: Point, of_cdf: Floats, values: Floats, tail_level: float) -> Floats:
    """The gradients of `banded_metrics`. For any f, ∂E[f(x)] = -∫ f'(x) ∂CDF dx.

    With a mass, only those of the moments are filled.
    """
    curve, mass = point.curve, point.mass
    gradients, body = zero_table(len(BANDED)), np.zeros(len(BANDED))
    powers, deviation = _influences(values), math.exp(values[VOL])
    for j in range(len(of_cdf)):
        width = STEP * curve.x[j] * curve.slope[j] / deviation
        for k in range(VOL, len(BANDED)):
            value, slope = _quartic(powers, k, (curve.x[j] - point.forward) / deviation)
            body[k] += STEP * curve.weight[j] * value
            set_row(gradients, k, row_of(gradients, k) - (width * slope) * row_of(of_cdf, j))
    if mass.chance > 0.0:
        table = np.zeros((len(BANDED), COLUMNS))
        for offset in (-mass.width, mass.width):  # Two points have its mean and variance.
            x = mass.mean * (1 + offset)
            for k in range(VOL, len(BANDED)):
                value, slope = _quartic(powers, k, (x - point.forward) / deviation)
                table[k, VALUE] += 0.5 * value
                table[k, BY_LOG_MEAN] += 0.5 * slope * x / deviation
                table[k, BY_LOG_WIDTH] += 0.5 * slope * mass.mean * offset / deviation
        return mixed_gradients(mass, body, gradients, table)
    place = positions(curve, values[:1])
    density = interpolate(curve.weight, place)[0] / interpolate(curve.slope, place)[0]
    at_cut = interpolate_rows(of_cdf, place)
    of_put = interpolate_rows(put_derivatives(curve, of_cdf), place)
    set_row(gradients, VAR, (-1 / density) * row_of(at_cut, 0))
    set_row(gradients, ES, (-1 / (tail_level * math.exp(values[ES]))) * row_of(of_put, 0))
    return gradients


@vectorised
def _body_variances(mode: Mode, of_cdf: Floats) -> Floats:
    """At each node, the variance of the body's part of the density, over the square of the body's
    own density. The density's gradient is the slope of the CDF's."""
    nodes = len(of_cdf)
    gradients = new_table(nodes)
    for j in range(nodes):
        middle = min(max(j, 1), nodes - 2)
        per_mass = 1 / (2 * STEP * mode.point.curve.weight[middle])
        set_row(gradients, j, per_mass * (row_of(of_cdf, middle + 1) - row_of(of_cdf, middle - 1)))
    if mode.point.mass.chance > 0.0:
        nothing = np.zeros((nodes, COLUMNS))
        gradients = mixed_gradients(mode.point.mass, np.full(nodes, 1.0), gradients, nothing)
    return variances(mode.upper, gradients)


@vectorised
def _density(curve: Curve, places: Floats, x: Floats) -> Floats:
    """The density at x, which lies at `places` on the curve's grid; none is left beyond it."""
    nodes = len(curve.x)
    log_density = np.empty(nodes)
    for j in range(nodes):
        log_density[j] = curve.weight[j] / curve.slope[j]
    take_logs(log_density)
    pdf = interpolate(log_density, places)
    exponentiate(pdf)
    for k in range(len(x)):
        pdf[k] = pdf[k] / x[k] if -0.01 < places[k] < nodes - 0.99 else 0.0
    return _normalised(x, pdf)


@vectorised
def _normalised(x: Floats, pdf: Floats) -> Floats:
    mass = cumulative(x, pdf)[-1]
    for k in range(len(x)):
        pdf[k] /= mass
    return pdf


@vectorised
def _further_errors(
    x: Floats, pdf: Floats, mean: float, values: Floats, quoted: tuple[float, float]
) -> Floats:
    """What the grid, and the tails' shape beyond the `quoted` range, add to each metric's error.

    At distance d past an end strike that is u from the mean, its option pins the terms of
    (u + d)ⁿ that are linear in d. That leaves d² of the variance, 3ud² + d³ of the third moment
    and 6u²d² + 4ud³ + d⁴ of the fourth.
    """
    deviation, kurtosis = math.exp(values[VOL]), math.exp(values[KURT])
    second = left = right = fourth = 0.0
    for k in range(1, len(x) - 1):
        end = min(max(x[k], quoted[0]), quoted[1])
        d, u = (x[k] - end) / deviation, (end - mean) / deviation
        square = 0.5 * pdf[k] * (x[k + 1] - x[k - 1]) * d * d
        second += square
        fourth += square * (6 * u * u + 4 * u * d + d * d)
        if d < 0.0:
            left += square * (3 * u + d)
        else:
            right += square * (3 * u + d)
    errors = np.full(len(BANDED), GRID_ERROR)
    errors[VAR] = errors[ES] = GRID_ERROR * min(deviation, 1.0)
    errors[VOL] += TAIL_VARIANCE_ERROR * 0.5 * second
    errors[SKEW] += TAIL_SKEW_ERROR * math.hypot(left, right) / math.cosh(values[SKEW])
    errors[KURT] += TAIL_KURT_ERROR * fourth / kurtosis
    return errors


@vectorised
def _spline_error(parameters: Floats) -> float:
    bend = 0.0
    for m in BEND_KNOTS:
        bend = max(bend, abs(parameters[m - 1] - 2 * parameters[m] + parameters[m + 1]))
    return min(SPLINE_ERROR + BEND_ERROR * bend, MOST_SPLINE_ERROR)


@vectorised
def summarise(
    modes: List,
    weights: Floats,
    quoted: tuple[float, float],
    tail_level: float,
    pooled: float,
    wider: float,
    curves: Floats,
    bands: Floats,
) -> float:
    """Fill the rows `columns.CURVES` of `curves`, and `bands` with the ends of each
    metric's, on the scales of `banded_metrics`. Return the forward.

    `pooled` is the weight of the last fit, beside other expiries. `wider` is added to `WIDENING`.
    """
    usual = WIDENING + wider
    log_x = common_grid(modes, weights)
    x, pdf, second = log_x.copy(), np.zeros(POINTS), np.zeros(POINTS)
    exponentiate(x)
    total, squares, forward = np.zeros(len(BANDED)), np.zeros(len(BANDED)), 0.0
    ladders, has_mass = np.zeros((len(modes), len(BANDED), RUNGS)), False
    cdf_ends = np.zeros((4, POINTS))
    for k in range(POINTS):
        cdf_ends[2, k] = 1.0
    for index in range(len(modes)):
        mode, weight = modes[index], weights[index]
        if weight == 0.0:
            continue
        curve, chance = mode.point.curve, mode.point.mass.chance
        places, of_cdf = positions(curve, log_x), cdf_derivatives(curve)
        own = body = _density(curve, places, x)
        if chance > 0.0:
            spike, error = mass_density(mode, x)
            own, has_mass = plus(body, chance, plus(_normalised(x, spike), -1.0, body)), True
            for k in range(POINTS):
                second[k] += weight * error[k] ** 2
        variance = interpolate(_body_variances(mode, of_cdf), places)
        for k in range(POINTS):
            pdf[k] += weight * own[k]
            second[k] += weight * (own[k] ** 2 + body[k] ** 2 * max(variance[k], 0.0))
        values = banded_metrics(x, own, tail_level)
        further = _further_errors(x, own, mode.point.forward, values, quoted)
        variance = variances(mode.upper, _metric_gradients(mode.point, of_cdf, values, tail_level))
        widening = MASS_WIDENING if chance > 0.0 else usual
        if chance > 0.0 and mode.point.mass.mean > DEFAULT_BELOW:
            variance[KURT] *= OFFER_KURT_WIDENING**2
        of_own = cdf_variances(mode, of_cdf, x, places, body)
        add_to_band(cumulative(x, own), of_own, weight, widening * NORMAL_95, cdf_ends)
        for k in range(len(BANDED)):
            total[k] += weight * values[k]
            squares[k] += weight * (values[k] ** 2 + variance[k])
            deviation = math.hypot(widening * math.sqrt(variance[k]), further[k])
            for rung in range(RUNGS):
                ladders[index, k, rung] = values[k] + deviation * RUNG_SCORES[rung]
        if chance > 0.0:
            fill_tail_ladders(
                mode,
                of_cdf,
                (x, places),
                (body, own),
                tail_level,
                widening,
                values[ES],
                ladders[index],
            )
        forward += weight * mode.point.forward

    # Take up the little that the trapezium rule moves the mean.
    stretch = forward / (1 + moments(x, pdf)[0])
    for k in range(POINTS):
        deviation = math.sqrt(max(second[k] - pdf[k] ** 2, 0.0))
        reach = usual * NORMAL_95 * deviation / (3 * pdf[k]) if pdf[k] > 0.0 else 0.0
        x[k] *= stretch
        pdf[k] /= stretch
        # On a cube-root scale, where a positive quantity's error is nearly normal.
        curves[0, k], curves[1, k] = x[k], pdf[k]
        curves[2, k], curves[3, k] = pdf[k] * max(1 - reach, 0.0) ** 3, pdf[k] * (1 + reach) ** 3
    values = banded_metrics(x, pdf, tail_level)
    further = _further_errors(x, pdf, forward, values, quoted)
    of_splines = pooled * _spline_error(modes[len(modes) - 1].point.parameters)
    for k in (VAR, ES):
        further[k] += of_splines * min(math.exp(values[VOL] - values[k]), 1.0)
    further[SKEW] += SPLINE_SKEW_ERROR * of_splines
    grid_errors = plus(np.zeros(POINTS), NORMAL_95 * further[VAR] * math.exp(values[VAR]), pdf)
    fill_band(cdf_ends, cumulative(x, pdf), grid_errors, curves[4], curves[5])
    for k in range(len(BANDED)):
        if has_mass:
            least_reach = NORMAL_95 * further[k]
            low = min(pooled_quantile(ladders, k, weights, BAND_LEVELS[0]), values[k] - least_reach)
            high = max(
                pooled_quantile(ladders, k, weights, BAND_LEVELS[1]), values[k] + least_reach
            )
            bands[0, k] = -math.inf if k < VOL and low < math.log(NEAR_ZERO) else low
            bands[1, k] = high
        else:
            deviation = usual * math.sqrt(max(squares[k] - total[k] ** 2, 0.0))
            reach = NORMAL_95 * math.hypot(deviation, further[k])
            bands[0, k], bands[1, k] = values[k] - reach, values[k] + reach
    return forward
