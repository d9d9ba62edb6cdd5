"""Fit each specification for one to five factors, and read the fits back for the exhibits."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product
from typing import NamedTuple

import pandas as pd

from optrisk.errors import FitError, InputError, InsufficientData, OptriskError
from optrisk.factors.fit import IpcaFit, fit_ipca
from optrisk.factors.forecast import IpcaForecast, forecast_ipca
from optrisk.factors.panel import ReducedPanel, reduce_panel
from optrisk.papers.ipca.requirements import require_observed, require_periods
from optrisk.papers.ipca.specifications import SPECIFICATIONS

Frames = Mapping[str, pd.DataFrame]
MODEL_KEYS = ["latent", "intercept"]
R2_NAMES = ["total", "predictive", "managed_total", "managed_predictive"]

# Sec. 4.2.1 and 4.6.
OBSERVABLE_MODELS = {
    "CAPM": ["mktrf"],
    "FF3": ["mktrf", "smb", "hml"],
    "FFC4": ["mktrf", "smb", "hml", "umd"],
    "FFCB5": ["mktrf", "smb", "hml", "umd", "bab"],
    "FFCBS6": ["mktrf", "smb", "hml", "umd", "bab", "straddle"],
    "Level, Slope, Skew": ["level", "slope", "skew"],
}


class SpecificationFits(NamedTuple):
    """A specification's files. All but `portfolios` stack the models by `MODEL_KEYS`."""

    portfolios: pd.DataFrame
    loadings: pd.DataFrame
    factors: pd.DataFrame
    performance: pd.DataFrame


class Models:
    """The IPCA models of one specification: stored fits where there are any, else new ones."""

    def __init__(
        self,
        instruments: Sequence[str],
        characteristics: pd.DataFrame,
        loadings: pd.DataFrame | None = None,
        factors: pd.DataFrame | None = None,
    ) -> None:
        self.instruments = list(instruments)
        self.characteristics, self._loadings, self._factors = characteristics, loadings, factors

    @classmethod
    def from_frames(cls, stored: Frames) -> "Models":
        """From a specification's files, by their folders' names."""
        instruments = stored["portfolios"].columns.drop("date")
        return cls(instruments, stored["characteristics"], stored["loadings"], stored["factors"])

    @cached_property
    def panel(self) -> ReducedPanel:
        require_periods(self.characteristics["date"].nunique())
        return reduce_panel(
            self.characteristics, returns="ret", time="date", characteristics=self.instruments
        )

    def fit(self, latent: int, intercept: bool = False) -> IpcaFit:
        """The model with `latent` factors; `intercept` gives the unrestricted one."""
        loadings, factors = (
            _rows_of(f, latent, intercept) for f in (self._loadings, self._factors)
        )
        if len(loadings):
            return IpcaFit.from_frames(self.panel, loadings, factors)
        return self._estimate(latent, intercept, None)

    def restricted(self, max_factors: int) -> dict[str, IpcaFit]:
        """The models without an intercept, by column heading."""
        return {f"K={latent}": self.fit(latent) for latent in range(1, max_factors + 1)}

    def observable(self, observed: pd.DataFrame, model: str) -> IpcaFit:
        """One of `OBSERVABLE_MODELS`, with loadings instrumented by the same characteristics."""
        return self._estimate(0, False, require_observed(observed, OBSERVABLE_MODELS[model]))

    def forecast(self, latent: int, first: int) -> IpcaForecast:
        """The restricted model out of sample, on a window that expands from `first` periods."""
        try:
            return forecast_ipca(self.panel, factors=latent, min_periods=first)
        except (FitError, InputError) as error:
            raise InsufficientData(f"Needs a longer first window. {error}") from None

    def _estimate(self, latent: int, intercept: bool, observable: pd.DataFrame | None) -> IpcaFit:
        panel = self.panel
        try:
            return fit_ipca(panel, factors=latent, intercept=intercept, observable=observable)
        except OptriskError as error:
            name = f"{latent} latent" if observable is None else "observable"
            raise InsufficientData(f"This sample cannot carry {name} factors. {error}") from None


def fit_specification(
    name: str, characteristics: pd.DataFrame, max_factors: int
) -> SpecificationFits:
    """Every model that the sample can carry. An exhibit that wants another says why it cannot."""
    models = Models(SPECIFICATIONS[name].instruments, characteristics)
    portfolios = pd.DataFrame(columns=["date", *models.instruments])
    loadings, factors, performance = [], [], []
    for latent, intercept in product(range(1, max_factors + 1), (False, True)):
        with suppress(InsufficientData):
            fit = models.fit(latent, intercept)
            portfolios = models.panel.managed.reset_index()
            keys = {"latent": latent, "intercept": intercept}
            gamma, series = fit.to_frames()
            loadings.append(gamma.assign(**keys))
            factors.append(series.assign(**keys))
            performance.append({"specification": name, **keys, **fit.r2})
    return SpecificationFits(
        portfolios,
        _stacked(loadings, "characteristic"),
        _stacked(factors, "date"),
        pd.DataFrame(performance, columns=["specification", *MODEL_KEYS, *R2_NAMES]),
    )


def _stacked(frames: Sequence[pd.DataFrame], label: str) -> pd.DataFrame:
    first = [*MODEL_KEYS, label]
    stack = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=first)
    return stack[[*first, *sorted(stack.columns.difference(first))]]


def _rows_of(stack: pd.DataFrame | None, latent: int, intercept: bool) -> pd.DataFrame:
    if stack is None:
        return pd.DataFrame()
    chosen = (stack["latent"] == latent) & (stack["intercept"] == intercept)
    return stack[chosen].drop(columns=MODEL_KEYS)
