"""The daily panel: every metric and band at fixed horizons, for each underlying and date."""

from collections.abc import Sequence

import pandas as pd

from optrisk.density.columns import DAY_KEYS
from optrisk.density.fit import Fitted
from optrisk.density.horizons import at_horizons, checked_horizons
from optrisk.market.dividends import expected_dividends

UNFITTED = "no expiry of that day was fitted"


def constant_maturity(
    fitted: Fitted,
    days: Sequence[float],
    paid: pd.DataFrame | None,
    earnings: pd.DataFrame | None,
    tail_level: float,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows for whole days of chains, and each other day and horizon with its `reason`."""
    failed = fitted.skipped[[*DAY_KEYS, "method"]].drop_duplicates()
    failed = failed.merge(fitted.metrics[DAY_KEYS], how="left_anti", on=DAY_KEYS)
    unfitted = failed.merge(pd.DataFrame({"days": checked_horizons(days)}), how="cross")
    found = at_horizons(
        fitted.metrics,
        fitted.curves,
        days,
        earnings=earnings,
        dividends=None if paid is None else expected_dividends(paid, fitted.metrics),
        tail_level=tail_level,
    )
    return found.metrics, pd.concat([found.skipped, unfitted.assign(reason=UNFITTED)])
