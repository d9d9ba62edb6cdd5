"""Principal components of returns, r_it = β_i'f_t + e_it, where returns may be missing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize

from optrisk.arrays import Floats
from optrisk.errors import FitError, InputError, InsufficientData

RIDGE_PATH = (8, 4, 2, 1)


@dataclass(frozen=True, eq=False)
class PcaFit:
    """Orthonormal loadings, and orthogonal factors of descending size and non-negative mean."""

    loadings: pd.DataFrame
    factors: pd.DataFrame
    r2: pd.Series  # Uncentred: total from β_i'f_t, and predictive from β_i' mean(f).
    nobs: int


def fit_pca(
    returns: pd.DataFrame,
    *,
    factors: int,
    min_observations: int = 1,
    ridge: float = 0.01,
    max_iterations: int = 20_000,
    zero_filled: bool = False,
) -> PcaFit:
    """Fit static betas and factors to a frame of periods by assets, without demeaning.

    Assets with fewer than `min_observations` returns are left out. If no return is then missing,
    this is the singular value decomposition. Otherwise least squares may have no minimum: with
    short-lived assets, betas and factors grow without bound and the predictive R² is arbitrary.
    So λ (Σ β² + Σ f²) is added to the squared errors, where λ is `ridge` times the root mean
    square, over periods, of the length of the vector of returns. With `zero_filled`, missing
    returns count as zero in the fit instead. R² always covers the observed returns alone.
    """
    if factors < 1 or not ridge > 0:
        raise InputError("PCA needs at least one factor and a positive ridge.")
    used = returns.loc[:, returns.count().to_numpy() >= max(min_observations, 1)].dropna(how="all")
    if min(used.shape) < factors:
        raise InsufficientData(
            f"{factors} principal components need as many periods, and as many assets with "
            f"{min_observations} returns; there are {len(used)} and {used.shape[1]}."
        )
    values = used.to_numpy(dtype=np.float64)
    periods, assets = np.nonzero(~np.isnan(values))
    observed = values[periods, assets]
    scale = np.sqrt(observed @ observed / len(used))
    if not 0 < scale < np.inf:
        raise InputError("PCA needs finite returns that are not all zero.")

    if zero_filled or len(observed) == values.size:
        left, sizes, right = np.linalg.svd(np.nan_to_num(values), full_matrices=False)
        series, betas = left[:, :factors] * sizes[:factors], right[:factors].T
    else:
        standard = sparse.csr_array((observed / scale, (assets, periods)), shape=values.T.shape)
        series, betas = _complete(standard, factors, ridge, max_iterations)
        series, betas = _normalise(series * scale, betas)
    signs = np.where(series.mean(axis=0) < 0, -1.0, 1.0)
    series, betas = series * signs, betas * signs

    def r2(fitted: Floats) -> float:
        return float(1 - np.sum((observed - fitted) ** 2) / (observed @ observed))

    names = [f"F{k + 1}" for k in range(factors)]
    total = r2(np.vecdot(betas[assets], series[periods]))
    return PcaFit(
        loadings=pd.DataFrame(betas, used.columns, names),
        factors=pd.DataFrame(series, used.index, names),
        r2=pd.Series({"total": total, "predictive": r2(betas[assets] @ series.mean(axis=0))}),
        nobs=len(observed),
    )


class _Side:
    """Ridge regressions of each row's observed returns on the other side's coefficients."""

    def __init__(self, returns: sparse.csr_array, ridge: float) -> None:
        self.returns, self.ridge = returns, ridge
        self.seen = sparse.csr_array(
            (np.ones(returns.nnz), returns.indices, returns.indptr), returns.shape
        )

    def equations(self, other: Floats) -> tuple[Floats, Floats]:
        count = other.shape[1]
        products = (other[:, :, None] * other[:, None, :]).reshape(len(other), -1)
        grams = (self.seen @ products).reshape(-1, count, count) + self.ridge * np.eye(count)
        return grams, self.returns @ other

    def solve(self, other: Floats) -> Floats:
        grams, moments = self.equations(other)
        return np.linalg.solve(grams, moments[:, :, None])[:, :, 0].astype(np.float64)


def _complete(
    returns: sparse.csr_array, factors: int, ridge: float, max_iterations: int
) -> tuple[Floats, Floats]:
    """Minimise the penalised squared errors, lowering the penalty to `ridge` in steps.

    A small penalty leaves several minima. Searched directly, rounding would decide among them.
    """
    sizes, vectors = np.linalg.eigh((returns.T @ returns).toarray())
    series = vectors[:, -factors:] * np.abs(sizes[-factors:]) ** 0.25
    for multiple in RIDGE_PATH:
        series = _descend(returns, series, multiple * ridge, max_iterations)
    return series, _Side(returns, ridge).solve(series)


def _descend(returns: sparse.csr_array, start: Floats, ridge: float, max_iterations: int) -> Floats:
    """The factors at the minimum below `start`, with the betas solved out."""
    by_asset, by_period = _Side(returns, ridge), _Side(returns.T.tocsr(), ridge)

    def objective(flat: Floats) -> tuple[float, Floats]:
        series = flat.reshape(start.shape)
        betas = by_asset.solve(series)
        grams, moments = by_period.equations(betas)
        value = returns.data @ returns.data - np.sum(moments * series) + ridge * flat @ flat
        return value, 2 * (np.matvec(grams, series) - moments).ravel()

    # The valley is flat, so the search runs until rounding stops it.
    options = {"maxiter": max_iterations, "maxfun": 2 * max_iterations, "ftol": 0, "gtol": 1e-9}
    result = minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    if result.status == 1:
        raise FitError(f"PCA did not converge in {max_iterations:,} iterations; raise the ridge.")
    return result.x.reshape(start.shape)


def _normalise(series: Floats, betas: Floats) -> tuple[Floats, Floats]:
    axes, triangle = np.linalg.qr(betas)
    left, sizes, right = np.linalg.svd(series @ triangle.T, full_matrices=False)
    return left * sizes, axes @ right.T
