"""The paper's groups of options by moneyness, maturity and market volatility."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

# Each label, with the last month that it includes.
MATURITIES = {"1 Month": 1, "2 Months": 2, "3 to 6 Months": 6, "6 to 12 Months": 12}
VIX_LEVELS = {"0% to 10%": 10, "10% to 20%": 20, "20% to 30%": 30, "30% to 90%": np.inf}


def by_delta(options: pd.DataFrame, width: float = 0.1, top: float = 0.5) -> pd.Series:
    """Bins of the absolute forward delta, closed on the right."""
    edges = np.arange(0, top + width / 2, width).round(2)
    return _cut(options["delta"].abs(), {f"{a:g} to {b:g}": b for a, b in pairwise(edges)})


def by_maturity(options: pd.DataFrame, bins: Mapping[str, float] = MATURITIES) -> pd.Series:
    return _cut(options["months"], bins)


def by_vix(options: pd.DataFrame, vix: pd.DataFrame) -> pd.Series:
    """Bins of VIX on the day of purchase; missing on days that the series lacks."""
    return _cut(options["date"].map(vix.set_index("date")["vix"]).astype(float), VIX_LEVELS)


def double_sorted(sample: pd.DataFrame, bins: Mapping[str, float] = MATURITIES) -> pd.DataFrame:
    """Equally weighted returns by date, with a column for each maturity and delta bin."""
    groups = [sample["date"], by_maturity(sample, bins), by_delta(sample)]
    return sample["ret"].groupby(groups).mean().unstack([1, 2]).sort_index(axis=1)


def _cut(values: pd.Series, upper_edges: Mapping[str, float]) -> pd.Series:
    return pd.cut(values, [0, *upper_edges.values()], labels=list(upper_edges))
