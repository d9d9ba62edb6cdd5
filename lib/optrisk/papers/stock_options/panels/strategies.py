"""The monthly returns and costs of trading on the forecasts."""

import numpy as np
import pandas as pd

from optrisk.stats.sorts import buckets

SORT, TANGENCY = "High-Low sort on the forecast", "Tangency portfolio of the factors"


def strategy_returns(forecasts: pd.DataFrame, portfolios: int) -> pd.DataFrame:
    """`ret` before costs and `cost` at the quoted spread, by strategy, model and date.

    Written options pay the spread as bought ones do. An unknown return counts as zero.
    """
    month = forecasts.groupby(["model", "date"], sort=False).ngroup()
    bucket = buckets(forecasts["expected"], month, portfolios)
    high, low = (
        (bucket == end) / (bucket == end).groupby(month).transform("sum") for end in (portfolios, 1)
    )
    # If tied forecasts leave one side empty, nothing is traded.
    weights = {SORT: (high - low).fillna(0.0), TANGENCY: forecasts["tangency"]}
    earned = {
        strategy: forecasts.assign(
            ret=weight * forecasts["ret"], cost=np.abs(weight) * forecasts["cost"]
        )
        .groupby(["model", "date"], sort=False)[["ret", "cost"]]
        .sum()
        for strategy, weight in weights.items()
    }
    return pd.concat(earned, names=["strategy"]).reset_index()
