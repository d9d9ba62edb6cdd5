"""Small dense linear algebra for Gaussian posteriors, where LAPACK's overhead would dominate."""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.joint.compiling import internal


@internal
def cholesky(information: Floats, precision: Floats) -> Floats:
    """The lower triangular L with L L' = information + precision; NaN if there is none."""
    size = len(information)
    lower = np.zeros((size, size))
    for j in range(size):
        inverse = 0.0
        for i in range(j, size):
            rest = information[i, j] + precision[i, j]
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            if i == j:
                inverse = 1 / math.sqrt(rest)
            lower[i, j] = rest * inverse
    return lower


@internal
def solve(lower: Floats, vector: Floats) -> Floats:
    """(L L')⁻¹ vector."""
    size = len(vector)
    result = np.empty(size)
    for i in range(size):
        rest = vector[i]
        for k in range(i):
            rest -= lower[i, k] * result[k]
        result[i] = rest / lower[i, i]
    for i in range(size - 1, -1, -1):
        value = result[i] = result[i] / lower[i, i]
        for k in range(i):
            result[k] -= lower[i, k] * value
    return result


@internal
def half_log_determinant(lower: Floats) -> float:
    """½ log det(L L')."""
    total = 0.0
    for i in range(len(lower)):
        total += math.log(lower[i, i])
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
            whitened[i, row] = rest[row] / lower[i, i]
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
        total = 0.0
        for k in range(len(vector)):
            total += matrix[i, k] * vector[k]
        product[i] = total
    return product


@internal
def inner(first: Floats, second: Floats) -> float:
    total = 0.0
    for k in range(len(first)):
        total += first[k] * second[k]
    return total


@internal
def plus(first: Floats, factor: float, second: Floats) -> Floats:
    """first + factor second."""
    result = np.empty(len(first))
    for k in range(len(first)):
        result[k] = first[k] + factor * second[k]
    return result
