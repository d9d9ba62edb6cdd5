"""The IPCA objective with the factors solved out, and its minimisation.

With A_t = Z_t'Z_t, b_t = Z_t'r_t and h_t = (latent factors f_t, given series g_t), half the sum
of squared residuals is, up to a constant,

    S(Γ) = Σ_t min over f_t of (h_t'Γ'A_t Γ h_t / 2 - h_t'Γ'b_t).

Periods lie along the last axis of every array, in blocks that fit the cache, so that the small
matrix operations of many periods run side by side. `loadings` is Γ', a row for each factor.
"""

import numpy as np

from optrisk.arrays import Floats
from optrisk.numerics.compiled import kernel
from optrisk.numerics.linear_algebra import dot

CONVERGED, UNFINISHED = 0, 1

_FAST = {"reassoc", "contract", "nsz"}
_SINGULAR = 1e-12  # A pivot this small beside its diagonal entry is rounding error.
_ROUNDING = 1e-13  # The relative error of S.
_MAX_DRIFT = 1.0  # The squared distance from the start at which the caller must renormalise.
_MAX_TRIALS = 30


@kernel(fastmath=_FAST)
def _combine(out: Floats, weights: Floats, rows: Floats) -> None:
    """out = weights @ rows, five rows a pass to spare loads and stores."""
    spare = len(weights) % 5
    for j in range(0, len(weights) - spare, 5):
        w0, w1, w2 = weights[j], weights[j + 1], weights[j + 2]
        w3, w4 = weights[j + 3], weights[j + 4]
        for t in range(len(out)):
            first = w0 * rows[j, t] + w1 * rows[j + 1, t] + w2 * rows[j + 2, t]
            out[t] = (out[t] if j else 0.0) + first + w3 * rows[j + 3, t] + w4 * rows[j + 4, t]
    for j in range(len(weights) - spare, len(weights)):
        weight = weights[j]
        for t in range(len(out)):
            out[t] = (out[t] if j else 0.0) + weight * rows[j, t]


@kernel(fastmath=_FAST)
def _subtract_product(out: Floats, left: Floats, right: Floats) -> None:
    for t in range(len(out)):
        out[t] -= left[t] * right[t]


@kernel
def _copy(out: Floats, values: Floats) -> None:
    for t in range(len(out)):
        out[t] = values[t]


@kernel(fastmath=_FAST)
def _solve_factors(normal: Floats, series: Floats, latent: int, work: Floats) -> None:
    """Solve (Γ'A_tΓ h_t)[k] = (Γ'b_t)[k] for the latent rows k of `series`, by elimination.

    `normal` holds the upper triangle of Γ'A_tΓ, and those rows arrive holding Γ'b_t. A factor
    that a period does not determine, as in the padding of the last block, is set to zero.
    """
    columns, width = series.shape
    ratio = work[latent]
    for k in range(latent):
        _copy(work[k], normal[k, k])
    for k in range(latent):
        for t in range(width):
            pivot = normal[k, k, t]
            normal[k, k, t] = 1.0 / pivot if pivot > _SINGULAR * abs(work[k, t]) else 0.0
        for row in range(k + 1, latent):
            for t in range(width):
                ratio[t] = normal[k, row, t] * normal[k, k, t]
            for column in range(row, columns):
                _subtract_product(normal[row, column], ratio, normal[k, column])
            _subtract_product(series[row], ratio, series[k])
    for k in range(latent - 1, -1, -1):
        for column in range(k + 1, columns):
            _subtract_product(series[k], normal[k, column], series[column])
        for t in range(width):
            series[k, t] *= normal[k, k, t]


@kernel
def objective(
    grams: Floats, moments: Floats, series: Floats, latent: int, loadings: Floats, gradient: Floats
) -> float:
    """Return S(Γ); store f_t in `series` and dS/dΓ' = -Σ_t h_t (b_t - A_t Γ h_t)' in `gradient`."""
    columns, size = loadings.shape
    width = moments.shape[2]
    weighted = np.empty((columns, size, width))  # A_t Γ
    normal = np.empty((columns, columns, width))
    work = np.empty((columns + 1, width))
    projected = np.empty((columns, width))  # Γ'b_t
    explained = 0.0
    for block in range(len(grams)):
        factors = series[block]
        for i in range(size):
            for k in range(columns):
                _combine(weighted[k, i], loadings[k], grams[block, i])
        for k in range(columns):
            _combine(projected[k], loadings[k], moments[block])
        for k in range(latent):
            _copy(factors[k], projected[k])
            for column in range(k, columns):
                _combine(normal[k, column], loadings[k], weighted[column])
        _solve_factors(normal, factors, latent, work)
        residual = work[0]
        for i in range(size):
            _copy(residual, moments[block, i])
            for k in range(columns):
                _subtract_product(residual, weighted[k, i], factors[k])
            for k in range(columns):
                score = dot(residual, factors[k])
                gradient[k, i] = (gradient[k, i] if block else 0.0) - score
                explained += loadings[k, i] * score
        for k in range(columns):
            explained += dot(projected[k], factors[k])
    return -0.5 * explained


@kernel(fastmath=_FAST)
def _update_inverse(inverse: Floats, step: Floats, change: Floats) -> None:
    """BFGS: H += (1 + y'Hy / s'y) ss' / s'y - (Hys' + sy'H) / s'y, for step s and change y."""
    curvature = dot(step, change)
    if not curvature > 0.0:
        return
    image = np.empty(len(step))
    _combine(image, change, inverse)
    stretch = 0.5 * (1.0 + dot(change, image) / curvature)
    for i in range(len(step)):
        image[i] = (stretch * step[i] - image[i]) / curvature
    for i in range(len(step)):
        along, across = step[i], image[i]
        for j in range(len(step)):
            inverse[i, j] += along * image[j] + across * step[j]


@kernel
def minimise(
    grams: Floats,
    moments: Floats,
    series: Floats,
    latent: int,
    loadings: Floats,
    inverse: Floats,
    tolerance: float,
    max_steps: int,
) -> tuple[int, float, int]:
    """Minimise S by BFGS from `loadings` and the inverse Hessian `inverse`, changing both.

    Returns the status, S and the number of steps. The search has converged when a full step
    would move no loading by more than `tolerance`. It hands back unfinished once the latent
    loadings have drifted far from the start, since S does not hold them orthonormal.
    """
    count = loadings.size
    slopes, trial_slopes = np.empty(loadings.shape), np.empty(loadings.shape)
    trial_loadings = np.empty(loadings.shape)
    point, trial = loadings.reshape(count), trial_loadings.reshape(count)
    gradient, trial_gradient = slopes.reshape(count), trial_slopes.reshape(count)
    ascent, step, change, start = np.empty(count), np.empty(count), np.empty(count), np.empty(count)
    _copy(start, point)
    value = objective(grams, moments, series, latent, loadings, slopes)
    for steps in range(1, max_steps + 1):
        _combine(ascent, gradient, inverse)
        largest = 0.0
        for i in range(count):
            if not abs(ascent[i]) <= largest:
                largest = abs(ascent[i])
        descent = dot(ascent, gradient)
        if largest <= tolerance:
            for i in range(count):
                point[i] -= ascent[i]
            return CONVERGED, value - 0.5 * descent, steps

        # Bracket a length that meets the Wolfe conditions.
        short, long, length = 0.0, np.inf, 1.0 if largest < 1.0 else 1.0 / largest
        for _ in range(_MAX_TRIALS):
            for i in range(count):
                trial[i] = point[i] - length * ascent[i]
            trial_value = objective(grams, moments, series, latent, trial_loadings, trial_slopes)
            if not trial_value <= value - 1e-4 * length * descent + _ROUNDING * abs(value):
                long = length
            elif dot(ascent, trial_gradient) > 0.9 * descent:
                short = length
            else:
                break
            length = 0.5 * (short + long) if long < np.inf else 4.0 * length
        else:
            return UNFINISHED, value, steps

        drift = 0.0
        for i in range(count):
            step[i], change[i] = trial[i] - point[i], trial_gradient[i] - gradient[i]
            point[i], gradient[i] = trial[i], trial_gradient[i]
            if i < latent * loadings.shape[1]:
                drift += (point[i] - start[i]) ** 2
        value = trial_value
        if drift > _MAX_DRIFT:
            return UNFINISHED, value, steps
        _update_inverse(inverse, step, change)
    return UNFINISHED, value, max_steps
