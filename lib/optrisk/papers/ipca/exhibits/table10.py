"""Table 10: the factors in each market regime."""

from itertools import zip_longest

import numpy as np
import pandas as pd

from optrisk.options.periods import MONTHS_PER_YEAR
from optrisk.papers.exhibit import Table, table_frame
from optrisk.papers.ipca.exhibits.notes import OPTION_FACTORS, newey_west_note
from optrisk.papers.ipca.exhibits.regimes import regimes
from optrisk.papers.ipca.models import Frames, Models
from optrisk.papers.ipca.requirements import require_observed
from optrisk.stats.time_series import regress_on_factors

# With fewer months than this, a Newey-West t mostly reflects how few residuals there are.
_MIN_MONTHS_FOR_T = 12


def table10(
    stored: Frames,
    observed: pd.DataFrame,
    factors: int,
    price_jump: float,
    vol_jump: float,
    bear_market: float,
    vix_regime_share: float,
    newey_west_lags: int,
) -> Table:
    """Annual means, deviations and Sharpe ratios of both sets of factors in each market regime."""
    models = Models.from_frames(stored)
    panels = {
        "Panel A: IPCA Factors": models.fit(factors).factors,
        "Panel B: Option Level, Slope & Skew": require_observed(observed, list(OPTION_FACTORS)),
    }
    require_observed(observed, ["index_return", "vix", "vix_change", "recession"])
    states = observed.set_index("date")
    months_of = regimes(states, price_jump, vol_jump, bear_market, vix_regime_share)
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
        f"A price jump is an index return under {price_jump:.0%} in the holding period, a "
        f"volatility jump a rise of over {vol_jump:g} VIX points in it, and a severe bear market a "
        f"return under {bear_market:.0%} in the year to its end. High and low VIX each hold "
        f"{vix_regime_share:.0%} of the months, by VIX at formation.",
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
