"""Probability integral transforms of one-month densities (Sec. 5.1)."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from optrisk.density.forecasts import day_keys, near_horizon, outcomes, pit_values, without_overlap
from optrisk.market.tables import CHAIN_KEYS
from optrisk.papers.density.panels.keys import KEYS
from optrisk.papers.density.showcase import showcase

# Two series of one index differ by less than this on a typical day.
_SAME_INDEX = 0.005


def comparable_closes(
    prices: pd.DataFrame | None,
    activity: pd.DataFrame,
    index_close: pd.DataFrame | None,
    index: str | None,
) -> pd.Series:
    """Split-adjusted closes by underlying and date.

    An index has no splits, so where the prices lack it, its spots serve, and then `index_close`
    if that is the same index.
    """
    spots = activity[activity["underlying"] == index].set_index(KEYS)["spot"].dropna()
    sources = [spots]
    if prices is not None:
        sources.insert(0, (prices["close"] * prices["split_factor"]).set_axis(day_keys(prices)))
    if index_close is not None and len(spots):
        closes = index_close["close"].set_axis(day_keys(index_close.assign(underlying=index)))
        if (closes / spots - 1).abs().median() < _SAME_INDEX:
            sources.append(closes)
    stacked = pd.concat(sources).dropna()
    return stacked[~stacked.index.duplicated()]


def monthly_forecasts(
    fitted: Sequence[pd.DataFrame],
    closes: pd.Series,
    horizon_days: int,
    settlements: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """At most one chain a month for each underlying with closes, never overlapping the last.

    Going forward through the chains that any method `fitted`, the first date on or after the last
    expiry gives its chain nearest to the horizon. `outcome` is S_T/S, and is missing without a
    close at expiry. An AM-settled chain ends at its value in `settlements`, if it has one.
    """
    candidates = pd.concat(fitted, ignore_index=True)[CHAIN_KEYS].drop_duplicates()
    priced = candidates[candidates["underlying"].isin(closes.index.unique("underlying"))]
    forecasts = without_overlap(near_horizon(priced, horizon_days), monthly=True)[CHAIN_KEYS]
    return forecasts.assign(outcome=outcomes(forecasts, closes, settlements))


def shown_forecasts(
    forecasts: pd.DataFrame, sectors: pd.DataFrame | None, index: str | None, **choice: Any
) -> pd.DataFrame:
    """The forecasts of the `showcase` stocks and then the index, each with its `heading`."""
    observed = forecasts.dropna(subset="outcome")["underlying"]
    stocks = showcase(observed[observed != index], sectors, **choice)
    pairs = [(heading, name) for heading, names in stocks.items() for name in names]
    labels = pd.DataFrame(
        [*pairs, ("Index", index)], columns=["heading", "underlying"], dtype="str"
    )
    return labels.drop_duplicates("underlying").merge(forecasts, on="underlying")


def pits(forecasts: pd.DataFrame, densities: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each forecast with each `method` and its `pit`; missing without a density or an outcome."""
    results = []
    for method, fitted in densities.items():
        judged = forecasts.merge(fitted, how="left", on=CHAIN_KEYS)
        # Where the quotes replaced the spot, x is a multiple of theirs and not of the close.
        outcome = judged["outcome"] / (1 + judged["spot_gap"].astype(float).fillna(0.0))
        results.append(forecasts.assign(method=method, pit=pit_values(judged, outcome)))
    return pd.concat(results, ignore_index=True)
