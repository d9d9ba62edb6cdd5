"""The algebra of Gaussian posteriors."""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.methods.joint.compiling import internal
from optrisk.numerics.linear_algebra import cholesky, cholesky_solve, dot


@internal
def posterior_factor(information: Floats, precision: Floats) -> Floats:
    """`cholesky`'s L, where L L' = information + precision."""
    lower = np.zeros(information.shape)
    for i in range(len(lower)):
        for j in range(i + 1):
            lower[i, j] = information[i, j] + precision[i, j]
    cholesky(lower, len(lower))
    return lower


@internal
def solve(lower: Floats, vector: Floats) -> Floats:
    """(L L')⁻¹ vector."""
    result = vector.copy()
    cholesky_solve(lower, result)
    return result


@internal
def half_log_determinant(lower: Floats) -> float:
    """½ log det(L L')."""
    total = 0.0
    for i in range(len(lower)):
        total -= math.log(lower[i, i])
    return total


@internal
def variances(lower: Floats, gradients: Floats) -> Floats:
    """g' (L L')⁻¹ g for each row g: the posterior variance of a quantity with that gradient."""
    count, size = gradients.shape
    whitened, total = np.empty((size, count)), np.zeros(count)
    rest = np.empty(count)
    for i in range(size):
        for row in range(count):
            rest[row] = gradients[row, i]
        for k in range(i):
            factor = lower[i, k]
            for row in range(count):
                rest[row] -= factor * whitened[k, row]
        for row in range(count):
            whitened[i, row] = rest[row] * lower[i, i]
            total[row] += whitened[i, row] ** 2
    return total


@internal
def gram(rows: Floats, weights: Floats) -> Floats:
    """Σ weight row row'."""
    weighted = np.empty(rows.shape)
    for i in range(len(rows)):
        for m in range(rows.shape[1]):
            weighted[i, m] = weights[i] * rows[i, m]
    return np.dot(weighted.T, rows)


@internal
def times(matrix: Floats, vector: Floats) -> Floats:
    product = np.zeros(len(matrix))
    for i in range(len(matrix)):
        product[i] = dot(matrix[i], vector)
    return product


@internal
def plus(first: Floats, factor: float, second: Floats) -> Floats:
    """first + factor second."""
    result = np.empty(len(first))
    for k in range(len(first)):
        result[k] = first[k] + factor * second[k]
    return result
