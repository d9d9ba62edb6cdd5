"""Fama and MacBeth's (1973) regressions on monthly cross-sections."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from optrisk.errors import FitError, InputError, InsufficientData
from optrisk.stats.linear import complete_rows, decompose, with_constant
from optrisk.stats.newey_west import mean_test, month_numbers

CONSTANT = "constant"
EMPTY = "no stock has every variable"


@dataclass(frozen=True)
class FamaMacBeth:
    estimates: pd.DataFrame  # `coefficient`, `t` and `p` of the constant and each regressor.
    adjusted_r2: float  # The mean over the months in which the outcome varies.
    dates: pd.DatetimeIndex  # The cross-sections used.
    rows: pd.Index  # The rows used.
    skipped: pd.Series  # The reason for each other month, from the first to the last.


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

    `y` covers `overlap` months. A month with too few complete rows or with collinear regressors
    is left out, and listed in `skipped` like a month that has no rows. A month with a constant
    outcome has slopes of zero.
    """
    names = [CONSTANT, *x]
    needed = max(min_stocks, len(names) + 1)
    dated = data[[y, *x]].assign(date=_dates(data))
    sample = complete_rows(dated, [y, *x])
    outcome = sample[y].to_numpy(dtype=float)
    design = with_constant(sample[list(x)].to_numpy(dtype=float))
    sections = sample.groupby(sample["date"].array).indices
    month_numbers(pd.DatetimeIndex(list(sections)))  # Even a stray date would split its month.
    slopes, fits, reasons, used = {}, [], {}, np.zeros(len(sample), dtype=bool)
    for date, rows in sorted(sections.items()):
        if len(rows) < needed:
            continue
        try:
            basis, triangle = decompose(design[rows], names)
        except FitError as error:
            reasons[pd.Period(date, "M")] = str(error).removesuffix(".")
            continue
        explained = outcome[rows] @ basis
        slopes[date] = np.linalg.solve(triangle, explained)
        used[rows] = True
        if np.ptp(outcome[rows]) > 0:
            residual = outcome[rows] - basis @ explained
            fits.append(1 - residual.var(ddof=len(names)) / outcome[rows].var(ddof=1))
    dates = pd.DatetimeIndex(list(slopes))
    skipped = _skipped(dated["date"], dates, reasons, needed)
    if len(slopes) < min_months:
        raise InsufficientData(
            f"A Fama-MacBeth regression needs {min_months} months with at least {needed} stocks "
            f"that have {', '.join([y, *x])}; there are {len(slopes)}."
            + (f" Months left out: {count_by_reason(skipped)}." if reasons else "")
        )
    if not fits:
        raise FitError(f"{y!r} does not vary among the stocks of any month.")
    monthly = pd.DataFrame(np.array(list(slopes.values())), month_numbers(dates), names)
    return FamaMacBeth(
        mean_test(monthly, lags, overlap), float(np.mean(fits)), dates, sample.index[used], skipped
    )


def count_by_reason(skipped: pd.Series) -> str:
    return ", ".join(f"{n:,} ({reason})" for reason, n in skipped.value_counts().items())


def _dates(data: pd.DataFrame) -> pd.DatetimeIndex:
    """The column or index level `date`, in local time."""
    labels = pd.Index(data["date"] if "date" in data else data.index.get_level_values("date"))
    if isinstance(labels, pd.PeriodIndex):
        labels = labels.to_timestamp()
    if pd.api.types.is_numeric_dtype(labels):
        raise InputError("Column 'date' must hold dates, not numbers; use pandas.to_datetime.")
    dates = pd.DatetimeIndex(labels).tz_localize(None)
    if dates.hasnans:
        raise InputError(f"{dates.isna().sum():,} rows have no date; date them or drop them.")
    return dates


def _skipped(
    offered: pd.Series, used: pd.DatetimeIndex, reasons: dict[pd.Period, str], needed: int
) -> pd.Series:
    """The reason for each month from the first to the last that is not used."""
    present = pd.DatetimeIndex(offered.unique()).to_period("M")
    span = pd.period_range(present.min(), present.max()) if len(present) else present
    thin = f"fewer than {needed} stocks have every variable"
    months = span.difference(used.to_period("M"))
    causes = [reasons.get(month, thin if month in present else EMPTY) for month in months]
    return pd.Series(causes, months, dtype=str, name="reason")
