"""Least-squares calibration of Gatheral's (2004) raw SVI within its no-arbitrage bounds.

Everything is in units of the at-the-money total volatility s: z = log(K/F) / s and y = w / s^2,
with w the total variance. Raw SVI, y = a + b (rho u + sqrt(u^2 + width^2)) with u = z - centre, is
held as (floor, left, right, centre, width), where floor is the least y and the wings' slopes are
left^2 = b (1 - rho) and right^2 = b (1 + rho). Positive variance and Lee's bound on the slopes are
then a box; Durrleman's condition, which keeps the density positive, is a penalty.
"""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.methods.smile import noise_scale, outlier_weight
from optrisk.numerics.compiled import kernel

PARAMETERS = 5
START_CENTRES = (-2.0, -1.0, -0.4, 0.0, 0.4, 1.0, 2.0, 3.5)
START_WIDTHS = (0.25, 0.7, 2.0)
CHECKPOINTS = 1.5 * np.sinh(np.linspace(-3.0, 2.4, 37))
PENALTIES = len(CHECKPOINTS) + 4
DURRLEMAN_MARGIN = 0.02  # keeps the condition true between checkpoints
STIFFNESS = 30.0
MAX_STEPS = 60
TOLERANCE = 1e-6


@kernel(inline="always")
def variance(p: Floats, z: float) -> tuple[float, float, float]:
    """Raw SVI's y and its first two derivatives."""
    floor, left, right, centre, width = p[0], p[1], p[2], p[3], p[4]
    u = z - centre
    root = math.sqrt(u * u + width * width)
    b, tilt = (right * right + left * left) / 2, (right * right - left * left) / 2
    y = floor - width * left * right + tilt * u + b * root
    inverse = 1 / root
    return y, tilt + b * u * inverse, b * width * width * inverse**3


@kernel
def durrleman(p: Floats, z: float, scale: float) -> float:
    """g = (1 - k w'/2w)^2 - (w'^2 / 4)(1/w + 1/4) + w''/2, which has the sign of the density."""
    y, slope, bend = variance(p, z)
    ratio = slope / y
    return (1 - z * ratio / 2) ** 2 - slope * (ratio + slope * scale**2 / 4) / 4 + bend / 2


@kernel
def _residuals(
    p: Floats, z: Floats, vol: Floats, weight: Floats, scale: float, out: Floats
) -> float:
    """Fill the weighted misses and the penalties; return their sum of squares."""
    n = len(z)
    for i in range(n):
        out[i] = weight[i] * (math.sqrt(variance(p, z[i])[0]) - vol[i])
    stiffness = STIFFNESS * math.sqrt(n)
    for j in range(len(CHECKPOINTS)):
        out[n + j] = stiffness * max(DURRLEMAN_MARGIN - durrleman(p, CHECKPOINTS[j], scale), 0.0)
    # A faint pull towards a mild smile settles what the quotes leave open, like an unquoted wing.
    out[-4], out[-3] = p[1] ** 2 / 2, p[2] ** 2 / 2
    out[-2], out[-1] = p[3] / 4, math.log(p[4]) / 3
    total = 0.0
    for i in range(len(out)):
        total += out[i] ** 2
    return total


@kernel
def _solve(system: Floats) -> None:
    """Gauss-Jordan elimination of a positive definite [A | b], leaving the answer in place of b.

    `cholesky` rounds differently, which sends a few chains in a thousand to another local minimum.
    """
    size = len(system)
    for i in range(size):
        pivot = system[i, i]
        for column in range(i, size + 1):
            system[i, column] /= pivot
        for row in range(size):
            factor = system[row, i] if row != i else 0.0
            for column in range(i, size + 1):
                system[row, column] -= factor * system[i, column]


@kernel(fastmath={"reassoc", "contract"})
def _normal_equations(rows: Floats, system: Floats) -> None:
    """[X'X | X'y], where the last of `rows` is y and the others are the columns of X."""
    size = len(system)
    for a in range(size):
        for b in range(a, size + 1):
            total = 0.0
            for i in range(rows.shape[1]):
                total += rows[a, i] * rows[b, i]
            system[a, b] = total
            if b < size:
                system[b, a] = total


@kernel
def _bounds(index: int, scale: float) -> tuple[float, float]:
    steepest = math.sqrt(2 / scale)  # Lee: total variance grows at most twice as fast as |k|
    return (0.01, 0.0, 0.0, -10.0, 0.1)[index], (100.0, steepest, steepest, 10.0, 20.0)[index]


@kernel
def _clip(value: float, index: int, scale: float) -> float:
    low, high = _bounds(index, scale)
    return min(max(value, low), high)


@kernel
def _start(
    z: Floats, vol: Floats, weight: Floats, scale: float, centre: float, width: float, p: Floats
) -> None:
    """Given centre and width, y is linear in a constant and the two wings' slopes: regress."""
    rows, system = np.empty((4, len(z))), np.empty((3, 4))
    for i in range(len(z)):
        u, per_variance = z[i] - centre, weight[i] / (2 * vol[i])
        root = math.sqrt(u * u + width * width)
        rows[0, i], rows[3, i] = per_variance, per_variance * vol[i] ** 2
        rows[1, i], rows[2, i] = per_variance * (root - u) / 2, per_variance * (root + u) / 2
    _normal_equations(rows, system)
    system[1, 1] += 0.25
    system[2, 2] += 0.25
    _solve(system)
    for wing in range(1, 3):  # off zero, where a wing's gradient vanishes
        p[wing] = _clip(math.sqrt(max(system[wing, 3], 0.01)), wing, scale)
    p[0], p[3], p[4] = 0.0, centre, width
    gap = total = 0.0
    for i in range(len(z)):
        gap += rows[0, i] ** 2 * (vol[i] ** 2 - variance(p, z[i])[0])
        total += rows[0, i] ** 2
    p[0] = _clip(gap / total, 0, scale)


@kernel
def _descend(p: Floats, z: Floats, vol: Floats, weight: Floats, scale: float) -> float:
    """Improve `p` in place by Levenberg-Marquardt steps within the box; return its loss."""
    rows = np.empty((PARAMETERS + 1, len(z) + PENALTIES))
    normal, system = np.empty((PARAMETERS, PARAMETERS + 1)), np.empty((PARAMETERS, PARAMETERS + 1))
    residual, trial = rows[PARAMETERS], np.empty(PARAMETERS)
    loss, damping = _residuals(p, z, vol, weight, scale, residual), 1e-3
    for _ in range(MAX_STEPS):
        for a in range(PARAMETERS):
            held = p[a]
            p[a] = held + 1e-6
            _residuals(p, z, vol, weight, scale, rows[a])
            p[a] = held
            for i in range(len(residual)):
                rows[a, i] = (rows[a, i] - residual[i]) * 1e6
        _normal_equations(rows, normal)
        gain = -1.0
        while not gain > 0 and damping < 1e8:
            for a in range(PARAMETERS):
                for b in range(PARAMETERS + 1):
                    system[a, b] = normal[a, b]
                low, high = _bounds(a, scale)
                pinned = p[a] <= low if normal[a, PARAMETERS] > 0 else p[a] >= high
                system[a, a] += 1e30 if pinned else damping * (normal[a, a] + 1)
            _solve(system)
            for a in range(PARAMETERS):
                trial[a] = _clip(p[a] - system[a, PARAMETERS], a, scale)
            gain = loss - _residuals(trial, z, vol, weight, scale, residual)
            damping *= 0.2 if gain > 0 else 4.0
        if not gain > 0:
            break
        for a in range(PARAMETERS):
            p[a] = trial[a]
        loss -= gain
        if gain < TOLERANCE * (1 + loss):
            break
    return loss


@kernel
def _reweight(p: Floats, z: Floats, vol: Floats, error: Floats, weight: Floats) -> None:
    """Weigh each quote by its error, less for outliers, in units of the misses' own size."""
    for i in range(len(z)):
        weight[i] = abs(math.sqrt(variance(p, z[i])[0]) - vol[i]) / error[i]
    noise = noise_scale(weight)
    for i in range(len(z)):
        weight[i] = math.sqrt(outlier_weight(weight[i] / noise)) / (error[i] * noise)


@kernel
def _free_of_arbitrage(p: Floats, scale: float) -> bool:
    least = math.inf
    for z in CHECKPOINTS:
        least = min(least, durrleman(p, z, scale))
    return least > DURRLEMAN_MARGIN / 2


@kernel
def calibrate(z: Floats, vol: Floats, error: Floats, scale: float) -> Floats:
    """The parameters that fit volatilities `vol` (over `scale`) with standard errors `error`.

    The best start for each width is run to its minimum, so that no single bad start decides.
    """
    weight, scratch = np.empty(len(z)), np.empty(len(z) + PENALTIES)
    for i in range(len(z)):
        weight[i] = 1 / math.hypot(error[i], 0.002 * vol[i])
    best, start, trial = np.ones(PARAMETERS), np.ones(PARAMETERS), np.ones(PARAMETERS)
    best_loss = math.inf
    for width in START_WIDTHS:
        start_loss = math.inf
        for centre in START_CENTRES:
            _start(z, vol, weight, scale, centre, width, trial)
            loss = _residuals(trial, z, vol, weight, scale, scratch)
            if loss < start_loss:
                start_loss, start, trial = loss, trial, start
        loss = _descend(start, z, vol, weight, scale)
        if loss < best_loss:
            best_loss, best, start = loss, start, best
    for _ in range(3):
        _reweight(best, z, vol, error, weight)
        _descend(best, z, vol, weight, scale)
    for _ in range(4):  # Precise quotes can outweigh the penalty, so they yield until it holds.
        if _free_of_arbitrage(best, scale):
            break
        for i in range(len(z)):
            weight[i] /= 3
        _descend(best, z, vol, weight, scale)
    return best
