"""IPCA on the stock options as groups of characteristics are added, in and out of sample."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import pandas as pd

from optrisk.errors import InsufficientData, OptriskError
from optrisk.factors.fit import fit_ipca
from optrisk.factors.forecast import IpcaForecast, forecast_ipca
from optrisk.factors.panel import ReducedPanel, reduce_panel
from optrisk.factors.preparation import prepare_panel
from optrisk.papers.stock_options.measures import groups_of, labels_of

CONSTANT = "constant"
WITH_INTERCEPT = "All, with an intercept"
IN_SAMPLE, OUT_OF_SAMPLE = "In sample", "Out of sample"
MIN_MONTHS = 12
R2_COLUMNS = ["model", "factors", "sample", "total", "predictive", "failure"]
POSITION_COLUMNS = ["underlying", "date", "expiry", "type", "strike", "ret", "cost"]


class NestedModel(NamedTuple):
    name: str
    panel: ReducedPanel
    intercept: bool = False


class Estimates(NamedTuple):
    r2: pd.DataFrame  # `R2_COLUMNS`; a model that the sample cannot carry has a `failure`.
    forecasts: pd.DataFrame  # By `model` and option: its `expected` return and `tangency` weight.


def availability(panel: pd.DataFrame, first_window_months: int) -> pd.DataFrame:
    """By month, whether each characteristic that the models use differs among the options.

    They use those that do so early on. Later months have no say, as the first forecast knew none.
    """
    varies = panel.groupby("date")[list(labels_of(panel))].nunique() > 1
    return varies.loc[:, varies.head(first_window_months).any()]


def ranked(panel: pd.DataFrame, available: pd.DataFrame) -> pd.DataFrame:
    """The months that have every characteristic: ranks, the middle one for gaps, and a constant.

    In any other month, a factor that loads on the missing one could take any value, and with it
    the mean on which forecasts rest.
    """
    names, is_complete = list(available), panel["date"].map(available.all(axis=1))
    options = panel[[*POSITION_COLUMNS, *names]].assign(**{CONSTANT: 1.0})
    return prepare_panel(options, time="date", characteristics=names)[is_complete]


def reduced(ranks: pd.DataFrame) -> ReducedPanel:
    names = [*labels_of(ranks), CONSTANT]
    return reduce_panel(ranks, returns="ret", time="date", characteristics=names)


def months_of(panel: pd.DataFrame) -> int:
    return panel.loc[panel["ret"].notna(), "date"].nunique()


def estimate_models(
    panel: pd.DataFrame, *, factors: int, max_factors: int, first_window_months: int
) -> Estimates:
    """R² for one to `max_factors` factors, and the forecasts of the models with `factors`."""
    r2, forecasts = [], []
    ranks = panel if panel.empty else ranked(panel, availability(panel, first_window_months))
    for name, chosen, intercept in _nested_models(ranks) if months_of(ranks) >= MIN_MONTHS else []:
        for latent, sample in product(range(1, max_factors + 1), (IN_SAMPLE, OUT_OF_SAMPLE)):
            row = {"model": name, "factors": latent, "sample": sample}
            try:
                if sample == IN_SAMPLE:
                    row |= dict(fit_ipca(chosen, factors=latent, intercept=intercept).r2)
                else:
                    forecast = _forecast(chosen, latent, intercept, first_window_months)
                    if latent == factors:
                        forecasts.append(_positions(forecast, ranks).assign(model=name))
                    row |= dict(forecast.r2)
            except OptriskError as error:
                row["failure"] = str(error)
            r2.append(row)
    columns = ["model", *POSITION_COLUMNS, "expected", "tangency"]
    stacked = pd.concat(forecasts, ignore_index=True) if forecasts else pd.DataFrame()
    return Estimates(pd.DataFrame(r2, columns=R2_COLUMNS), stacked.reindex(columns=columns))


def _nested_models(ranks: pd.DataFrame) -> Iterator[NestedModel]:
    whole, names = reduced(ranks), [CONSTANT]
    for group, members in groups_of(ranks).items():
        label = group if names == [CONSTANT] else f"With {group.lower()}"
        names = [*names, *members]
        yield NestedModel(label, whole.select(names))
    yield NestedModel(WITH_INTERCEPT, whole.select(names), intercept=True)


def _forecast(panel: ReducedPanel, latent: int, intercept: bool, first: int) -> IpcaForecast:
    if len(panel.periods) <= first:
        raise InsufficientData(
            f"Forecasts need more complete months than the {first} of "
            f"stock_options.first_window_months, and there are {len(panel.periods)}."
        )
    return forecast_ipca(panel, factors=latent, intercept=intercept, min_periods=first)


def _positions(forecast: IpcaForecast, ranks: pd.DataFrame) -> pd.DataFrame:
    """Every option bought, even one whose return is unknown: that it would be was not known."""
    months = []
    for date in forecast.periods:
        window, options = forecast.window(date), ranks[ranks["date"] == date]
        weights = window.predict_weights(options)["tangency"]
        months.append(
            options[POSITION_COLUMNS].assign(expected=window.predict(options), tangency=weights)
        )
    return pd.concat(months)
