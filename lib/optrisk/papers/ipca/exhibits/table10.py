"""Table 10: the factors in each market regime. Regimes describe a period, and predict nothing."""

from itertools import zip_longest

import numpy as np
import pandas as pd

from optrisk.options.periods import MONTHS_PER_YEAR
from optrisk.papers.exhibit import Table, table_frame
from optrisk.papers.ipca.exhibits.notes import OPTION_FACTORS, newey_west_note
from optrisk.papers.ipca.models import Frames, Models
from optrisk.papers.ipca.requirements import require_observed
from optrisk.stats.time_series import regress_on_factors

# With fewer months than this, a Newey-West t mostly reflects how few residuals there are.
_MIN_MONTHS_FOR_T = 12


def table10(
    stored: Frames, observed: pd.DataFrame, factors: int, newey_west_lags: int, **cuts: float
) -> Table:
    """Annual means, deviations and Sharpe ratios of both sets of factors in each market regime."""
    models = Models.from_frames(stored)
    panels = {
        "Panel A: IPCA Factors": models.fit(factors).factors,
        "Panel B: Option Level, Slope & Skew": require_observed(observed, list(OPTION_FACTORS)),
    }
    require_observed(observed, ["index_return", "vix", "vix_jump", "recession"])
    states = observed.set_index("date")
    months_of = regimes(states, **cuts)
    pairs = zip_longest(panels["Panel A: IPCA Factors"], OPTION_FACTORS.values())
    headings = [" / ".join(filter(None, pair)) for pair in pairs]
    lines = []
    for panel, returns in panels.items():
        returns = returns.dropna().set_axis(headings[: returns.shape[1]], axis=1)
        for regime, months in months_of.items():
            estimates, t = _regime_moments(returns[months[returns.index]], newey_west_lags)
            lines += [(panel, regime, "estimate", estimates)] + [(panel, regime, "t", t)] * bool(t)
    notes = [
        "Each heading names Panel A's factor, then Panel B's. Figures are annual.",
        "A price jump is an index return under {price_jump:.0%} in the holding period, a "
        "volatility jump a rise of over {vol_jump:g} VIX points on one of its days, and a severe "
        "bear market a return under {bear_market:.0%} in the year to its end. High and low VIX "
        "each hold {vix_regime_share:.0%} of the months, by VIX at formation.".format(**cuts),
        f"{newey_west_note(newey_west_lags)} They need {_MIN_MONTHS_FOR_T} months in the regime.",
    ]
    formats = {"N. Obs": ",.0f", **{f"{name}: Sharpe": ".2f" for name in headings}}
    return Table(table_frame(lines), notes, formats)


def _regime_moments(returns: pd.DataFrame, lags: int) -> tuple[dict[str, float], dict[str, float]]:
    estimates = {"N. Obs": float(len(returns))}
    for name, series in returns.items():
        mean, deviation = series.mean() * MONTHS_PER_YEAR, series.std() * np.sqrt(MONTHS_PER_YEAR)
        moments = {"Mean": mean, "StdDev": deviation, "Sharpe": mean / deviation}
        estimates |= {f"{name}: {moment}": value for moment, value in moments.items()}
    if len(returns) < _MIN_MONTHS_FOR_T:
        return estimates, {}
    t = regress_on_factors(returns, lags=lags).tvalues["alpha"]
    return estimates, t.add_suffix(": Sharpe").to_dict()


def regimes(
    states: pd.DataFrame,
    price_jump: float,
    vol_jump: float,
    bear_market: float,
    vix_regime_share: float,
) -> dict[str, pd.Series]:
    """The months of each regime. A month whose state is unknown is on neither side of it."""
    low, high = states["vix"].quantile([vix_regime_share, 1 - vix_regime_share])
    return {
        "Full Sample": pd.Series(True, states.index),
        "Price Jump": states["index_return"] < price_jump,
        "Non Price Jump": states["index_return"] >= price_jump,
        "Vol Jump": states["vix_jump"] > vol_jump,
        "Non Vol Jump": states["vix_jump"] <= vol_jump,
        "Recession": states["recession"] == 1,
        "Non Recession": states["recession"] == 0,
        "Severe Bear Mkt.": states["index_year_return"] < bear_market,
        "Rising Mkt.": states["index_year_return"] >= bear_market,
        "High VIX": states["vix"] > high,
        "Medium VIX": states["vix"].between(low, high, inclusive="right"),
        "Low VIX": states["vix"] <= low,
    }
