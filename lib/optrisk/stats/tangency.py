"""Maximum-Sharpe portfolios of excess returns, with Ledoit and Wolf's covariance matrix."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.covariance import ledoit_wolf

from optrisk.errors import InputError, InsufficientData


@dataclass(frozen=True, eq=False)
class TangencyStrategy:
    """The weights held in each period, and the returns that they earned."""

    weights: pd.DataFrame
    returns: pd.Series


def tangency_weights(
    returns: pd.DataFrame, *, volatility: float = 0.1, periods_per_year: float = 12
) -> pd.Series:
    """Weights proportional to Σ⁻¹μ, levered to an annual `volatility` in this sample.

    Σ is shrunk towards a multiple of the identity. Periods with a missing return are left out.
    """
    if not (volatility > 0 and periods_per_year > 0):
        raise InputError("volatility and periods_per_year must be positive.")
    values = returns.dropna().to_numpy(dtype=np.float64)
    if len(values) < 3:
        raise InsufficientData(f"A tangency portfolio needs 3 periods; there are {len(values)}.")
    if not np.isfinite(values).all() or (np.ptp(values, axis=0) == 0).any():
        raise InputError("Every asset of a tangency portfolio needs finite returns that vary.")
    direction = np.linalg.lstsq(ledoit_wolf(values)[0], values.mean(axis=0))[0]
    annual_volatility = (values @ direction).std(ddof=1) * np.sqrt(periods_per_year)
    leverage = volatility / annual_volatility if annual_volatility > 0 else 0.0
    return pd.Series(direction * leverage, returns.columns, name="weight")


def out_of_sample_tangency(
    realised: pd.DataFrame,
    histories: Iterable[pd.DataFrame],
    *,
    volatility: float = 0.1,
    periods_per_year: float = 12,
) -> TangencyStrategy:
    """Hold in each row of `realised` the tangency portfolio of the matching history.

    Weights and leverage come from that history alone, which must end before the row's period.
    """
    rows = []
    for period, history in zip(realised.index, histories, strict=True):
        if not (history.index < period).all():
            raise InputError(f"The history for {period} must end before that period.")
        assets = history[realised.columns]
        rows.append(
            tangency_weights(assets, volatility=volatility, periods_per_year=periods_per_year)
        )
    weights = pd.DataFrame(np.reshape(rows, realised.shape), realised.index, realised.columns)
    returns = (weights * realised).sum(axis=1, skipna=False).rename("tangency")
    return TangencyStrategy(weights, returns)
