"""Newey and West's (1987) variance, and tests of a mean whose periods may overlap."""

import numpy as np
import pandas as pd
from scipy.special import stdtr

from optrisk.arrays import Floats, Ints
from optrisk.errors import InputError


def variance_of_sum(scores: Floats, periods: Ints, lags: int) -> Floats:
    """The covariance matrix of the column sums of `scores`, whose rows have a mean of zero.

    `periods` numbers the rows, so a lag never spans a gap.
    """
    series = np.zeros((np.ptp(periods) + 1, scores.shape[1]))
    series[periods - periods.min()] = scores
    total = series.T @ series
    for lag in range(1, min(lags + 1, len(series))):
        products = series[lag:].T @ series[:-lag]
        total += _bartlett(lag, lags + 1) * (products + products.T)
    return total


def mean_test(series: pd.DataFrame, lags: int, overlap: int = 1) -> pd.DataFrame:
    """The mean of each column (`coefficient`), its Newey-West `t` and a two-sided `p`.

    The index numbers the periods, so a lag never spans a gap. Each value covers `overlap` periods.
    The normal distribution makes this t reject too often, so `p` allows for the bias and the noise
    of its denominator.
    """
    periods = series.index.to_numpy()
    distance = np.abs(periods[:, None] - periods[None, :])
    mean = series.mean()
    variance = np.diag(variance_of_sum((series - mean).to_numpy(), periods, lags))
    t = series.sum() / np.sqrt(variance)
    bias, freedom = _null_distribution(_bartlett(distance, lags + 1), _bartlett(distance, overlap))
    p = 2 * stdtr(freedom, -t.abs() * np.sqrt(bias))
    return pd.DataFrame({"coefficient": mean, "t": t, "p": p})


def _bartlett(distance: Ints | int, width: int) -> Floats:
    return np.maximum(1 - distance / width, 0)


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


def month_numbers(dates: pd.DatetimeIndex) -> pd.Index:
    """Consecutive integers for consecutive calendar months, of which each may have one date."""
    numbers = pd.Index(12 * dates.year + dates.month, dtype=np.int64)
    if numbers.has_duplicates:
        first, second = dates[numbers == numbers[numbers.duplicated()][0]][:2]
        raise InputError(
            f"A monthly test takes one date a month, but there are {first} and {second}. Give "
            "each month's rows the same date, or keep one cross-section a month."
        )
    return numbers
