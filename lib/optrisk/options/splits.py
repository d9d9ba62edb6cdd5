"""Splits and other adjustments of contracts, as the quotes show them."""

from itertools import pairwise

import numpy as np
import pandas as pd

from optrisk.arrays import Bools, Floats

JUMP = 1.2  # A close that moves by this factor may be a split.
_WHOLE = np.array([*range(2, 11), 12, 15, 20, 25, 30, 40, 50])
WHOLE_RATIOS = np.r_[_WHOLE, 1 / _WHOLE]
RATIOS = np.r_[WHOLE_RATIOS, 5 / 4, 4 / 3, 3 / 2, 5 / 3, 5 / 2]
MOST_KEPT, MOST_DIVIDED = 0.9, 0.8  # Shares of the strikes that prove a real move, or a split.
STEADY_VOL = 1.3  # The factor within which a split leaves the implied volatility.
DEVIATIONS, LEAST_ROOM = 4.0, 0.03  # How far the stock may move on the day of a split.


def split_ratio(
    before: pd.DataFrame, after: pd.DataFrame, move: float, years: float, needs_proof: bool
) -> float:
    """New shares for an old one, across a jump of the close by the factor `move`. NaN if the quotes
    of the days `before` and `after`, with their `series`, cannot tell.

    A real move leaves the strikes listed. A split divides them, or has them listed afresh, and
    leaves the implied volatility. Only divided strikes are proof.
    """
    before = before[before["series"].isin(after["series"])]
    if before.empty:
        return np.nan

    def share_listed(ratio: float) -> float:
        found = [
            is_among(strikes.to_numpy() / ratio, after["strike"][after["series"] == n].to_numpy())
            for n, strikes in before.groupby("series")["strike"]
        ]
        return np.concatenate(found).mean()

    if share_listed(1.0) >= MOST_KEPT:
        return 1.0
    vol, later_vol = (_central_vol(day, before["series"].max()) for day in (before, after))
    if not abs(np.log(later_vol / vol)) < np.log(STEADY_VOL):
        return np.nan
    room = max(DEVIATIONS * vol * np.sqrt(years), LEAST_ROOM)
    near = RATIOS[np.abs(np.log(move * RATIOS)) < room]
    proven = [ratio for ratio in near if share_listed(ratio) >= MOST_DIVIDED]
    likely = proven if proven or needs_proof else [ratio for ratio in near if ratio in WHOLE_RATIOS]
    return likely[0] if len(likely) == 1 else np.nan


def is_restruck(before: Floats, after: Floats) -> bool:
    """Whether new strikes replace all the old in their range, as after a special dividend."""
    some = before[len(before) // 4]  # On most days, any one strike settles it.
    if after.min() < some < after.max() and (after == some).any():
        return False
    inside = np.unique(before[(after.min() < before) & (before < after.max())])
    return len(inside) >= 3 and not is_among(inside, after).any()


def original_strikes(strike: Floats, factor: Floats) -> Floats:
    """Strikes for a share of the first day, so that a contract keeps its own through splits.

    `factor` is cumulative, and the quotes are in the order of their dates.
    """
    original = strike * factor
    edges = [*(np.flatnonzero(np.diff(factor)) + 1), len(strike)]
    for start, stop in pairwise(edges):
        old, new = np.unique(original[:start]), strike[start:stop]
        same = old[_nearest(original[start:stop], old)]
        original[start:stop] = np.where(
            _agree(same / factor[start], new), same, new * factor[start]
        )
    return original


def is_among(strikes: Floats, listed: Floats) -> Bools:
    listed = np.unique(listed)
    return _agree(strikes, listed[_nearest(strikes, listed)])


def _agree(exact: Floats, listed: Floats) -> Bools:
    """Adjusted strikes are rounded to cents, and a ratio from returns is not exact."""
    return np.abs(exact - listed) <= 0.0051 + 2e-4 * listed


def _nearest(values: Floats, rising: Floats) -> np.ndarray:
    return np.searchsorted(0.5 * (rising[1:] + rising[:-1]), values)


def _central_vol(day: pd.DataFrame, series: int) -> float:
    chain = day[day["series"] == series]
    return chain["smile_vol"].iloc[np.argmin(np.abs(chain["strike"] - chain["spot"]))]
