"""Annual alphas of test portfolios that are levered to a common volatility (Sec. 4.3)."""

import numpy as np
import pandas as pd

from optrisk.factors.fit import IpcaFit
from optrisk.options.periods import MONTHS_PER_YEAR
from optrisk.stats.time_series import regress_on_factors


def unconditional_alphas(
    portfolios: pd.DataFrame, factors: pd.DataFrame, volatility: float, lags: int
) -> pd.DataFrame:
    """Each portfolio's `mean`, and the `alpha` and `t` of its regression on the factors."""
    return _alphas(portfolios, portfolios, factors, volatility, lags)


def conditional_alphas(fit: IpcaFit, volatility: float, lags: int) -> pd.DataFrame:
    """Each managed portfolio's `mean`, and the `alpha` and `t` of its mean residual in `fit`."""
    return _alphas(fit.managed, fit.managed_residuals, None, volatility, lags)


def _alphas(
    portfolios: pd.DataFrame,
    dependent: pd.DataFrame,
    factors: pd.DataFrame | None,
    volatility: float,
    lags: int,
) -> pd.DataFrame:
    to_annual = MONTHS_PER_YEAR * volatility / (portfolios.std() * np.sqrt(MONTHS_PER_YEAR))
    fit = regress_on_factors(dependent, factors, lags=lags)
    return pd.DataFrame(
        {
            "mean": to_annual * portfolios.mean(),
            "alpha": to_annual * fit.alphas,
            "t": fit.tvalues["alpha"],
        }
    )
