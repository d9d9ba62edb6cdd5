"""The algebra of Gaussian posteriors. Matrices are tables of `rows`; vectors have no padding."""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.methods.joint.compiling import vectorised
from optrisk.density.methods.joint.rows import (
    PART,
    WIDTH,
    new_table,
    part_of,
    row_of,
    set_part,
    set_row,
    zero_part,
    zero_row,
)
from optrisk.numerics.compiled import kernel
from optrisk.numerics.linear_algebra import dot


@vectorised
def zero_table(rows: int) -> Floats:
    table = new_table(rows)
    for i in range(rows):
        set_row(table, i, zero_row())
    return table


@vectorised
def posterior_factor(information: Floats, precision: Floats) -> Floats:
    """Cholesky's U, where U'U = information + precision. Only upper triangles count."""
    upper = new_table(len(precision))
    for j in range(len(upper)):
        rest = row_of(information, j) + row_of(precision, j)
        pivot = information[j, j] + precision[j, j]
        for k in range(j):
            rest -= upper[k, j] * row_of(upper, k)
            pivot -= upper[k, j] * upper[k, j]
        set_row(upper, j, (1 / math.sqrt(pivot)) * rest)
    return upper


@kernel(fastmath={"contract"})
def solve(upper: Floats, vector: Floats) -> Floats:
    """(U'U)⁻¹ vector."""
    size, result, sums, total = len(vector), np.empty(len(vector)), zero_table(1), zero_row()
    for i in range(size):
        result[i] = (vector[i] - sums[0, i]) * (1 / upper[i, i])
        total += result[i] * row_of(upper, i)
        set_row(sums, 0, total)
    for back in range(size):
        i = size - 1 - back
        rest = result[i]
        for k in range(size - 1, i, -1):  # The latest value comes last, so that rows overlap.
            rest -= upper[i, np.uint64(k)] * result[np.uint64(k)]
        result[i] = rest * (1 / upper[i, i])
    return result


@vectorised
def half_log_determinant(upper: Floats) -> float:
    """½ log det(U'U)."""
    total, product = 0.0, 1.0
    for i in range(len(upper)):
        product *= upper[i, i]
        if not 1e-100 < product < 1e100:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)


@vectorised
def variances(upper: Floats, gradients: Floats) -> Floats:
    """g' (U'U)⁻¹ g for each row g: the posterior variance of a quantity with that gradient."""
    count = len(gradients)
    whitened, totals = zero_table(len(upper)), new_table((count + WIDTH - 1) // WIDTH)
    for block in range(len(totals)):  # Each lane takes one gradient.
        first, total = block * WIDTH, zero_row()
        for lane in range(min(WIDTH, count - first)):
            for i in range(len(upper)):
                whitened[i, lane] = gradients[first + lane, i]
        for i in range(len(upper)):
            rest = row_of(whitened, i)
            for k in range(i):
                rest -= upper[k, i] * row_of(whitened, k)
            rest = (1 / upper[i, i]) * rest
            set_row(whitened, i, rest)
            total += rest * rest
        set_row(totals, block, total)
    return totals.ravel()[:count]


@vectorised
def gram(rows: Floats, weights: Floats, size: int) -> Floats:
    """The upper triangle of Σ weight row row', for rows of `size` numbers."""
    weighted, sums = new_table(len(rows)), zero_table(WIDTH)
    for i in range(len(rows)):
        set_row(weighted, i, weights[i] * row_of(rows, i))
    for m in range(0, size, 4):
        for start in range(m // 8 * 8, size, PART):
            first = min(start, WIDTH - PART)
            a = b = c = d = zero_part()
            for i in range(len(rows)):
                part = part_of(rows, i, first)
                a += weighted[i, m] * part
                b += weighted[i, m + 1] * part
                c += weighted[i, m + 2] * part
                d += weighted[i, m + 3] * part
            set_part(sums, m, first, a)
            set_part(sums, m + 1, first, b)
            set_part(sums, m + 2, first, c)
            set_part(sums, m + 3, first, d)
    return sums[:size]


@vectorised
def combined(weights: Floats, rows: Floats, size: int) -> Floats:
    """The first `size` numbers of Σ weight row."""
    total, result = zero_row(), new_table(1)
    for i in range(len(weights)):
        total += weights[i] * row_of(rows, i)
    set_row(result, 0, total)
    return result[0, :size]


@vectorised
def times(matrix: Floats, vector: Floats) -> Floats:
    product = np.empty(len(matrix))
    for i in range(len(matrix)):
        product[i] = dot(vector, matrix[i])
    return product


@vectorised
def plus(first: Floats, factor: float, second: Floats) -> Floats:
    """first + factor second."""
    result = np.empty(len(first))
    for k in range(len(first)):
        result[k] = first[k] + factor * second[k]
    return result
