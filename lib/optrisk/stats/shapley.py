"""The Shapley-Owen split of a regression's R² among its regressors."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd

from optrisk.errors import InputError, InsufficientData

MAX_GROUPS = 16  # Every subset is fitted.


def shapley_r2(
    y: pd.Series,
    x: pd.DataFrame,
    *,
    adjusted: bool = True,
    groups: Mapping[str, Sequence[str]] | None = None,
) -> pd.Series:
    """Each regressor's gain in R², averaged over all orders of entering the regression.

    The shares sum to the (adjusted) R² of `y` on a constant and all regressors, in the rows that
    have every value. `groups` maps labels to regressors that enter together.
    """
    members = {name: [name] for name in x.columns} if groups is None else groups
    names = [name for group in members.values() for name in group]
    if not 1 <= len(members) <= MAX_GROUPS or len(set(names)) < len(names):
        raise InputError(f"Give 1 to {MAX_GROUPS} regressors or groups, with no regressor twice.")
    data = pd.concat([x[names], y], axis=1, join="inner").dropna().to_numpy(dtype=np.float64)
    if len(data) < len(names) + 2:
        raise InsufficientData(
            f"Splitting R² among {len(names)} regressors needs at least {len(names) + 2} "
            f"complete rows; there are {len(data)}."
        )
    if not np.isfinite(data).all() or (np.ptp(data, axis=0) == 0).any():
        raise InputError("The dependent variable and every regressor must be finite, and vary.")
    correlation = np.corrcoef(data, rowvar=False)
    columns = [[names.index(name) for name in group] for group in members.values()]

    @cache
    def r2(entered: frozenset[int]) -> float:
        used = [column for group in entered for column in columns[group]]
        if not used:
            return 0.0
        with_y = correlation[used, -1]
        slopes, _, rank, _ = np.linalg.lstsq(correlation[np.ix_(used, used)], with_y)
        penalty = (len(data) - 1) / (len(data) - 1 - rank) if adjusted else 1.0
        return float(1 - (1 - with_y @ slopes) * penalty)

    def share(group: int) -> float:
        others = [other for other in range(len(columns)) if other != group]
        return sum(
            (r2(frozenset((*before, group))) - r2(frozenset(before))) / comb(len(others), size)
            for size in range(len(columns))
            for before in combinations(others, size)
        ) / len(columns)

    return pd.Series([share(group) for group in range(len(columns))], list(members), name=y.name)
