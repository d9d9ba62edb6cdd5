import numpy as np
import pytest

from optrisk.numerics.linear_algebra import cholesky, cholesky_solve, dot
from optrisk.numerics.median import median


@pytest.mark.parametrize("size", [1, 2, 5, 40])
def test_they_agree_with_numpy(size):
    rng = np.random.default_rng(size)
    rows, vector = rng.normal(size=(size + 3, size)), rng.normal(size=size)
    assert median(vector) == pytest.approx(np.median(vector))
    assert dot(vector, rows[0]) == pytest.approx(vector @ rows[0])
    padded, solution = np.pad(rows.T @ rows, (0, 2), constant_values=np.nan), vector.copy()
    cholesky(padded, size)
    cholesky_solve(padded, solution)
    np.testing.assert_allclose(solution, np.linalg.solve(rows.T @ rows, vector))


def test_a_matrix_without_a_factor_gives_nan():
    matrix = np.array([[1.0, 2.0], [2.0, 1.0]])
    cholesky(matrix, 2)
    assert np.isnan(matrix[1, 1])
