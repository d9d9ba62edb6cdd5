"""Probability integral transforms of one-month densities (Sec. 5.1)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from optrisk.density.metrics import cdf_at, cumulative
from optrisk.market.tables import CHAIN_KEYS
from optrisk.papers.density.panels.keys import KEYS
from optrisk.papers.density.showcase import showcase

# How far a forecast's maturity may be from the horizon, as a share of it: 20 to 40 days for 30.
_MATURITY_SLACK = 1 / 3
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
        sources.insert(0, (prices["close"] * prices["split_factor"]).set_axis(_keys(prices)))
    if index_close is not None and len(spots):
        closes = index_close["close"].set_axis(_keys(index_close.assign(underlying=index)))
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
    miss = ((candidates["expiry"] - candidates["date"]).dt.days - horizon_days).abs()
    priced = candidates["underlying"].isin(closes.index.unique("underlying"))
    candidates = candidates.assign(miss=miss)[priced & (miss <= _MATURITY_SLACK * horizon_days)]
    # PM first: its settlement is the close by which it is judged.
    candidates = candidates.sort_values(
        [*KEYS, "miss", "expiry", "settlement"], ascending=[True, True, True, True, False]
    ).drop_duplicates(KEYS)
    chosen = np.zeros(len(candidates), dtype=bool)
    dates, expiries = candidates["date"].to_numpy(), candidates["expiry"].to_numpy()
    for rows in candidates.groupby("underlying").indices.values():
        free = dates[rows[0]]
        for row in rows:
            if dates[row] >= free:
                chosen[row] = True
                free = max(expiries[row], dates[row].astype("datetime64[M]") + 1)
    forecasts = candidates.loc[chosen, CHAIN_KEYS]
    start, end = (closes.reindex(_keys(forecasts, day)).to_numpy() for day in ("date", "expiry"))
    if settlements is not None:
        values = settlements["value"].set_axis(_keys(settlements, "expiry"))
        settled = values.reindex(_keys(forecasts, "expiry")).to_numpy()
        end = np.where((forecasts["settlement"] == "AM") & np.isfinite(settled), settled, end)
    return forecasts.assign(outcome=end / start)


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
        values = np.full(len(judged), np.nan)
        for row in judged.dropna(subset=["x", "outcome"]).itertuples():
            x, pdf = np.array(row.x, dtype=float), np.array(row.pdf, dtype=float)
            # Where the quotes replaced the spot, x is a multiple of theirs and not of the close.
            outcome = row.outcome / (1 + np.nan_to_num(row.spot_gap))
            values[row.Index] = cdf_at(x, pdf, cumulative(x, pdf), outcome)
        results.append(forecasts.assign(method=method, pit=values.clip(0, 1)))
    return pd.concat(results, ignore_index=True)


def _keys(frame: pd.DataFrame, day: str = "date") -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([frame["underlying"], frame[day]], names=KEYS)
