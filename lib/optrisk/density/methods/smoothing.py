"""A weighted natural cubic smoothing spline (Reinsch's algorithm), as compiled kernels.

The spline g minimises sum (y - g(x))^2 / variance + penalty * integral g''^2. With Q the matrix of
second divided differences and R the Gram matrix of the hat functions, its second derivatives c at
the inner knots solve (R + penalty Q' V Q) c = Q' y, and its values are y - penalty V Q c.
"""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.numerics.compiled import kernel


@kernel
def smooth(
    x: Floats, y: Floats, variance: Floats, penalty: float, value: Floats, curvature: Floats
) -> float:
    """Fill the spline's value and second derivative at each knot; return the penalty's score.

    The score, lower for a likelier penalty, is Wahba's generalised maximum likelihood:
    log(y'Q c) + log det(R + penalty Q'VQ) / (n - 2).
    """
    n = len(x)
    pivot, first, second = np.ones(n), np.zeros(n), np.zeros(n)  # the factors of L D L'
    curvature[0] = curvature[n - 1] = 0.0
    roughness = log_determinant = 0.0
    for i in range(1, n - 1):
        left, right = 1 / (x[i] - x[i - 1]), 1 / (x[i + 1] - x[i])
        beyond = 1 / (x[i + 2] - x[i + 1]) if i < n - 2 else 0.0
        both, back = left + right, max(i - 2, 0)
        noise = variance[i - 1] * left**2 + variance[i] * both**2 + variance[i + 1] * right**2
        diagonal = (x[i + 1] - x[i - 1]) / 3 + penalty * noise
        beside = (x[i + 1] - x[i]) / 6 - penalty * right * (
            variance[i] * both + variance[i + 1] * (right + beyond)
        )
        pivot[i] = diagonal - first[i - 1] ** 2 * pivot[i - 1] - second[back] ** 2 * pivot[back]
        first[i] = (beside - first[i - 1] * second[i - 1] * pivot[i - 1]) / pivot[i]
        second[i] = penalty * variance[i + 1] * right * beyond / pivot[i]
        bend = (y[i + 1] - y[i]) * right - (y[i] - y[i - 1]) * left
        curvature[i] = bend - first[i - 1] * curvature[i - 1] - second[back] * curvature[back]
        roughness += curvature[i] ** 2 / pivot[i]
        log_determinant += math.log(pivot[i])
    for i in range(n - 2, 0, -1):
        ahead = first[i] * curvature[i + 1] + second[i] * curvature[min(i + 2, n - 1)]
        curvature[i] = curvature[i] / pivot[i] - ahead
    before = 0.0
    for i in range(n):
        after = (curvature[i + 1] - curvature[i]) / (x[i + 1] - x[i]) if i < n - 1 else 0.0
        value[i] = y[i] - penalty * variance[i] * (after - before)
        before = after
    return math.log(roughness + 1e-300) + log_determinant / (n - 2)


@kernel
def evaluate(x: Floats, value: Floats, curvature: Floats, at: float) -> tuple[float, float]:
    """The spline and its slope at a point between the first and the last knot."""
    low, high = 0, len(x) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if x[middle] > at:
            high = middle
        else:
            low = middle
    width, step = x[high] - x[low], at - x[low]
    jerk = (curvature[high] - curvature[low]) / width
    slope = (value[high] - value[low]) / width - width * (2 * curvature[low] + curvature[high]) / 6
    return (
        value[low] + step * (slope + step * (curvature[low] / 2 + step * jerk / 6)),
        slope + step * (curvature[low] + step * jerk / 2),
    )
