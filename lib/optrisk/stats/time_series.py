"""Time-series regressions of many returns on the same factors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from optrisk.errors import InputError, InsufficientData
from optrisk.stats.newey_west import variance_of_sum

ALPHA = "alpha"


@dataclass(frozen=True, eq=False)
class TimeSeriesFit:
    """A row for each return. `params` and `std_errors` have alpha, then a column per factor."""

    params: pd.DataFrame
    std_errors: pd.DataFrame
    r2: pd.Series
    adjusted_r2: pd.Series
    nobs: pd.Series

    @property
    def tvalues(self) -> pd.DataFrame:
        return self.params / self.std_errors

    @property
    def alphas(self) -> pd.Series:
        return self.params[ALPHA]

    @property
    def betas(self) -> pd.DataFrame:
        return self.params.drop(columns=ALPHA)


def regress_on_factors(
    returns: pd.DataFrame | pd.Series,
    factors: pd.DataFrame | pd.Series | None = None,
    *,
    lags: int = 4,
) -> TimeSeriesFit:
    """Regress each return on a constant and the factors; without factors, alpha is the mean.

    Rows are matched by index, and each return uses the periods that it shares with all factors.
    Standard errors are Newey and West's with `lags` lags (0 gives White's), without a
    small-sample correction. A return with too few periods gets NaN.
    """
    targets = pd.DataFrame(returns).sort_index().astype(np.float64)
    design = pd.DataFrame(index=targets.index) if factors is None else pd.DataFrame(factors)
    if targets.index.has_duplicates or design.index.has_duplicates:
        raise InputError("Time-series regressions need one row for each period.")
    if ALPHA in design.columns or lags < 0:
        raise InputError(f"No factor may be named {ALPHA}, and lags may not be negative.")
    design = design.reindex(targets.index).astype(np.float64)
    design.insert(0, ALPHA, 1.0)
    if np.isinf(design).any(axis=None) or np.isinf(targets).any(axis=None):
        raise InputError("The returns or the factors hold an infinite value.")

    usable = targets.notna().to_numpy() & design.notna().all(axis=1).to_numpy()[:, None]
    counts, terms = usable.sum(axis=0), design.shape[1]
    if not (counts > terms).any():
        raise InsufficientData(
            f"A regression on {terms - 1} factors needs at least {terms + 1} periods with the "
            f"return and every factor; there are {counts.max(initial=0)}."
        )
    estimates = np.full((2, len(counts), terms), np.nan)
    r2 = np.full((2, len(counts)), np.nan)
    for column in np.flatnonzero(counts > terms):
        x, y = design.to_numpy()[usable[:, column]], targets.to_numpy()[usable[:, column], column]
        if np.linalg.matrix_rank(x / np.maximum(np.abs(x).max(axis=0), 1e-300)) < terms:
            raise InputError(
                f"The factors {', '.join(map(str, design.columns[1:]))} and the constant are "
                f"collinear in the periods of {targets.columns[column]}."
            )
        projection = np.linalg.pinv(x)
        residuals = y - x @ (params := projection @ y)
        scores = (projection * residuals).T
        variance = variance_of_sum(scores, np.arange(len(y)), min(lags, len(y) - 1))
        estimates[:, column] = params, np.sqrt(np.diag(variance))
        if y.var() > 0:
            r2[:, column] = [1 - residuals.var(ddof=k) / y.var(ddof=1) for k in (1, terms)]
    return TimeSeriesFit(
        params=pd.DataFrame(estimates[0], targets.columns, design.columns),
        std_errors=pd.DataFrame(estimates[1], targets.columns, design.columns),
        r2=pd.Series(r2[0], targets.columns, name="r2"),
        adjusted_r2=pd.Series(r2[1], targets.columns, name="adjusted_r2"),
        nobs=pd.Series(counts, targets.columns, name="nobs"),
    )
