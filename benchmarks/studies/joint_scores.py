"""Errors and band coverage of fitted metrics against known ones."""

import numpy as np
import pandas as pd

from optrisk.density.metrics import DECILES


def errors(metrics: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """A row for each row of `truth`, which has `underlying, days, sd, es, skew` and the deciles,
    and may have `kurt`.

    Deciles and ES are in percent of the true deviation, and volatility in percent of itself.
    """
    got = metrics.set_index("underlying").reindex(truth["underlying"]).set_axis(truth.index)
    true = truth.assign(var=-truth["q10"], vol=truth["sd"] / np.sqrt(truth["days"] / 365))
    fitted = got["vol"].notna()
    table = pd.DataFrame(
        {
            "fitted": fitted,
            "deciles": 100 * (got[DECILES] - true[DECILES]).abs().mean(axis=1) / true["sd"],
            "es": 100 * (got["es"] - true["es"]).abs() / true["sd"],
            "vol": 100 * (got["vol"] / true["vol"] - 1).abs(),
            "skew": (got["skew"] - true["skew"]).abs(),
        }
    )
    banded = [
        "var",
        "es",
        "vol",
        "skew",
        *(["kurt"] if "kurt" in true and "kurt_low" in got else []),
    ]
    for name in banded:
        covered = true[name].between(got[f"{name}_low"], got[f"{name}_high"])
        table[f"{name} covered"] = covered.astype(float).where(
            got[f"{name}_low"].notna() & true[name].notna()
        )
    return table


def by_group(table: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """Means in each group, then over all: the geometric mean of errors, the mean of shares."""
    means = table.groupby(groups, sort=False).mean()
    overall = means.mean()
    sizes = ["deciles", "es", "vol", "skew"]
    overall[sizes] = np.exp(np.log(means[sizes]).mean())
    means.loc["all"] = overall
    return means
