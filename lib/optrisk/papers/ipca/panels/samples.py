"""The sample filters of Sec. 2. All of them look at the day of purchase only."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from optrisk.options.contracts import DEFECTS
from optrisk.options.index_returns import CLOSINGS

Bounds = tuple[float, float]


def select(
    returns: pd.DataFrame,
    max_months: int = 12,
    deltas: Bounds = (0.01, 0.5),
    leverage_trim: float = 0.01,
    leverage_bounds: Bounds | None = None,
) -> tuple[pd.DataFrame, pd.Series]:
    """The rows that pass, and how many each filter dropped, in the paper's order.

    Embedded leverage is trimmed within each date, unless `leverage_bounds` fixes the cut-offs.
    """
    leverage = returns["embed_lev"].where(_tradable(returns))
    by_date = leverage.groupby(returns["date"])
    low, high = leverage_bounds or (
        by_date.transform("quantile", share) for share in (leverage_trim, 1 - leverage_trim)
    )
    failures = {
        **{defect: returns["defect"] == defect for defect in DEFECTS},
        "No open interest": returns["open_interest"] <= 0,
        "Extreme embedded leverage": ~leverage.between(low, high),
        "Forward delta out of range": ~returns["delta"].abs().between(*deltas),
        "Maturity out of range": returns["months"] > max_months,
    }
    first = np.select(list(failures.values()), range(len(failures)), len(failures))
    dropped = pd.Series(np.bincount(first, minlength=len(failures) + 1)[:-1], index=list(failures))
    return returns[first == len(failures)].drop(columns="defect"), dropped


def pooled_bounds(returns: pd.DataFrame, leverage_trim: float) -> Bounds:
    """The paper's cut-offs for embedded leverage. They use the whole sample, and so look ahead."""
    low, high = returns["embed_lev"][_tradable(returns)].quantile(
        [leverage_trim, 1 - leverage_trim]
    )
    return low, high


def build_sample(
    yearly_returns: Iterable[pd.DataFrame], **filters: Any
) -> tuple[pd.DataFrame, pd.Series]:
    """`select`, a year at a time."""
    years = [select(returns, **filters) for returns in yearly_returns]
    sample = pd.concat([kept for kept, _ in years], ignore_index=True)
    return sample, pd.concat([dropped for _, dropped in years], axis=1).sum(axis=1)


def sample_counts(
    sample: pd.DataFrame, dropped: pd.Series, periods: pd.DataFrame, days: pd.DataFrame
) -> pd.DataFrame:
    """All that was dropped, skipped or filled in on the way: `panel`, `row` and `count`."""
    kept = periods["skipped"] == ""
    counts = {
        "Filters": {
            "Quotes of standard monthly contracts": len(sample) + dropped.sum(),
            **dropped,
            "Kept": len(sample),
            "Kept with open interest unknown": sample["open_interest"].isna().sum(),
        },
        "Returns": {f"Closed at {how}": (sample["closed_at"] == how).sum() for how in CLOSINGS},
        "Daily marks": {
            "All": sample["marks"].sum(),
            "From a carried volatility": sample["imputed_marks"].sum(),
        },
        "Days": {
            "With quotes": days["quoted"].sum(),
            "With an index close alone": (~days["quoted"]).sum(),
        },
        "Monthly periods": {
            "Kept": kept.sum(),
            "Kept but formed late": (kept & (periods["date"] > periods["scheduled"])).sum(),
            **periods["skipped"][~kept].value_counts().add_prefix("Skipped: "),
        },
    }
    lines = [(panel, row, n) for panel, rows in counts.items() for row, n in rows.items()]
    return pd.DataFrame(lines, columns=["panel", "row", "count"])


def _tradable(returns: pd.DataFrame) -> pd.Series:
    """A source without open interest skips that filter."""
    return returns["defect"].isna() & ~(returns["open_interest"] <= 0)
