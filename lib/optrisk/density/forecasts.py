"""Densities as forecasts: which to judge, what then happened, and where in each that fell."""

import numpy as np
import pandas as pd

from optrisk.arrays import Floats
from optrisk.density.columns import DAY_KEYS
from optrisk.density.metrics import cdf_at, cumulative

# How far a forecast's maturity may be from the horizon, as a share of it: 20 to 40 days for 30.
MATURITY_SLACK = 1 / 3


def near_horizon(chains: pd.DataFrame, horizon_days: float) -> pd.DataFrame:
    """The chains that mature about then, each with its `miss` in days."""
    miss = ((chains["expiry"] - chains["date"]).dt.days - horizon_days).abs()
    return chains.assign(miss=miss)[miss <= MATURITY_SLACK * horizon_days]


def without_overlap(candidates: pd.DataFrame, *, monthly: bool = False) -> pd.DataFrame:
    """Going forward, the first date on or after the last expiry gives its chain of least `miss`.

    With `monthly`, an underlying has at most one in a calendar month.
    """
    # PM first: its settlement is the close by which it is judged.
    candidates = candidates.sort_values(
        [*DAY_KEYS, "miss", "expiry", "settlement"], ascending=[True, True, True, True, False]
    ).drop_duplicates(DAY_KEYS)
    chosen = np.zeros(len(candidates), dtype=bool)
    dates, ends = candidates["date"].to_numpy(), candidates["expiry"].to_numpy()
    if monthly:
        ends = np.maximum(ends, dates.astype("datetime64[M]") + 1)
    for rows in candidates.groupby("underlying").indices.values():
        free = dates[rows[0]]
        for row in rows:
            if dates[row] >= free:
                chosen[row], free = True, ends[row]
    return candidates[chosen]


def day_keys(frame: pd.DataFrame, day: str = "date") -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([frame["underlying"], frame[day]], names=DAY_KEYS)


def settled_values(forecasts: pd.DataFrame, settlements: pd.DataFrame | None) -> Floats:
    """The value at which each AM-settled chain ended, where `settlements` has it."""
    if settlements is None:
        return np.full(len(forecasts), np.nan)
    values = settlements["value"].set_axis(day_keys(settlements, "expiry"))
    settled = values.reindex(day_keys(forecasts, "expiry")).to_numpy()
    return np.where(forecasts["settlement"] == "AM", settled, np.nan)


def outcomes(
    forecasts: pd.DataFrame, closes: pd.Series, settlements: pd.DataFrame | None
) -> Floats:
    """The final value over the first close, or NaN. `closes` are adjusted for splits."""
    start, end = (closes.reindex(day_keys(forecasts, day)).to_numpy() for day in ("date", "expiry"))
    settled = settled_values(forecasts, settlements)
    return np.where(np.isfinite(settled), settled, end) / start


def pit_values(judged: pd.DataFrame, outcome: pd.Series) -> Floats:
    """Each row's CDF at its outcome, S_T/S. It is NaN without a density or an outcome."""
    values = np.full(len(judged), np.nan)
    for row in np.flatnonzero(judged["x"].notna() & outcome.notna()):
        x, pdf = (np.array(judged[name].iloc[row], dtype=float) for name in ("x", "pdf"))
        values[row] = cdf_at(x, pdf, cumulative(x, pdf), outcome.iloc[row])
    return values.clip(0, 1)
