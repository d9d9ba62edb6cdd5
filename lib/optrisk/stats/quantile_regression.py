"""Linear quantile regression for one time series (Koenker and Bassett, 1978), solved exactly."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import linprog
from scipy.special import ndtr, ndtri, stdtr

from optrisk.arrays import Floats, Ints
from optrisk.errors import FitError
from optrisk.stats.bandwidth import hall_sheather
from optrisk.stats.linear import decompose, with_constant
from optrisk.stats.newey_west import variance_of_sum


@dataclass(frozen=True)
class QuantileFit:
    quantile: float
    params: Floats  # The constant, then the slopes.
    residuals: Floats
    # τ above the fit and τ - 1 below it; between the two where the fit passes through the point.
    rank_scores: Floats

    def predict(self, x: pd.DataFrame) -> Floats:
        return with_constant(x.to_numpy(dtype=float)) @ self.params


def fit_quantile(y: Floats, x: pd.DataFrame, quantile: float) -> QuantileFit:
    """Minimise the check loss of y on a constant and `x`, which may have no columns.

    The simplex method solves the dual, max y'a with X'a = 0 and τ - 1 ≤ a ≤ τ. Unlike reweighted
    least squares it ends at the optimum, which the equality of the two objectives confirms.
    """
    design = with_constant(x.to_numpy(dtype=float))
    # An orthonormal basis and unit outcomes make the solver's tolerances independent of units.
    basis, triangle = decompose(design, ["constant", *x.columns])
    unit = float(np.std(y))
    if unit == 0:
        raise FitError("The outcome does not vary.")
    dual = linprog(
        -y / unit,
        A_eq=basis.T,
        b_eq=np.zeros(basis.shape[1]),
        bounds=(quantile - 1, quantile),
        method="highs-ds",
        options={"presolve": False},
    )
    if not dual.success:
        raise FitError(f"The quantile regression did not converge: {dual.message}")
    params = np.linalg.solve(triangle, -unit * dual.eqlin.marginals)
    residuals = y - design @ params
    if not math.isclose(check_loss(residuals, quantile) / unit, -dual.fun, abs_tol=1e-6 * len(y)):
        raise FitError("The quantile regression stopped short of its optimum.")
    return QuantileFit(quantile, params, residuals, dual.x)


def check_loss(residuals: Floats, quantile: float) -> float:
    """Σ ρ_τ(e), with ρ_τ(e) = e (τ - 1[e < 0])."""
    return float(residuals @ (quantile - (residuals < 0)))


def r1(y: Floats, fitted: Floats, benchmark: float, quantile: float) -> float:
    """Koenker and Machado's R¹: one minus the fit's loss over that of a constant quantile."""
    restricted = check_loss(y - benchmark, quantile)
    return 1 - check_loss(y - fitted, quantile) / restricted if restricted > 0 else math.nan


def sample_quantile(y: Floats, quantile: float) -> float:
    """The constant that minimises the check loss."""
    return float(np.quantile(y, quantile, method="inverted_cdf"))


def rank_score_pvalue(
    y: Floats, x: pd.DataFrame, tested: str, quantile: float, periods: Ints
) -> float:
    """Test that column `tested` has no effect on the quantile, given the other columns.

    The statistic (Gutenbrunner, Jurečková, Koenker and Portnoy, 1993) is Σ z a: z is the column's
    residual on the others, and a the rank scores of the fit without it. It needs no estimate of
    the density in the tail. Its variance, τ(1 - τ) Σ z², gains Bartlett-weighted autocovariances,
    since tail events come in clusters. `periods` number the rows on the calendar.
    """
    others = x.drop(columns=tested)
    ordered = with_constant(x[[*others, tested]].to_numpy(dtype=float))
    residual = decompose(ordered, ["constant", *others, tested])[0][:, -1]  # Of unit length.
    scores = residual * fit_quantile(y, others, quantile).rank_scores
    # One lag for each five tail events expected: more would cost a short sample all its power.
    lags = min(int(len(y) * min(quantile, 1 - quantile) / 5), 12)
    clustering = float(variance_of_sum(scores[:, None], periods, lags)[0, 0] - scores @ scores)
    variance = quantile * (1 - quantile) + max(clustering, 0.0)
    return float(2 * ndtr(-abs(scores.sum()) / math.sqrt(variance)))


def wald_pvalues(y: Floats, x: pd.DataFrame, fit: QuantileFit) -> pd.Series:
    """The usual t-tests, with the errors of statsmodels' QuantReg. In the tails they over-reject.

    The covariance is (X'X)⁻¹ X'DX (X'X)⁻¹, with D = (rank score / f(0))² and f an Epanechnikov
    estimate of the residuals' density.
    """
    design, errors, level = with_constant(x.to_numpy(dtype=float)), fit.residuals, fit.quantile
    width = hall_sheather(len(y), level)
    lower, upper = np.quantile(errors, [0.25, 0.75])
    spread = min(np.std(y), (upper - lower) / 1.34) or np.std(y)
    bandwidth = spread * (ndtri(level + width) - ndtri(level - width))
    density = np.mean(0.75 * np.maximum(1 - (errors / bandwidth) ** 2, 0)) / bandwidth
    basis, triangle = np.linalg.qr(design)
    influence = np.linalg.solve(triangle, basis.T) * fit.rank_scores / density
    t = fit.params / np.linalg.norm(influence, axis=1)
    return pd.Series(2 * stdtr(len(y) - len(t), -np.abs(t[1:])), x.columns)
