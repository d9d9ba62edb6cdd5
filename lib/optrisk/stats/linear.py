"""Least-squares steps that several estimators share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from optrisk.arrays import Floats, Ints
from optrisk.errors import FitError

# The share of a regressor's length that the earlier ones must leave unexplained.
_INDEPENDENCE = 1e-9


def complete_rows(data: pd.DataFrame, numbers: Sequence[str]) -> pd.DataFrame:
    """The rows in which each of `numbers` is finite."""
    values = data[list(numbers)].to_numpy(dtype=float, na_value=np.nan)
    return data[np.isfinite(values).all(axis=1)]


def with_constant(x: Floats) -> Floats:
    """`x` after a column of ones."""
    return np.column_stack([np.ones(len(x)), x])


def demean(values: Floats, groups: Ints) -> Floats:
    """Subtract each group's mean from a vector, or from each column. Groups are 0, 1, 2..."""
    if values.ndim == 2:
        return np.column_stack([demean(column, groups) for column in values.T])
    return values - (np.bincount(groups, values) / np.bincount(groups))[groups]


def decompose(
    x: Floats, names: Sequence[str], lengths: Floats | None = None
) -> tuple[Floats, Floats]:
    """The QR decomposition of regressors, or a `FitError` that names a redundant one.

    `lengths` are the columns' norms before any demeaning, which may have left only rounding error.
    """
    if len(x) <= x.shape[1]:
        raise FitError(f"{x.shape[1]} coefficients need more than {len(x)} observations.")
    basis, triangle = np.linalg.qr(x)
    lengths = np.linalg.norm(x, axis=0) if lengths is None else lengths
    redundant = np.abs(np.diag(triangle)) <= _INDEPENDENCE * lengths
    if redundant.any():
        name = names[int(redundant.argmax())]
        raise FitError(f"{name!r} does not vary, or is a combination of the other regressors.")
    return basis, triangle


def residuals_on(values: pd.Series, regressor: pd.Series, by: pd.Series | None = None) -> Floats:
    """Residuals of `values` on a constant and `regressor`, pooled or within each group of `by`."""
    groups = np.zeros(len(values), dtype=np.int64) if by is None else pd.factorize(by)[0]
    y, x = (demean(series.to_numpy(dtype=float), groups) for series in (values, regressor))
    spread = np.bincount(groups, x * x)
    slope = np.bincount(groups, x * y) / np.where(spread > 0, spread, np.inf)
    return y - slope[groups] * x
