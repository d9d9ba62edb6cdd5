"""What the Carr-Wu attribution reads off the implied volatility surface (Sec. 2 and 4.8)."""

import warnings

import numpy as np
import pandas as pd
from scipy.interpolate import SmoothBivariateSpline

from optrisk.arrays import Floats
from optrisk.market.tables import DAYS_PER_YEAR

WINDOW_DAYS = 60
# The points that stand in for a vendor's surface: far from intrinsic value and from expiry.
QUOTE_DELTAS = (0.05, 0.8)
QUOTE_MIN_DAYS = 7
POINT_COLUMNS = ["date", "type", "days", "delta", "implied_vol"]


def surface_points(returns: pd.DataFrame, supplied: pd.DataFrame) -> pd.DataFrame:
    """The `supplied` surface table on the days that it covers, and the quotes on all others."""
    supplied = supplied[supplied["implied_vol"] > 0]
    quotes = returns.rename(columns={"ttm": "days", "impvol": "implied_vol"})
    quotes = quotes[
        quotes["implied_vol"].notna()
        & quotes["delta"].abs().between(*QUOTE_DELTAS)
        & (quotes["days"] >= QUOTE_MIN_DAYS)
        & ~quotes["date"].isin(pd.DatetimeIndex(supplied["date"]))
    ]
    return pd.concat([quotes, supplied] if len(supplied) else [quotes])[POINT_COLUMNS]


def surface_moments(options: pd.DataFrame, points: pd.DataFrame) -> pd.DataFrame:
    """For each option, from that day's surface of its own type: `drift` and `variance` rates.

    Both are missing where the points cannot determine a surface.
    """
    moments = np.full((len(options), 2), np.nan)
    surfaces = points.groupby(["date", "type"]).indices
    nodes = np.column_stack([points["days"], points["delta"].abs(), points["implied_vol"]])
    places = np.column_stack([options["ttm"], options["delta"].abs()])
    for key, rows in options.groupby(["date", "type"]).indices.items():
        if key in surfaces:
            moments[rows] = _moments(*nodes[surfaces[key]].T, *places[rows].T)
    return pd.DataFrame(moments, index=options.index, columns=["drift", "variance"])


def volatility_drift(near_vol: Floats, far_vol: Floats, near: Floats, far: Floats) -> Floats:
    """μ = (I2² - I1²) / (2 (I2² T2 - I1² T1)), as at-the-money I² = σ² + 2 μ I² T at both ends."""
    forward_variance = far_vol**2 * far - near_vol**2 * near
    return (far_vol**2 - near_vol**2) / (
        2 * np.where(forward_variance > 0, forward_variance, np.nan)
    )


def _moments(
    days: Floats, delta: Floats, vol: Floats, option_days: Floats, option_delta: Floats
) -> Floats | float:
    if len(np.unique(days)) < 3 or len(days) < 9 or np.ptp(days) < WINDOW_DAYS:
        return np.nan
    with warnings.catch_warnings(action="error", category=UserWarning):
        try:
            # Term structures bend most at the short end, which the root of time stretches.
            spline = SmoothBivariateSpline(np.sqrt(days), delta, vol, kx=2, ky=2)
        except UserWarning:  # SciPy's way to say that the points leave the spline undetermined.
            return np.nan
    near = np.clip(option_days - WINDOW_DAYS / 2, days.min(), days.max() - WINDOW_DAYS)
    far = near + WINDOW_DAYS
    near_vol, far_vol = (spline.ev(np.sqrt(end), option_delta) for end in (near, far))
    drift = volatility_drift(near_vol, far_vol, near / DAYS_PER_YEAR, far / DAYS_PER_YEAR)
    return np.column_stack([drift, np.full(len(drift), spline.ev(np.sqrt(30.0), 0.5) ** 2)])
