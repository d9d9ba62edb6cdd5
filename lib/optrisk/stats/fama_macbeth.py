"""Fama and MacBeth's (1973) regressions on monthly cross-sections."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from optrisk.errors import FitError, InsufficientData
from optrisk.stats.linear import complete_rows, decompose, with_constant
from optrisk.stats.newey_west import mean_test, month_numbers

CONSTANT = "constant"


@dataclass(frozen=True)
class FamaMacBeth:
    estimates: pd.DataFrame  # `coefficient`, `t` and `p` of the constant and each regressor.
    adjusted_r2: float  # The mean over months.
    dates: pd.DatetimeIndex  # The cross-sections used.
    rows: pd.Index  # The rows used.


def fama_macbeth(
    data: pd.DataFrame,
    y: str,
    x: Sequence[str],
    *,
    lags: int,
    overlap: int = 1,
    min_stocks: int = 0,
    min_months: int = 2,
) -> FamaMacBeth:
    """Regress `y` on `x` within each `date`, one a month, and test the mean coefficients.

    `y` covers `overlap` months. A month with too few complete rows, collinear regressors or a
    constant outcome is left out.
    """
    names = [CONSTANT, *x]
    needed = max(min_stocks, len(names) + 1)
    sample = complete_rows(data, [y, *x])
    outcome = sample[y].to_numpy(dtype=float)
    design = with_constant(sample[list(x)].to_numpy(dtype=float))
    slopes, fits, used = {}, [], np.zeros(len(sample), dtype=bool)
    for date, rows in sorted(sample.groupby("date").indices.items()):
        if len(rows) < needed or np.ptp(outcome[rows]) == 0:
            continue
        try:
            basis, triangle = decompose(design[rows], names)
        except FitError:
            continue
        explained = outcome[rows] @ basis
        slopes[date] = np.linalg.solve(triangle, explained)
        residual = outcome[rows] - basis @ explained
        fits.append(1 - residual.var(ddof=len(names)) / outcome[rows].var(ddof=1))
        used[rows] = True
    if len(slopes) < min_months:
        raise InsufficientData(
            f"A Fama-MacBeth regression needs {min_months} months with at least {needed} stocks "
            f"that have {', '.join([y, *x])}; there are {len(slopes)}."
        )
    dates = pd.DatetimeIndex(list(slopes))
    monthly = pd.DataFrame(np.array(list(slopes.values())), month_numbers(dates), names)
    return FamaMacBeth(
        mean_test(monthly, lags, overlap), float(np.mean(fits)), dates, sample.index[used]
    )
