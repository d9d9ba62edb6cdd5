"""Made-up prices and metrics for the density paper's panels."""

import numpy as np
import pandas as pd

from optrisk.market import calendar
from optrisk.papers.density.panels.horizon import METRICS


def made_up_prices(names=("A", "B", "INDEX"), start="2006-01-03", end="2007-12-31", seed=0):
    """Each name's return is the market's plus its own; the index has none of its own."""
    rng = np.random.default_rng(seed)
    days = calendar.trading_days(start, end)
    market = rng.normal(0, 0.01, len(days))
    frames = []
    for name in names:
        ret = market + (name != "INDEX") * 0.01 * rng.standard_t(5, len(days))
        columns = {"underlying": name, "date": days, "close": 50 * np.cumprod(1 + ret), "ret": ret}
        frames.append(pd.DataFrame(columns).assign(split_factor=1.0, volume=1e6, shares=1e8))
    return pd.concat(frames, ignore_index=True)


def made_up_chains(prices, maturities=(20, 48), seed=0):
    """Per-chain metrics for every price."""
    chains = pd.concat(
        prices[["underlying", "date"]].assign(expiry=prices["date"] + pd.Timedelta(days=days))
        for days in maturities
    ).reset_index(drop=True)
    chains[METRICS] = np.random.default_rng(seed).uniform(0.1, 0.2, (len(chains), len(METRICS)))
    return chains


def cell(panel, underlying, date, column):
    """One value of a panel, which must have exactly one such row."""
    return panel.loc[(panel["underlying"] == underlying) & (panel["date"] == date), column].item()
