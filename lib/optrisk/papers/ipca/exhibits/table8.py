"""Table 8: the IPCA factors' tangency portfolio, out of sample."""

import numpy as np
import pandas as pd

from optrisk.options.periods import MONTHS_PER_YEAR
from optrisk.papers.exhibit import Table, table_frame
from optrisk.papers.ipca.exhibits.notes import newey_west_note
from optrisk.papers.ipca.models import OBSERVABLE_MODELS, Frames, Models
from optrisk.papers.ipca.requirements import MIN_PERIODS, require_observed, require_periods
from optrisk.stats.tangency import out_of_sample_tangency
from optrisk.stats.time_series import regress_on_factors

_BENCHMARKS = {
    "α(BAB)": ["bab"],
    "α(Straddle)": ["straddle"],
    "α(BAB + Straddle)": ["bab", "straddle"],
    "α(FFC4)": OBSERVABLE_MODELS["FFC4"],
    "α(FFCBS6)": OBSERVABLE_MODELS["FFCBS6"],
}


def table8(
    stored: Frames,
    observed: pd.DataFrame,
    max_factors: int,
    tangency_start_years: int,
    target_volatility: float,
    newey_west_lags: int,
) -> Table:
    """Moments and alphas of a portfolio whose loadings, weights and leverage use the past."""
    models = Models.from_frames(stored)
    first = tangency_start_years * MONTHS_PER_YEAR
    require_periods(len(models.panel.periods), first + MIN_PERIODS)
    benchmarks = require_observed(observed.iloc[first:], OBSERVABLE_MODELS["FFCBS6"])
    lines = []
    for latent in range(1, max_factors + 1):
        returns = tangency_returns(models, latent, first, target_volatility)
        mean, vol = returns.mean() * MONTHS_PER_YEAR, returns.std() * np.sqrt(MONTHS_PER_YEAR)
        moments = {"ER": mean, "Vol": vol, "Sharpe": mean / vol}
        moments |= {"Skew": returns.skew(), "Kurtosis": returns.kurt()}
        fits = {
            name: regress_on_factors(returns, benchmarks[factors], lags=newey_west_lags)
            for name, factors in _BENCHMARKS.items()
        }
        alphas = {name: fit.alphas.item() * MONTHS_PER_YEAR for name, fit in fits.items()}
        t = {name: fit.tvalues["alpha"].item() for name, fit in fits.items()}
        row = f"IPCA K={latent}"
        lines += [("", row, "estimate", moments | alphas), ("", row, "t", t)]
    notes = [
        f"{len(returns)} months from {returns.index[0]:%Y-%m-%d}, of which "
        f"{len(benchmarks.dropna())} have every benchmark factor. Weights use Ledoit-Wolf "
        f"shrinkage and target {target_volatility:.0%} volatility in the expanding window.",
        "ER, Vol, Sharpe and alphas are annual; kurtosis is in excess of 3. Returns are between "
        f"midpoints, before trading costs. {newey_west_note(newey_west_lags)}",
    ]
    return Table(table_frame(lines), notes)


def tangency_returns(models: Models, latent: int, first: int, volatility: float) -> pd.Series:
    """The portfolio's return in each month after the `first` months."""
    forecast = models.forecast(latent, first)
    return out_of_sample_tangency(
        forecast.factors, forecast.histories(), volatility=volatility
    ).returns
