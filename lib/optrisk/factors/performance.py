"""Fitted values, R² and portfolios, alike for a fit and for out-of-sample forecasts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from optrisk.arrays import Floats
from optrisk.errors import InputError
from optrisk.factors.panel import ReducedPanel
from optrisk.factors.portfolios import portfolio_names
from optrisk.factors.sample import Sample


@dataclass(frozen=True, eq=False, repr=False)
class Performance(ABC):
    """How well period-by-period slopes on the characteristics describe a panel.

    Results by row carry the index of the caller's frame, with NaN in the rows not used.
    """

    sample: Sample
    realised_slopes: Floats  # Γα + Γβ f_t
    expected_slopes: Floats  # Γα + Γβ λ, where λ is the mean of the factors

    @property
    def panel(self) -> ReducedPanel:
        return self.sample.panel

    @property
    def periods(self) -> pd.Index:
        return self.sample.periods

    @property
    def nobs(self) -> int:
        return int(self.sample.counts.sum())

    @property
    def skipped(self) -> pd.Series:
        """The reason for each period that was left out."""
        return self.sample.skipped

    @property
    def r2(self) -> pd.Series:
        """The uncentred total, predictive, managed_total and managed_predictive R²."""
        return pd.Series(
            {
                "total": self._r2(self.realised_slopes),
                "predictive": self._r2(self.expected_slopes),
                "managed_total": self._managed_r2(self.realised_slopes),
                "managed_predictive": self._managed_r2(self.expected_slopes),
            },
            name="r2",
        )

    def r2_summary(self) -> str:
        """The four R² as a small table."""
        values = self.r2.to_numpy().reshape(2, 2)
        table = pd.DataFrame(values, ["assets", "managed portfolios"], ["total", "predictive"])
        return table.to_string(float_format="{:.2%}".format)

    def r2_by(self, groups: pd.Series | ArrayLike) -> pd.DataFrame:
        """Uncentred total and predictive R², and nobs, within groups of rows.

        `groups` has a label for each row of the caller's frame; a missing label is in no group.
        """
        labels = groups if isinstance(groups, pd.Series) else pd.Series(groups)
        if len(labels) != len(self.panel.rows) or (
            isinstance(groups, pd.Series) and not groups.index.equals(self.panel.rows)
        ):
            raise InputError("Give one group label for each row of the panel, in the same order.")
        returns = self.panel.row_returns
        errors = {
            "total": returns - self._by_row(self.realised_slopes),
            "predictive": returns - self._by_row(self.expected_slopes),
        }
        used = ~np.isnan(errors["total"])
        squares = pd.DataFrame({**errors, "returns": np.where(used, returns, np.nan)}) ** 2
        squares = squares.mul(self.panel.row_weights, axis=0)
        sums = (
            squares.assign(nobs=used).groupby(labels.reset_index(drop=True), observed=False).sum()
        )
        return (1 - sums[list(errors)].div(sums["returns"], axis=0)).assign(nobs=sums["nobs"])

    @property
    def fitted(self) -> pd.Series:
        """z'(Γα + Γβ f_t) for each row."""
        return pd.Series(self._by_row(self.realised_slopes), self.panel.rows, name="fitted")

    @property
    def expected(self) -> pd.Series:
        """z'(Γα + Γβ λ) for each row."""
        return pd.Series(self._by_row(self.expected_slopes), self.panel.rows, name="expected")

    @property
    def residuals(self) -> pd.Series:
        return (self.panel.row_returns - self.fitted).rename("residual")

    @property
    def managed(self) -> pd.DataFrame:
        """Returns of the characteristic-managed portfolios, x_t = Z_t'r_t / N_t."""
        return self.panel.managed.iloc[self.sample.positions]

    @property
    def managed_residuals(self) -> pd.DataFrame:
        """x_t - Z_t'Z_t (Γα + Γβ f_t) / N_t. Their means are the conditional alphas."""
        return self.managed - self._managed_fit(self.realised_slopes)

    def portfolio_weights(
        self, *, volatility: float = 0.1, periods_per_year: float = 12
    ) -> pd.DataFrame:
        """Each row's weight in the latent factors, their tangency and the pure-alpha portfolio.

        The tangency portfolio has the annual `volatility` in the periods from which it is chosen.
        """
        slopes = self._portfolio_slopes(volatility, periods_per_year)
        return self.panel.holdings(slopes, self.sample.positions, portfolio_names(self.sample))

    def portfolio_returns(
        self, *, volatility: float = 0.1, periods_per_year: float = 12
    ) -> pd.DataFrame:
        """Each period's sum of `portfolio_weights` times returns."""
        returns = np.vecmat(
            self.sample.moments, self._portfolio_slopes(volatility, periods_per_year)
        )
        return pd.DataFrame(returns, self.periods, portfolio_names(self.sample))

    @abstractmethod
    def _portfolio_slopes(self, volatility: float, periods_per_year: float) -> Floats:
        """c_t by period, characteristic and portfolio."""

    def _r2(self, slopes: Floats) -> float:
        sample = self.sample
        return float(sample.explained(slopes).sum() / self.panel.squares[sample.positions].sum())

    def _managed_fit(self, slopes: Floats) -> Floats:
        return np.matvec(self.sample.grams, slopes) / self.sample.totals[:, None]

    def _managed_r2(self, slopes: Floats) -> float:
        managed = self.managed.to_numpy()
        return float(1 - np.sum((managed - self._managed_fit(slopes)) ** 2) / np.sum(managed**2))

    def _by_row(self, slopes: Floats) -> Floats:
        return self.panel.by_row(slopes, self.sample.positions)
