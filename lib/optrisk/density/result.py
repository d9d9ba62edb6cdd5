"""One fitted density."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from optrisk.arrays import Floats
from optrisk.density import metrics as risk
from optrisk.density.fit import Fitted
from optrisk.errors import FitError, InputError
from optrisk.market.tables import CHAIN_KEYS

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(repr=False)
class Density:
    """The risk-neutral distribution of the simple return S_T/S - 1 to expiry.

    `metrics` holds a row of metrics.csv, whose numbers are also attributes: `.vol`, `.skew`,
    `.forward`, `.var_low` and so on. `curves` holds `x` (S_T/S), `pdf` and any bands, likewise.
    `quotes` has the fitted price of each quote, and `notes` says what was assumed.
    """

    metrics: pd.Series
    curves: dict[str, Floats]
    quotes: pd.DataFrame
    notes: tuple[str, ...] = ()
    tail_level: float = 0.1  # Of VaR and ES in `metrics`, and of their bands.

    @classmethod
    def from_fitted(cls, fitted: Fitted, row: int) -> "Density":
        metrics = fitted.metrics.iloc[row].dropna()
        in_chain = (fitted.quotes[CHAIN_KEYS] == metrics[CHAIN_KEYS]).all(axis=1)
        curves = {name: rows[row] for name, rows in fitted.curves.items()}
        return cls(metrics, curves, fitted.quotes[in_chain])

    def __getattr__(self, name: str) -> Any:
        for values in (vars(self).get("curves", {}), vars(self).get("metrics", {})):
            if name in values:
                return values[name]
        raise AttributeError(f"This fit has no {name!r}.")

    def __repr__(self) -> str:
        return "\n".join([self.metrics.to_string(), *self.notes])

    def quantile(self, level: ArrayLike) -> Any:
        """The return that is not exceeded with probability `level`."""
        return self._each(risk.quantile, _probabilities(level)) - 1.0

    def cdf(self, simple_return: ArrayLike) -> Any:
        """The probability of a return of at most `simple_return`."""
        return self._each(risk.cdf_at, np.asarray(simple_return, dtype=float) + 1.0)

    def var(self, level: ArrayLike | None = None) -> Any:
        """Value at risk, as a positive loss; by default at the fit's `tail_level`."""
        return -self.quantile(self.tail_level if level is None else level)

    def es(self, level: ArrayLike | None = None) -> Any:
        """Expected shortfall: the mean loss in the worst `level`, or `tail_level`, of outcomes."""
        level = self.tail_level if level is None else level
        return self._each(risk.expected_shortfall, _probabilities(level))

    def plot(self) -> "Figure":
        """The density with its band, and the fitted prices against the quotes."""
        from matplotlib import pyplot

        from optrisk.density.plot import plot_densities

        self._require_density()
        return pyplot.figure(plot_densities([[self]]))  # Notebooks and show() see pyplot's only.

    def _require_density(self) -> None:
        if not self.curves:
            raise FitError(f"Method {self.metrics['method']} gives moments only, not a density.")

    @cached_property
    def _grid(self) -> tuple[Floats, Floats, Floats]:
        x, pdf = self.curves["x"], self.curves["pdf"]
        return x, pdf, risk.cumulative(x, pdf)

    def _each(self, function: Any, points: Floats) -> Any:
        self._require_density()
        values = np.array([function(*self._grid, point) for point in points.flat])
        return values.reshape(points.shape) if points.ndim else float(values[0])


def _probabilities(level: ArrayLike) -> Floats:
    levels = np.asarray(level, dtype=float)
    if not np.all((levels > 0) & (levels < 1)):
        raise InputError(f"A level is a probability between 0 and 1, such as 0.1, not {level!r}.")
    return levels
