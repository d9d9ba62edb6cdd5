"""The stock-based VaR, ES and LPM of Tables 2-4 and 6-8."""

from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from optrisk.errors import FitError
from optrisk.papers.density.panels.history import History, trailing
from optrisk.papers.density.panels.keys import KEYS
from optrisk.stats.garch import fit_gjr_garch

STOCK_MEASURES = ["stock_var", "stock_es", "stock_lpm"]


def stock_tails(
    prices: pd.DataFrame,
    wanted: pd.DataFrame,
    *,
    tail_level: float = 0.1,
    history_months: int = 12,
    min_history_days: int = 200,
    garch_refit_months: int = 3,
    garch_forecast_days: int = 5,
    jobs: int = 1,
) -> pd.DataFrame:
    """GJR-GARCH measures for each `underlying` and `date` of `wanted`, or the `reason` for none.

    A date uses the model fitted at the end of the previous calendar quarter (by default), with its
    variance filtered through that date's return.
    """
    panel = wanted[KEYS].sort_values(KEYS, ignore_index=True)
    month = panel["date"].to_numpy().astype("datetime64[M]")
    start = month - month.astype(np.int64) % garch_refit_months
    panel["fitted"] = (start.astype("datetime64[D]") - 1).astype("datetime64[us]")
    daily = (
        History.from_prices(prices).daily_returns().reindex(columns=panel["underlying"].unique())
    )
    measure = partial(
        _one_stock,
        months=history_months,
        min_days=min_history_days,
        days=garch_forecast_days,
        level=tail_level,
    )
    stocks = Parallel(n_jobs=jobs)(
        delayed(measure)(daily[name].dropna(), rows) for name, rows in panel.groupby("underlying")
    )
    return pd.concat(stocks or [measure(pd.Series(dtype=float), panel)])


def _one_stock(
    returns: pd.Series, rows: pd.DataFrame, months: int, min_days: int, days: int, level: float
) -> pd.DataFrame:
    values, position = returns.to_numpy(), returns.index.get_indexer(rows["date"])
    measures = np.full((len(rows), len(STOCK_MEASURES)), np.nan)
    reasons = np.where(position < 0, "No one-day return on this date.", "").astype(object)
    for fitted, group in rows.groupby("fitted").indices.items():
        served = group[position[group] >= 0]
        if not len(served):
            continue
        window = trailing(returns.index, pd.Timestamp(fitted), months)
        if len(values[window]) < min_days:
            reasons[served] = f"Fewer than {min_days} daily returns before the fit."
            continue
        try:
            model = fit_gjr_garch(values[window])
        except FitError as error:
            reasons[served] = str(error)
            continue
        variances = model.next_variances(values[window.stop : position[served].max() + 1])
        today = position[served] - window.stop + 1
        measures[served] = model.tail_risk(variances[today], days, level)
    columns = dict(zip(STOCK_MEASURES, measures.T, strict=True))
    return rows.assign(**columns, reason=pd.array(reasons, dtype="str"))
