"""The prior's correlation matrix as a short stack of rows, K = L'L, and products of such rows.

Rows are padded with zeros to whole vector registers, and their count to a multiple of four, so
that no inner loop has a remainder.
"""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.numerics.compiled import REORDER, kernel

_FAR_AWAY = 1e6


@kernel(inline="always")
def round_up(count: int, multiple: int) -> int:
    return (count + multiple - 1) // multiple * multiple


@kernel
def row_space(points: int) -> Floats:
    """Room for the factor of so many points, and for one row more."""
    return np.empty((round_up(points + 1, 4), round_up(points, 16)))


@kernel(fastmath={"contract"})
def decay(z: float) -> float:
    """exp(-z) to 1e-16, in arithmetic that vectorises: expm1(-z / 64), doubled six times."""
    t = min(z, 45.0) * (-1 / 64)
    series = 1 / 720 + t * (1 / 5040 + t * (1 / 40320 + t * (1 / 362880)))
    less_one = t * (1.0 + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t * series)))))
    for _ in range(6):
        less_one *= 2.0 + less_one
    return 1.0 + less_one


@kernel(fastmath=REORDER, inline="always")
def _add_rows(rows: Floats, k: int, times: tuple[float, ...], total: Floats) -> None:
    """Add multiples of the four rows from row k to `total`."""
    a, b, c, d = times
    for i in range(len(total)):
        total[i] += a * rows[k, i] + b * rows[k + 1, i] + c * rows[k + 2, i] + d * rows[k + 3, i]


@kernel(fastmath=REORDER)
def factorise(x: Floats, length: float, matern: bool, tolerance: float, rows: Floats) -> int:
    """Pivoted Cholesky: fill `rows` until no point's unexplained variance exceeds `tolerance`.

    Returns the rank. The rows after it are zero, up to the next multiple of four.
    """
    width = rows.shape[1]
    scaled, unexplained, column = np.empty(width), np.empty(width), np.empty(width)
    for i in range(width):
        scaled[i] = x[i] / length if i < len(x) else _FAR_AWAY
        unexplained[i] = 1.0 if i < len(x) else 0.0
    rank = 0
    while True:
        if rank % 4 == 0:
            for k in range(rank, rank + 4):
                for i in range(width):
                    rows[k, i] = 0.0
        pivot, largest = 0, 0.0
        for i in range(len(x)):
            if unexplained[i] > 1.01 * largest:  # Even strikes tie, and rounding must not choose.
                pivot, largest = i, unexplained[i]
        if largest <= tolerance:
            return rank
        centre = scaled[pivot]
        if matern:
            for i in range(width):
                z = math.sqrt(5.0) * abs(scaled[i] - centre)
                column[i] = (1.0 + z + z * z / 3.0) * math.exp(-z)
        else:
            for i in range(width):
                column[i] = decay(0.5 * (scaled[i] - centre) ** 2)
        for k in range(0, rank, 4):
            known = -rows[k, pivot], -rows[k + 1, pivot], -rows[k + 2, pivot], -rows[k + 3, pivot]
            _add_rows(rows, k, known, column)
        scale = 1.0 / math.sqrt(largest)
        for i in range(width):
            rows[rank, i] = column[i] * scale
            unexplained[i] -= (column[i] * scale) ** 2
        unexplained[pivot] = 0.0
        rank += 1


@kernel(fastmath=REORDER)
def gram(rows: Floats, count: int, products: Floats) -> None:
    """The lower triangle of the first `count` rows' inner products, two by four at a time."""
    for j in range(0, count, 2):
        for k in range(0, j + 1, 4):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = 0.0
            for i in range(rows.shape[1]):
                a, b = rows[j, i], rows[j + 1, i]
                r0, r1, r2, r3 = rows[k, i], rows[k + 1, i], rows[k + 2, i], rows[k + 3, i]
                a0, a1, a2, a3 = a0 + a * r0, a1 + a * r1, a2 + a * r2, a3 + a * r3
                b0, b1, b2, b3 = b0 + b * r0, b1 + b * r1, b2 + b * r2, b3 + b * r3
            products[j, k], products[j + 1, k] = a0, b0
            products[j, k + 1], products[j + 1, k + 1] = a1, b1
            products[j, k + 2], products[j + 1, k + 2] = a2, b2
            products[j, k + 3], products[j + 1, k + 3] = a3, b3
