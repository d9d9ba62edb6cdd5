"""Linear algebra on matrices so small that LAPACK's overhead would dominate."""

import math

from optrisk.arrays import Floats
from optrisk.numerics.compiled import REORDER, kernel


@kernel(fastmath=REORDER)
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@kernel(fastmath=REORDER)
def cholesky(matrix: Floats, size: int) -> None:
    """Replace the lower triangle of the leading block A by L, where L L' = A.

    The diagonal holds 1 / L[j, j], which spares later divisions. It is NaN if there is no L.
    """
    for j in range(size):
        inverse = 0.0
        for i in range(j, size):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            if i == j:
                inverse = 1 / math.sqrt(rest)
            matrix[i, j] = inverse if i == j else rest * inverse


@kernel(fastmath=REORDER)
def cholesky_solve(factor: Floats, vector: Floats) -> None:
    """Replace `vector` by (L L')⁻¹ vector, where `factor` is from `cholesky`."""
    for i in range(len(vector)):
        rest = vector[i]
        for k in range(i):
            rest -= factor[i, k] * vector[k]
        vector[i] = rest * factor[i, i]
    for i in range(len(vector) - 1, -1, -1):
        value = vector[i] = vector[i] * factor[i, i]
        for k in range(i):
            vector[k] -= factor[i, k] * value
