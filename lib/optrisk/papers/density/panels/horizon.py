"""From the metrics of each chain to metrics at one horizon, for each underlying and date."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from optrisk.papers.density.panels.keys import KEYS

# Each metric grows with time to this power. Volatility is annualised already.
TIME_POWER = dict.fromkeys(["vol", "skew", "kurt"], 0.0) | {"var": 0.5, "es": 0.5}
TIME_POWER |= dict.fromkeys(["lpm", "upm", "avar"], 1.0)
METRICS = list(TIME_POWER)
CHAIN_COLUMNS = [*KEYS, "expiry", *METRICS]


def at_horizon(
    chains: pd.DataFrame, horizon_days: int = 30, nearest_days: Sequence[int] = (7, 60)
) -> pd.DataFrame:
    """Interpolate between the expiries that bracket the horizon, else scale the nearest one.

    The nearest expiry must lie within `nearest_days`. Total variance and the partial moments are
    linear in time, as in the VIX; the others are averaged after scaling to the horizon.
    `near_days` and `far_days` are the maturities used, and are equal where there was only one.
    """
    near, far = _neighbours(chains, horizon_days, nearest_days)
    span = far["days"] - near["days"]
    far_weight = ((horizon_days - near["days"]) / span).where(span > 0, 0.0)
    # The same weights, for quantities per unit of time whose totals are interpolated.
    far_share = far_weight * far["days"] / horizon_days

    near_value, far_value = (rescale(side, side["days"], horizon_days) for side in (near, far))
    result = near[KEYS].assign(near_days=near["days"], far_days=far["days"])
    for metric, power in TIME_POWER.items():
        weight = far_share if power == 1.0 else far_weight
        result[metric] = (1 - weight) * near_value[metric] + weight * far_value[metric]
    result["vol"] = np.sqrt((1 - far_share) * near["vol"] ** 2 + far_share * far["vol"] ** 2)
    return result


def rescale(metrics: pd.DataFrame, from_days: float | pd.Series, to_days: float) -> pd.DataFrame:
    """Scale VaR and ES by the root of time, and partial moments by time."""
    ratio = to_days / from_days
    return metrics.assign(
        **{name: metrics[name] * ratio**power for name, power in TIME_POWER.items()}
    )


def _neighbours(
    chains: pd.DataFrame, horizon_days: int, nearest_days: Sequence[int]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Aligned rows for the last expiry up to the horizon and the first from it on."""
    days = (chains["expiry"] - chains["date"]).dt.days
    # AM and PM contracts of one expiry count as one chain.
    terms = chains.assign(days=days)[days > 0].groupby([*KEYS, "days"])[METRICS].mean()
    terms = terms.reset_index()
    below = terms[terms["days"] <= horizon_days].drop_duplicates(KEYS, keep="last")
    above = terms[terms["days"] >= horizon_days].drop_duplicates(KEYS, keep="first")
    both = pd.concat([below, above]).sort_values([*KEYS, "days"])
    both = both[both.duplicated(KEYS, keep=False) | both["days"].between(*nearest_days)]
    return (
        both.drop_duplicates(KEYS, keep="first").reset_index(drop=True),
        both.drop_duplicates(KEYS, keep="last").reset_index(drop=True),
    )
