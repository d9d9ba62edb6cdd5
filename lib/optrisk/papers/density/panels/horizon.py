"""From each chain's fit to the exhibits' metrics at one horizon, for each underlying and date."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from optrisk.density.horizons import at_horizons
from optrisk.market.dividends import expected_dividends
from optrisk.papers.density.panels.implied import METRICS
from optrisk.papers.density.panels.keys import KEYS
from optrisk.papers.density.panels.sample import brackets

COLUMNS = [*KEYS, "near_days", "far_days", *METRICS]


def at_horizon(
    fits: pd.DataFrame,
    paid: pd.DataFrame | None = None,
    horizon_days: int = 30,
    nearest_days: Sequence[int] = (7, 60),
    tail_level: float = 0.1,
) -> pd.DataFrame:
    """The metrics of the density between the expiries around the horizon, or else from the nearest.

    `fits` has whole days of one method's metrics and any densities. The nearest expiry must lie
    within `nearest_days`. `near_days` and `far_days` are the maturities used.
    """
    fits = _neighbours(fits, horizon_days, nearest_days)
    if "x" not in fits or fits["x"].isna().all():
        return _moments_between(fits, horizon_days).reindex(columns=COLUMNS)
    found = at_horizons(
        fits,
        {name: fits[name].tolist() for name in ("x", "pdf")},
        [horizon_days],
        dividends=None if paid is None else expected_dividends(paid, fits),
        tail_level=tail_level,
        reach=(0.0, np.inf),  # As ratios to the horizon, `nearest_days` could refuse a bracket too.
    )
    return found.metrics[COLUMNS]


def _neighbours(fits: pd.DataFrame, horizon_days: int, nearest_days: Sequence[int]) -> pd.DataFrame:
    """The expiries next to the horizon, on days that have them on both sides or near enough."""
    fits = fits[brackets(fits, horizon_days)]
    days = (fits["expiry"] - fits["date"]).dt.days
    first, last = (
        days.groupby([fits[key] for key in KEYS]).transform(end) for end in ("min", "max")
    )
    is_inside = (first <= horizon_days) & (horizon_days <= last)
    return fits[is_inside | days.between(*nearest_days)].reset_index(drop=True)


def _moments_between(fits: pd.DataFrame, horizon_days: int) -> pd.DataFrame:
    """Without a density, total variance, skewness and kurtosis are linear in time."""
    days = (fits["expiry"] - fits["date"]).dt.days.astype(float)
    # AM and PM contracts of one expiry count as one chain.
    terms = fits.assign(days=days).groupby([*KEYS, "days"])[["vol", "skew", "kurt"]].mean()
    terms = terms.reset_index()
    near, far = (
        terms.drop_duplicates(KEYS, keep=end).reset_index(drop=True) for end in ("first", "last")
    )
    far = far.mask(near["days"] == horizon_days, near, axis=0)
    span = far["days"] - near["days"]
    weight = ((horizon_days - near["days"]) / span).where(span > 0, 0.0)
    share = weight * far["days"] / horizon_days
    return near[KEYS].assign(
        near_days=near["days"],
        far_days=far["days"],
        vol=np.sqrt((1 - share) * near["vol"] ** 2 + share * far["vol"] ** 2),
        **{name: (1 - weight) * near[name] + weight * far[name] for name in ("skew", "kurt")},
    )
