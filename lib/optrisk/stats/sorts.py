"""Equal-weighted portfolios sorted on a signal."""

import numpy as np
import pandas as pd


def buckets(values: pd.Series, by: pd.Series, count: int) -> pd.Series:
    """Within each group of `by`, 1 for the lowest values up to `count`. Ties share a bucket."""
    groups = values.groupby(by)
    return 1 + np.floor((groups.rank() - 0.5) * count / groups.transform("count")).astype(int)


def sorted_portfolios(
    data: pd.DataFrame, signal: str, returns: str, portfolios: int = 5, min_stocks: int = 0
) -> pd.DataFrame:
    """By `date`: each portfolio's return (`p1` is the lowest signal), and `high_minus_low`.

    Stocks are ranked on the signal alone, so a return that turns out to be missing moves no other
    stock; `held` counts those with a return and `ranked` all. A date with too few stocks has
    counts but no returns.
    """
    ranked = data.loc[np.isfinite(data[signal]), ["date", signal, returns]]
    by_date = ranked.groupby("date")
    portfolio = buckets(ranked[signal], ranked["date"], portfolios)
    enough = by_date[signal].transform("size") >= max(min_stocks, portfolios)
    means = ranked[returns].where(enough).groupby([ranked["date"], portfolio]).mean().unstack()
    result = means.reindex(columns=range(1, portfolios + 1)).add_prefix("p").astype(float)
    return result.rename_axis(columns=None).assign(
        high_minus_low=result[f"p{portfolios}"] - result["p1"],
        ranked=by_date.size(),
        held=by_date[returns].count(),
    )
