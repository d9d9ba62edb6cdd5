"""The length scale and noise ratio that maximise the unconstrained likelihood (Eq. 4).

With the amplitude at its best, the loss is (n log(y' inv(C) y) + log det C) / 2, where
C = L'L + noise² I; with a given amplitude, y' inv(C) y / amplitude² replaces its first term.
For each length scale the inner products of L and y are made tridiagonal
once; a noise ratio then costs one pass down the diagonal.
"""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.methods.cgp.low_rank import factorise, gram, round_up, row_space
from optrisk.density.methods.cgp.model import Model
from optrisk.numerics.compiled import REORDER, kernel

RANK_TOLERANCE = 1e-4  # Times the least noise variance.
LENGTH_STEP = math.log(1.15)  # Neighbouring troughs of the loss can lie two steps apart.
HOPELESS = 15.0  # The scan ends once the loss has risen by this,
HOPELESS_A_QUOTE = 0.25  # and by this for each quote.
CONTENDER = 3.0  # Lengths within this of the least loss get a closer look,
SETTLED = 1e-4  # until a step promises less than this.
NOISE_POINTS = 16


@kernel(fastmath=REORDER)
def _tridiagonalise(matrix: Floats, size: int) -> None:
    """Householder reflections of a lower triangle, which leave its last coordinate alone."""
    image = np.empty(size)
    for last in range(size - 1, 1, -1):
        square = 0.0
        for j in range(last):
            square += matrix[last, j] ** 2
        if square < 1e-200:
            continue
        norm = math.copysign(math.sqrt(square), matrix[last, last - 1])
        scale = 1.0 / (square + matrix[last, last - 1] * norm)
        matrix[last, last - 1] += norm  # The row is now the mirror's normal.
        overlap = 0.0
        for j in range(last):
            normal, total = matrix[last, j], 0.0
            for k in range(j):
                total += matrix[j, k] * matrix[last, k]
                image[k] += matrix[j, k] * normal
            image[j] = total + matrix[j, j] * normal
            overlap += normal * (total + image[j])
        for j in range(last):
            image[j] = scale * (image[j] - 0.5 * scale * overlap * matrix[last, j])
            normal, reflected = matrix[last, j], image[j]
            for k in range(j + 1):
                matrix[j, k] -= normal * image[k] + reflected * matrix[last, k]
        matrix[last, last - 1] = -norm


@kernel
def _noise_losses(
    matrix: Floats,
    rank: int,
    quotes: int,
    amplitude: float,
    first: float,
    step: float,
    losses: Floats,
) -> None:
    """The loss at log noise ratios `first`, `first + step`..., from the pivots of T + noise² I."""
    count = len(losses)
    work = np.empty((3, count))
    variance, inverse_pivot, determinant = work[0], work[1], work[2]
    value, growth = math.exp(2.0 * first), math.exp(2.0 * step)
    for i in range(count):
        variance[i], inverse_pivot[i], determinant[i] = value, 0.0, 1.0
        losses[i] = -rank * (first + i * step)
        value *= growth
    coupling = 0.0
    for k in range(rank):
        diagonal = matrix[k, k]
        for i in range(count):
            pivot = diagonal + variance[i] - coupling * inverse_pivot[i]
            inverse_pivot[i] = 1.0 / pivot
            determinant[i] *= pivot
        coupling = matrix[k + 1, k] ** 2
        if k % 24 == 23 or k == rank - 1:  # Before the product can underflow.
            for i in range(count):
                losses[i] += 0.5 * math.log(determinant[i])
                determinant[i] = 1.0
    for i in range(count):
        misfit = matrix[rank, rank] - coupling * inverse_pivot[i]  # noise² y' inv(C) y
        if math.isnan(amplitude):
            losses[i] += 0.5 * quotes * math.log(misfit)
        else:
            losses[i] += 0.5 * misfit / (variance[i] * amplitude**2) + quotes * (first + i * step)


@kernel
def _least(values: Floats) -> int:
    best = 0
    for i in range(len(values)):
        if values[i] < values[best]:
            best = i
    return best


@kernel
def _vertex(left: float, right: float, left_rise: float, right_rise: float) -> tuple[float, float]:
    """Place and depth of the parabola through (left, rise), (0, 0) and (right, rise)."""
    curvature = (right_rise / right - left_rise / left) / (right - left)
    if not curvature > 0.0:
        return 0.0, 0.0
    place = 0.5 * (right - right_rise / right / curvature)
    return place, curvature * place * place


@kernel
def _best_noise(
    matrix: Floats, rank: int, quotes: int, amplitude: float, model: Model
) -> tuple[float, float]:
    """The least loss and its log noise ratio: a grid, a finer grid, then a parabola."""
    losses = np.empty(NOISE_POINTS)
    low, high = math.log(model.noise_ratio[0]), math.log(model.noise_ratio[1])
    for _ in range(2):
        first, step = low, (high - low) / (NOISE_POINTS - 1)
        _noise_losses(matrix, rank, quotes, amplitude, first, step, losses)
        best = _least(losses)
        low, high = first + max(best - 1, 0) * step, first + min(best + 1, NOISE_POINTS - 1) * step
    middle = min(max(best, 1), NOISE_POINTS - 2)
    rises = losses[middle - 1] - losses[middle], losses[middle + 1] - losses[middle]
    place, depth = _vertex(-1.0, 1.0, rises[0], rises[1])
    log_noise = first + (middle + place if depth > 0.0 and abs(place) < 1.0 else best) * step
    _noise_losses(matrix, rank, quotes, amplitude, log_noise, step, losses[:1])
    return losses[0], log_noise


@kernel
def _profile(
    x: Floats, y: Floats, log_length: float, amplitude: float, model: Model, rows: Floats
) -> tuple[float, float]:
    """The least loss at one length scale, and its log noise ratio. A NaN amplitude is free."""
    tolerance = max(RANK_TOLERANCE * model.noise_ratio[0] ** 2, 1e-14)
    rank = factorise(x, math.exp(log_length), model.matern, tolerance, rows)
    for i in range(len(y)):
        rows[rank, i] = y[i]
    matrix = np.empty((round_up(rank + 1, 4), round_up(rank + 1, 4)))
    gram(rows, rank + 1, matrix)
    _tridiagonalise(matrix, rank + 1)
    return _best_noise(matrix, rank, len(y), amplitude, model)


@kernel
def best_noise_ratio(x: Floats, y: Floats, length: float, amplitude: float, model: Model) -> float:
    return math.exp(_profile(x, y, math.log(length), amplitude, model, row_space(len(x)))[1])


@kernel
def _refine(
    x: Floats,
    y: Floats,
    model: Model,
    rows: Floats,
    left: tuple[float, float],
    trough: tuple[float, float, float],
    right: tuple[float, float],
) -> tuple[float, float, float]:
    """Narrow a bracket of (log length, loss) around (loss, log length, log noise) by parabolas."""
    for _ in range(12):
        loss, centre = trough[0], trough[1]
        below, above = left[0] - centre, right[0] - centre
        wider = above if above > -below else below
        move, promise = 0.0, 0.0
        if below < 0.0 < above:
            move, promise = _vertex(below, above, left[1] - loss, right[1] - loss)
        if promise < SETTLED:
            # A parabola through a distant point proves little.
            if abs(wider) < 0.4 * LENGTH_STEP:
                break
            move = 0.38 * wider
        trial, log_noise = _profile(x, y, centre + move, math.nan, model, rows)
        outer = (centre + move, trial)
        if trial < loss:
            trough, outer = (trial, centre + move, log_noise), (centre, loss)
        if outer[0] < trough[1]:
            left = outer
        else:
            right = outer
    return trough


@kernel
def best_hyperparameters(x: Floats, y: Floats, model: Model) -> tuple[float, float]:
    """Scan every other length of a grid, fill in where the loss is low, and refine the troughs."""
    rows = row_space(len(x))
    shortest, longest = math.log(model.length_scale[0]), math.log(model.length_scale[1])
    last = 2 * math.ceil((longest - shortest) / (2 * LENGTH_STEP))
    step = (longest - shortest) / max(last, 1)
    losses, log_noises = np.empty(last + 1), np.empty(last + 1)
    least = math.inf
    for i in range(0, last + 1, 2):  # From long lengths, which have low rank, to short.
        losses[i], log_noises[i] = _profile(x, y, longest - i * step, math.nan, model, rows)
        least = min(least, losses[i])
        if losses[i] > least + HOPELESS + HOPELESS_A_QUOTE * len(x):
            last = i
            break
    for i in range(1, last, 2):
        losses[i] = math.inf
        if min(losses[i - 1], losses[i + 1]) <= least + CONTENDER:
            losses[i], log_noises[i] = _profile(x, y, longest - i * step, math.nan, model, rows)
    winner = math.inf, math.nan, math.nan
    for i in range(last + 1):
        longer, shorter = max(i - 1, 0), min(i + 1, last)
        if losses[i] <= min(losses[longer], losses[shorter], least + CONTENDER):
            left = longest - shorter * step, losses[shorter]
            right = longest - longer * step, losses[longer]
            trough = losses[i], longest - i * step, log_noises[i]
            trough = _refine(x, y, model, rows, left, trough, right)
            winner = trough if trough[0] < winner[0] else winner
    return math.exp(winner[1]), math.exp(winner[2])
