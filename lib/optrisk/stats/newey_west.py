"""Tests of the mean of a series whose periods may overlap and have gaps."""

import numpy as np
import pandas as pd
from scipy.special import stdtr

from optrisk.arrays import Floats


def mean_test(series: pd.DataFrame, lags: int, overlap: int = 1) -> pd.DataFrame:
    """The mean of each column (`coefficient`), its Newey-West `t` and a two-sided `p`.

    The index numbers the periods, so a lag never spans a gap. Each value covers `overlap` periods.
    The normal distribution makes this t reject too often, so `p` allows for the bias and the noise
    of its denominator.
    """
    periods = series.index.to_numpy()
    distance = np.abs(periods[:, None] - periods[None, :])
    weights = np.maximum(1 - distance / (lags + 1), 0)
    mean = series.mean()
    deviations = (series - mean).to_numpy()
    variance = np.sum(deviations * (weights @ deviations), axis=0) / len(series) ** 2
    t = mean / np.sqrt(variance)
    bias, freedom = _null_distribution(weights, np.maximum(1 - distance / overlap, 0))
    p = 2 * stdtr(freedom, -t.abs() * np.sqrt(bias))
    return pd.DataFrame({"coefficient": mean, "t": t, "p": p})


def _null_distribution(weights: Floats, correlation: Floats) -> tuple[float, float]:
    """(κ, ν) such that t √κ is close to Student's with ν degrees of freedom (Satterthwaite).

    The variance estimate is the quadratic form y'By, where B is `weights` with its row and column
    means removed. If overlap alone gives y the correlation C, then κ = tr(BC) / 1'C1 and
    ν = tr(BC)² / tr((BC)²). Without lags or overlap this is the exact t-test.
    """
    centred = weights - weights.mean(axis=0)
    product = (centred - centred.mean(axis=1)[:, None]) @ correlation
    expected = np.trace(product)
    return expected / correlation.sum(), expected**2 / np.sum(product * product.T)


def month_numbers(dates: pd.Index) -> pd.Index:
    """Consecutive integers for consecutive calendar months."""
    return pd.Index(dates.to_numpy().astype("datetime64[M]").astype(np.int64))
