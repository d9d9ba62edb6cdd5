"""One day's densities of an underlying, at its expiries and at any horizon."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from optrisk.density.fit import Fitted
from optrisk.density.horizons import Horizons, at_horizons
from optrisk.density.result import Density
from optrisk.density.valuation import Exercise
from optrisk.errors import FitError


@dataclass(repr=False)
class Surface:
    """What `fit_surface` returns. `notes` says what was assumed. See docs/surfaces.md."""

    _fitted: Fitted
    _dividends: pd.DataFrame | None
    _earnings: pd.DataFrame | None
    tail_level: float
    notes: tuple[str, ...]

    @property
    def metrics(self) -> pd.DataFrame:
        """A row of metrics.csv for each fitted expiry."""
        return self._fitted.metrics

    @property
    def skipped(self) -> pd.DataFrame:
        """Every other expiry, with its reason."""
        return self._fitted.skipped

    @cached_property
    def events(self) -> pd.DataFrame:
        """The implied move of each announcement, as in events.csv."""
        return self._horizons([]).events

    @cached_property
    def expiries(self) -> list[Density]:
        """The density of each row of `metrics`."""
        rows = range(len(self.metrics))
        return [self._noted(Density.from_fitted(self._fitted, i, self._dividends)) for i in rows]

    def at(self, days: float) -> Density:
        """The density so many calendar days ahead. Raises `FitError` if that is too far out."""
        if not self._fitted.curves:
            raise FitError(f"Method {self.metrics['method'][0]} gives moments only, not a density.")
        found = self._horizons([days])
        if found.metrics.empty:
            listed = self.metrics["days"]
            raise FitError(
                f"There is no density at {days:g} days: {found.skipped['reason'].iloc[0]}. The "
                f"expiries run from {listed.min():g} to {listed.max():g} days."
            )
        row, curves = found.metrics.iloc[0], {name: own[0] for name, own in found.curves.items()}
        exercise = Exercise.of(row, self._fitted.quotes["style"].iloc[0], self._dividends)
        return self._noted(Density(row, curves, exercise=exercise))

    def __repr__(self) -> str:
        shown = ["underlying", "date", "expiry", "days", "forward", "vol", "skew", "var", "quality"]
        return "\n".join([self.metrics[shown].to_string(index=False), *self.notes])

    def _horizons(self, days: list[float]) -> Horizons:
        return at_horizons(
            self.metrics,
            self._fitted.curves,
            days,
            earnings=self._earnings,
            dividends=self._dividends,
            tail_level=self.tail_level,
        )

    def _noted(self, density: Density) -> Density:
        density.notes, density.tail_level = self.notes, self.tail_level
        return density
