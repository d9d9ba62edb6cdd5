"""Table 3: what the characteristics predict without factors."""

import pandas as pd
from linearmodels.panel import PanelOLS
from scipy.special import stdtr

from optrisk.errors import FitError, InsufficientData
from optrisk.papers.exhibit import Table, table_frame
from optrisk.papers.ipca.exhibits.notes import sample_note
from optrisk.papers.ipca.panels.characteristics import KEYS
from optrisk.papers.ipca.requirements import require_periods
from optrisk.stats.linear import decompose, demean

_REGRESSORS = ["delta", "ttm", "embed_lev", "gamma", "vega", "theta", "impvol"]


def table3(sample: pd.DataFrame) -> Table:
    """Returns on standardised characteristics: (1) pooled, (2) with time effects."""
    require_periods(sample["date"].nunique())
    levels = sample[_REGRESSORS]
    x = levels.join(levels.mul(sample["type"] == "P", axis=0).add_suffix(":put"))
    try:
        decompose(demean(x.to_numpy(), pd.factorize(sample["date"])[0]), list(x))
    except FitError as error:
        raise InsufficientData(f"Needs calls and puts of several maturities. {error}") from None
    index = pd.MultiIndex.from_arrays([sample.groupby(KEYS[1:]).ngroup(), sample["date"]])
    y, x = 100 * sample["ret"].set_axis(index), (x / x.std()).set_axis(index)
    models = {"(1)": PanelOLS(y, x.assign(const=1.0)), "(2)": PanelOLS(y, x, time_effects=True)}
    fits = {n: model.fit(cov_type="clustered", cluster_entity=True) for n, model in models.items()}
    by_month = {
        n: model.fit(cov_type="clustered", cluster_time=True) for n, model in models.items()
    }

    statistics = {
        "coefficient": pd.DataFrame({n: fit.params for n, fit in fits.items()}),
        "t": pd.DataFrame({n: fit.tstats for n, fit in fits.items()}),
        "t (by month)": pd.DataFrame({n: fit.tstats for n, fit in by_month.items()}),
    }
    statistics["p"] = 2 * stdtr(sample["date"].nunique() - 1, -statistics["t (by month)"].abs())
    lines = [("", row, name, values.loc[row]) for row in x for name, values in statistics.items()]
    lines += [
        ("", "Time effects", "count", {"(1)": 0, "(2)": 1}),
        ("", "R²", "share", {n: fit.rsquared for n, fit in fits.items()}),
        ("", "No. Obs.", "count", {n: fit.nobs for n, fit in fits.items()}),
    ]
    notes = [
        sample_note(sample),
        "Monthly returns in percent, on unranked characteristics over their standard deviations. "
        "With time effects, R² is the share of the variation within months.",
        "The first t-statistic is clustered by contract, as in the paper. Contracts share each "
        "month's shocks, so the p-values and stars follow the one clustered by month.",
    ]
    return Table(table_frame(lines), notes, {"coefficient": ".4f", "share": ".2%", "count": ",.0f"})
