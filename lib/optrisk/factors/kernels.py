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
UNKNOWN = np.empty((0, 0, 0, 0))

_FAST = {"reassoc", "contract", "nsz"}
_SINGULAR = 1e-12  # A pivot this small beside its diagonal entry is rounding error.
_ROUNDING = 1e-13  # The relative error of S.
_MAX_DRIFT = 1.0  # The squared distance from the start at which the caller must renormalise.
_MAX_TRIALS = 30


@kernel
def aligned(size: int) -> Floats:
    """An empty array that starts on a cache line. Vectors that straddle two load half as fast."""
    room = np.empty(size + 7)
    start = -(np.int64(room.ctypes.data) // 8) % 8
    return room[start : start + size]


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
def _multiply(out: Floats, weights: Floats, rows: Floats) -> None:
    """out = weights @ rows, for two rows of `out` at once, so that each load serves both."""
    count, size = weights.shape
    whole = size - size % 5
    for k in range(0, count - 1, 2):
        upper, lower = out[k], out[k + 1]
        for j in range(0, whole, 5):
            u0, u1, u2, u3, u4 = _five(weights, k, j)
            v0, v1, v2, v3, v4 = _five(weights, k + 1, j)
            for t in range(len(upper)):
                r0, r1, r2 = rows[j, t], rows[j + 1, t], rows[j + 2, t]
                r3, r4 = rows[j + 3, t], rows[j + 4, t]
                upper[t] = (
                    (upper[t] if j else 0.0) + u0 * r0 + u1 * r1 + u2 * r2 + u3 * r3 + u4 * r4
                )
                lower[t] = (
                    (lower[t] if j else 0.0) + v0 * r0 + v1 * r1 + v2 * r2 + v3 * r3 + v4 * r4
                )
        for j in range(whole, size):
            u, v = weights[k, j], weights[k + 1, j]
            for t in range(len(upper)):
                row = rows[j, t]
                upper[t] = (upper[t] if j else 0.0) + u * row
                lower[t] = (lower[t] if j else 0.0) + v * row
    if count % 2:
        _combine(out[count - 1], weights[count - 1], rows)


@kernel
def _five(values: Floats, k: int, j: int) -> tuple[float, float, float, float, float]:
    return values[k, j], values[k, j + 1], values[k, j + 2], values[k, j + 3], values[k, j + 4]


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

    `normal` holds those rows of Γ'A_tΓ, and they arrive in `series` holding Γ'b_t. A factor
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
    grams: Floats,
    moments: Floats,
    series: Floats,
    latent: int,
    loadings: Floats,
    products: Floats,
    gradient: Floats,
) -> float:
    """Return S(Γ); store f_t in `series` and dS/dΓ' = -Σ_t h_t (b_t - A_t Γ h_t)' in `gradient`.

    `products` is `UNKNOWN`, or holds A_t Γ, which is half the work.
    """
    columns, size = loadings.shape
    width = moments.shape[2]
    weighted = aligned(size * columns * width).reshape(size, columns, width)  # A_t Γ
    normal = aligned(latent * columns * width).reshape(latent, columns, width)
    work = aligned((columns + 1) * width).reshape(columns + 1, width)
    projected = aligned(columns * width).reshape(columns, width)  # Γ'b_t
    explained = 0.0
    for block in range(len(grams)):
        factors = series[block]
        if len(products):
            weighted = products[block]
        else:
            for i in range(size):
                _multiply(weighted[i], loadings, grams[block, i])
        _multiply(projected, loadings, moments[block])
        flat = columns * width
        _multiply(normal.reshape(latent, flat), loadings[:latent], weighted.reshape(size, flat))
        for k in range(latent):
            _copy(factors[k], projected[k])
        _solve_factors(normal, factors, latent, work)
        residual = work[0]
        for i in range(size):
            _copy(residual, moments[block, i])
            for k in range(columns):
                _subtract_product(residual, weighted[i, k], factors[k])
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
    products: Floats,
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
    value = objective(grams, moments, series, latent, loadings, products, slopes)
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
            trial_value = objective(
                grams, moments, series, latent, trial_loadings, products[:0], trial_slopes
            )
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


@kernel
def minimise_each(
    grams: Floats,
    draws: Floats,
    series: Floats,
    latent: int,
    loadings: Floats,
    products: Floats,
    inverse: Floats,
    tolerance: float,
    max_steps: int,
    values: Floats,
) -> None:
    """`minimise` from each of `loadings`, for the matching b_t in `draws`, a period a column.

    `values` gets S, or NaN where the search is unfinished.
    """
    (blocks, size, _, width), count = grams.shape, inverse.size
    moments = aligned(blocks * size * width).reshape(blocks, size, width)
    own_inverse = np.empty(inverse.shape)
    moments.fill(0.0)
    for number in range(len(draws)):
        for block in range(blocks):
            for i in range(size):
                part = draws[number, i, block * width : (block + 1) * width]
                _copy(moments[block, i, : len(part)], part)
        _copy(own_inverse.reshape(count), inverse.reshape(count))
        status, value, _ = minimise(
            grams,
            moments,
            series,
            latent,
            loadings[number],
            products,
            own_inverse,
            tolerance,
            max_steps,
        )
        values[number] = value if status == CONVERGED else np.nan
