"""Tables 11 and 12: what explains the IPCA factors."""

import pandas as pd

from optrisk.papers.exhibit import Table, table_frame
from optrisk.papers.ipca.exhibits.notes import OPTION_FACTORS, newey_west_note
from optrisk.papers.ipca.models import Frames, Models
from optrisk.papers.ipca.requirements import require_observed
from optrisk.stats.shapley import shapley_r2
from optrisk.stats.time_series import regress_on_factors

_DYNAMICS = {
    "vix_change": "VIX",
    "variance_change": "Realized Variance",
    "index_return": "Realized Return",
    "intermediary": "Intermed. Cap. Risk",
}


def table11(stored: Frames, observed: pd.DataFrame, factors: int, newey_west_lags: int) -> Table:
    """Each IPCA factor on the level, slope and skew factors."""
    models = Models.from_frames(stored)
    regressors = require_observed(observed, list(OPTION_FACTORS)).rename(columns=OPTION_FACTORS)
    return _explained(models.fit(factors).factors, regressors, newey_west_lags)


def table12(stored: Frames, observed: pd.DataFrame, factors: int, newey_west_lags: int) -> Table:
    """Each IPCA factor on changes in VIX and variance, the index, and intermediary risk."""
    models = Models.from_frames(stored)
    regressors = require_observed(observed, list(_DYNAMICS)).rename(columns=_DYNAMICS)
    return _explained(models.fit(factors).factors, regressors, newey_west_lags)


def _explained(factors: pd.DataFrame, regressors: pd.DataFrame, lags: int) -> Table:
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
    return Table(table_frame(lines), notes, {"": ".2f", "share": ".1%", "count": ",.0f"})
