"""One day's densities of an underlying, at its expiries and at any horizon."""

import html
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from optrisk.arrays import Floats
from optrisk.density.fit import Fitted
from optrisk.density.horizons import Horizons, at_horizons
from optrisk.density.picture_kinds import Axis, Kind
from optrisk.density.result import Density
from optrisk.density.terms import Terms
from optrisk.density.valuation import Exercise
from optrisk.errors import FitError, InputError
from optrisk.market.lazy_frames import rows_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = ["underlying", "date", "expiry", "days", "forward", "vol", "skew", "var", "quality"]


@dataclass(repr=False)
class Surface:
    """What `fit_surface` returns. `notes` says what was assumed. See docs/surfaces.md."""

    _fitted: Fitted
    _terms: Terms
    notes: tuple[str, ...]

    @property
    def tail_level(self) -> float:
        """The level of `var` and `es`."""
        return self._terms.tail_level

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
        rows = range(len(rows_of(self._fitted, "metrics")))
        dividends = self._terms.dividends
        return [self._noted(Density.from_fitted(self._fitted, row, dividends)) for row in rows]

    def at(self, days: float) -> Density:
        """The density so many calendar days ahead. Raises `FitError` if that is too far out."""
        if not self._fitted.curves:
            raise FitError(f"Method {self.metrics['method'][0]} gives moments only, not a density.")
        if np.ndim(days):
            raise InputError(f"`at` takes one horizon, such as 30, not {days}.")
        found = self._horizons([days])
        if found.metrics.empty:
            listed = self.metrics["days"]
            raise FitError(
                f"There is no density at {days:g} days: {found.skipped['reason'].iloc[0]}. The "
                f"expiries run from {listed.min():g} to {listed.max():g} days."
            )
        return self._at_row(found.metrics.iloc[0], found.curves)

    def plot(
        self, kind: Kind = "surface", *, metric: str | None = None, axis: Axis | None = None
    ) -> "Figure":
        """The densities, smiles, fan chart and volatilities, or a `kind` of `DensitySet.plot`."""
        from optrisk.density.pictures import Material, picture, shown

        material = Material(
            self.metrics,
            self.metrics[:0],
            lambda rows: [self.expiries[row] for row in rows.index],
            lambda day, days: self.at(days),
        )
        return shown(picture(material, kind, metric, axis=axis))

    def __repr__(self) -> str:
        return "\n".join([self.metrics.filter(_SHOWN).to_string(index=False), *self.notes])

    def _repr_html_(self) -> str:
        table = self.metrics.filter(_SHOWN).to_html(float_format="{:.4f}".format, na_rep="")
        return table + "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)

    def _horizons(self, days: list[float]) -> Horizons:
        if "pooled" not in self.metrics:
            raise InputError("Version 0.1.0 stored too little for horizons. Fit the quotes again.")
        return at_horizons(self.metrics, self._fitted.curves, days, **self._terms.keywords)

    def _at_row(self, row: pd.Series, curves: dict[str, list[Floats]]) -> Density:
        """From one horizon's metrics and curves."""
        exercise = Exercise.of_quotes(row, rows_of(self._fitted, "quotes"), self._terms.dividends)
        own = {name: rows[0] for name, rows in curves.items()}
        return self._noted(Density(row, own, exercise=exercise))

    def _noted(self, density: Density) -> Density:
        density.notes, density.tail_level = self.notes, self.tail_level
        return density
