"""Tables 10 to 12: what the IPCA factors are."""

from itertools import zip_longest

import numpy as np
import pandas as pd

from optrisk.report.exhibit import Table, table_frame
from optrisk.stats.shapley import shapley_r2
from optrisk.stats.time_series import regress_on_factors
from optrisk.studies.ipca_paper.exhibits.notes import newey_west_note
from optrisk.studies.ipca_paper.models import Models
from optrisk.studies.ipca_paper.periods import MONTHS_PER_YEAR
from optrisk.studies.ipca_paper.regimes import regimes
from optrisk.studies.ipca_paper.requirements import require_observed

_OPTION_FACTORS = {"level": "Level", "slope": "Maturity Slope", "skew": "Moneyness Skew"}
_DYNAMICS = {
    "vix_change": "VIX",
    "variance_change": "Realized Variance",
    "index_return": "Realized Return",
    "intermediary": "Intermed. Cap. Risk",
}
# With fewer months than this, a Newey-West t mostly reflects how few residuals there are.
_MIN_MONTHS_FOR_T = 12


def table10(
    models: Models,
    observed: pd.DataFrame,
    factors: int,
    price_jump: float,
    vol_jump: float,
    bear_market: float,
    vix_regime_share: float,
    newey_west_lags: int,
) -> Table:
    """Annual means, deviations and Sharpe ratios of both sets of factors in each market regime."""
    panels = {
        "Panel A: IPCA Factors": models.fit(factors).factors,
        "Panel B: Option Level, Slope & Skew": require_observed(observed, list(_OPTION_FACTORS)),
    }
    require_observed(observed, ["index_return", "vix", "vix_change", "recession"])
    states = observed.set_index("date")
    months_of = regimes(states, price_jump, vol_jump, bear_market, vix_regime_share)
    pairs = zip_longest(panels["Panel A: IPCA Factors"], _OPTION_FACTORS.values())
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
    return Table("IPCA Factor Summary Statistics", table_frame(lines), notes, formats)


def table11(models: Models, observed: pd.DataFrame, factors: int, newey_west_lags: int) -> Table:
    """Each IPCA factor on the level, slope and skew factors."""
    regressors = require_observed(observed, list(_OPTION_FACTORS)).rename(columns=_OPTION_FACTORS)
    title = "IPCA Factors versus Option Return Factors"
    return _explained(title, models.fit(factors).factors, regressors, newey_west_lags)


def table12(models: Models, observed: pd.DataFrame, factors: int, newey_west_lags: int) -> Table:
    """Each IPCA factor on changes in VIX and variance, the index, and intermediary risk."""
    regressors = require_observed(observed, list(_DYNAMICS)).rename(columns=_DYNAMICS)
    title = "IPCA Factors and the Dynamics & Liquidity of the Underlying"
    return _explained(title, models.fit(factors).factors, regressors, newey_west_lags)


def _explained(title: str, factors: pd.DataFrame, regressors: pd.DataFrame, lags: int) -> Table:
    data = factors.join(regressors).dropna()
    data /= data.std()
    y, x = data[factors.columns], data[regressors.columns]
    fit = regress_on_factors(y, x, lags=lags)
    shares = y.apply(shapley_r2, x=x)
    lines = [
        *(
            ("", name, statistic, values[name])
            for name in x
            for statistic, values in (("coefficient", fit.params), ("t", fit.tvalues))
        ),
        ("", "R² adj", "share", fit.adjusted_r2),
        ("", "No. Obs.", "count", fit.nobs),
        *(("Shapley-Owen R²", name, "share", values) for name, values in shares.iterrows()),
    ]
    notes = [f"All series are divided by their standard deviations. {newey_west_note(lags)}"]
    return Table(title, table_frame(lines), notes, {"": ".2f", "share": ".1%", "count": ",.0f"})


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
