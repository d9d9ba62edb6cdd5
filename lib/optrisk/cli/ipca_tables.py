"""The tables that `optrisk ipca` writes."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from optrisk.cli.ipca_files import IPCA_FILES
from optrisk.errors import InsufficientData
from optrisk.factors.fit import IpcaFit
from optrisk.factors.forecast import IpcaForecast
from optrisk.factors.performance import Performance
from optrisk.io.storage import write_csv

Tables = dict[str, pd.DataFrame]


def fit_tables(fit: IpcaFit, tests: list[tuple], forecast: IpcaForecast | None) -> Tables:
    """Those of every run. One that was not asked for is empty."""
    loadings, factors = fit.to_frames()
    r2 = {name: result.r2 for name, result in _samples(fit, forecast).items()}
    columns = ["test", "characteristic", "r2_reduction", "statistic", "pvalue"]
    return {
        "loadings": loadings,
        "factors": factors,
        "managed": fit.managed.reset_index(),
        "r2": pd.DataFrame(r2).T.reset_index(names="sample"),
        "tests": pd.DataFrame(tests, columns=columns),
        "forecast_factors": (factors[:0] if forecast is None else forecast.factors.reset_index()),
    }


def portfolio_tables(
    fit: IpcaFit, forecast: IpcaForecast | None, keys: pd.DataFrame, leverage: Mapping[str, float]
) -> Tables:
    """The portfolios' returns, and the expected return and weights of each row in `keys`."""
    returns, weights = {}, {}
    for name, result in _samples(fit, forecast).items():
        returns[name] = result.portfolio_returns(**leverage)
        weights[name] = _holdings(keys, result.expected, result.portfolio_weights(**leverage))
    return {
        "portfolio_returns": pd.concat(returns, names=["sample"]).reset_index(),
        "portfolio_weights": pd.concat(weights, names=["sample"]).reset_index("sample"),
    }


def sharpe_ratios(returns: pd.DataFrame, time: str, periods_per_year: float) -> pd.DataFrame:
    by_sample = returns.drop(columns=time).groupby("sample")
    return by_sample.mean() / by_sample.std() * np.sqrt(periods_per_year)


def predictions(
    fit: IpcaFit,
    frame: pd.DataFrame,
    returns: str,
    keys: pd.DataFrame,
    leverage: Mapping[str, float],
) -> pd.DataFrame:
    """Expected returns and weights in the periods after the last that has a return."""
    periods = frame[fit.periods.name]
    new = frame[periods > periods[frame[returns].notna()].max()]
    expected = fit.predict(new)
    if expected.isna().all():
        raise InsufficientData(
            f"--predict needs rows for a period after the last, with {returns} left empty. They "
            "need every characteristic, unless --fill or --lag supplies it."
        )
    return _holdings(keys.loc[new.index], expected, fit.predict_weights(new, **leverage))


def write_tables(out: Path, tables: Tables) -> list[str]:
    """Replace all files of an earlier run, and return the names of the new ones."""
    with IPCA_FILES.replacing(out) as new:
        for name, table in tables.items():
            write_csv(table, new / f"{name}.csv")
    return [f"{name}.csv" for name in tables]


def _samples(fit: IpcaFit, forecast: IpcaForecast | None) -> dict[str, Performance]:
    return {"in sample": fit} if forecast is None else {"in sample": fit, "out of sample": forecast}


def _holdings(keys: pd.DataFrame, expected: pd.Series, weights: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([keys, expected, weights], axis=1)[expected.notna()]
