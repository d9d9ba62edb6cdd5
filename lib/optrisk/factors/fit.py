"""Fit IPCA: r_it = z_it'(Γα + Γβ f_t) + e_it, by least squares."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from optrisk.arrays import Floats
from optrisk.errors import InputError, InsufficientData
from optrisk.factors.absence import refuse_unmeasured_factors
from optrisk.factors.bootstrap import (
    BootstrapTest,
    Plan,
    Scheme,
    alpha_test,
    characteristic_test,
    observable_test,
)
from optrisk.factors.panel import (
    ReducedPanel,
    as_reduced,
    column_of,
    listing,
    numbers,
    reduce_panel,
)
from optrisk.factors.performance import Performance
from optrisk.factors.portfolios import portfolio_names, portfolio_slopes, tangency_mix
from optrisk.factors.sample import ALPHA, LATENT_NAME, Sample, choose_sample
from optrisk.factors.solver import Problem, Search, estimate

Groups = Mapping[str, Sequence[str]] | Iterable[str] | None


def fit_ipca(
    panel: pd.DataFrame | ReducedPanel,
    *,
    returns: str | None = None,
    time: str | None = None,
    characteristics: Sequence[str] | None = None,
    weights: str | None = None,
    factors: int,
    intercept: bool = False,
    observable: pd.DataFrame | pd.Series | None = None,
    tolerance: float = Search.tolerance,
    max_iterations: int = Search.max_iterations,
    starts: int = Search.starts,
) -> "IpcaFit":
    """Fit instrumented principal components to an unbalanced panel.

    Args:
        panel: A long frame, whose `returns`, `time`, `characteristics` and `weights` are as in
            `reduce_panel`; or that function's result, of which `characteristics` may pick some.
        factors: The number of latent factors; 0 for observable factors alone.
        intercept: Estimate Γα (the unrestricted model) instead of holding it at zero.
        observable: Observable factors, a column each, indexed by the panel's periods.
        tolerance: The largest further change in any standardised loading at convergence.
        max_iterations: The limit for each start. Reaching it raises `FitError`.
        starts: The number of starting points, of which the best result is kept.
    """
    search = Search(tolerance, max_iterations, starts)
    reduced = as_reduced(panel, returns, time, characteristics, weights)
    sample = choose_sample(reduced, factors, intercept, observable)
    gamma = estimate(Problem(sample, search))
    refuse_unmeasured_factors(sample, gamma)
    return IpcaFit.from_gamma(sample, gamma, search)


@dataclass(frozen=True, eq=False, repr=False)
class IpcaFit(Performance):
    """A fitted model.

    The latent factors F1, F2... have non-negative means and a diagonal, descending matrix of
    uncentred second moments. Their loadings are orthonormal, and orthogonal to all other loadings.
    """

    gamma: Floats
    series: Floats
    search: Search

    @classmethod
    def from_gamma(cls, sample: Sample, gamma: Floats, search: Search) -> "IpcaFit":
        series = sample.series(gamma)
        expected = np.tile(gamma @ series.mean(axis=0), (len(series), 1))
        return cls(sample, series @ gamma.T, expected, gamma, series, search)

    @property
    def loadings(self) -> pd.DataFrame:
        """Γβ: a row for each characteristic, a column for each latent and observable factor."""
        names = self.sample.factor_names
        return pd.DataFrame(self.gamma[:, : len(names)], self._characteristics, names)

    @property
    def alpha_loadings(self) -> pd.Series:
        """Γα, which is zero in the restricted model."""
        values = self.gamma[:, -1] if self.sample.intercept else 0.0
        return pd.Series(values, self._characteristics, name=ALPHA)

    @property
    def factors(self) -> pd.DataFrame:
        """f_t: a row for each period, a column for each latent and observable factor."""
        names = self.sample.factor_names
        return pd.DataFrame(self.series[:, : len(names)], self.periods, names)

    @property
    def betas(self) -> pd.DataFrame:
        """z'Γβ for each row."""
        betas = {name: self._by_row(column.to_numpy()) for name, column in self.loadings.items()}
        return pd.DataFrame(betas, self.panel.rows)

    @property
    def alphas(self) -> pd.Series:
        """z'Γα for each row."""
        return pd.Series(self._by_row(self.alpha_loadings.to_numpy()), self.panel.rows, name=ALPHA)

    def predict(self, new_rows: pd.DataFrame) -> pd.Series:
        """The expected return z'(Γα + Γβ λ) of rows that need only have the characteristics."""
        expected = np.zeros(len(new_rows))
        for name, slope in zip(self.panel.characteristics, self.expected_slopes[0], strict=True):
            expected += slope * numbers(column_of(new_rows, name))
        return pd.Series(expected, new_rows.index, name="expected")

    def predict_weights(
        self, new_rows: pd.DataFrame, *, volatility: float = 0.1, periods_per_year: float = 12
    ) -> pd.DataFrame:
        """`portfolio_weights` among the assets of new periods, whose returns need not be known."""
        panel, unknown = self.panel, "unknown return"
        new = reduce_panel(
            new_rows.assign(**{unknown: 0.0}),
            returns=unknown,
            time=str(panel.periods.name),
            characteristics=panel.characteristics,
            weights=panel.weights,
        )
        if (thin := new.ranks < self.sample.latent).any():
            raise InsufficientData(
                f"Portfolios of {self.sample.latent} factors need as many distinct assets in a "
                f"period, and {listing(new.periods[thin], 3)} has fewer."
            )
        mix = tangency_mix(self.sample, self.gamma, volatility, periods_per_year)
        slopes = portfolio_slopes(self.sample, self.gamma, new.grams, mix)
        return new.holdings(slopes, np.arange(len(slopes)), portfolio_names(self.sample))

    def test_alpha(
        self, draws: int = 1000, seed: int = 0, *, scheme: Scheme = "wild", jobs: int = 1
    ) -> BootstrapTest:
        """Test Γα = 0. `scheme` is "wild", or "package" for that of the authors' package."""
        if not self.sample.intercept:
            raise InputError("The alpha test needs a fit with intercept=True.")
        return alpha_test(self.sample, self.gamma, self.search, Plan(draws, seed, scheme, jobs))

    def test_observable(
        self,
        names: str | Sequence[str] | None = None,
        draws: int = 1000,
        seed: int = 0,
        *,
        scheme: Scheme = "wild",
        jobs: int = 1,
    ) -> BootstrapTest:
        """Test that the named observable factors, by default all, add nothing to the rest."""
        chosen = self.sample.observable_names if names is None else _as_list(names)
        plan = Plan(draws, seed, scheme, jobs)
        return observable_test(self.sample, self.gamma, chosen, self.search, plan)

    def test_characteristic(
        self,
        names: str | Sequence[str],
        draws: int = 1000,
        seed: int = 0,
        *,
        scheme: Scheme = "wild",
        jobs: int = 1,
    ) -> BootstrapTest:
        """Test that the loadings of a characteristic, or of several at once, are zero."""
        if self.sample.intercept:
            raise InputError("Characteristic tests need a fit with intercept=False.")
        plan = Plan(draws, seed, scheme, jobs)
        return characteristic_test(self.sample, self.gamma, _as_list(names), self.search, plan)

    def test_characteristics(
        self,
        groups: Groups = None,
        draws: int = 1000,
        seed: int = 0,
        *,
        scheme: Scheme = "wild",
        jobs: int = 1,
    ) -> pd.DataFrame:
        """The r2_reduction, statistic and pvalue of each characteristic or group.

        `groups` lists names to test one by one (by default all), or maps labels to names that
        are tested together.
        """
        chosen = self._groups(groups)
        table = self.r2_reductions(chosen).to_frame()
        tests = [
            self.test_characteristic(names, draws, seed, scheme=scheme, jobs=jobs)
            for names in chosen.values()
        ]
        return table.assign(
            statistic=[test.statistic for test in tests], pvalue=[test.pvalue for test in tests]
        )

    def r2_reductions(self, groups: Groups = None) -> pd.Series:
        """The fall in total R² when rows of Γβ are set to zero and all else is kept."""
        total = self._r2(self.realised_slopes)
        reductions = {}
        for label, names in self._groups(groups).items():
            gamma = self.gamma.copy()
            gamma[self.panel.positions(names), : len(self.sample.factor_names)] = 0.0
            reductions[label] = total - self._r2(self.series @ gamma.T)
        return pd.Series(reductions, name="r2_reduction").rename_axis("characteristic")

    def to_frames(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The loadings (with alpha, if fitted) and the factors, as frames of plain columns."""
        return self._all_loadings.reset_index(), self.factors.reset_index()

    @classmethod
    def from_frames(
        cls, panel: ReducedPanel, loadings: pd.DataFrame, factors: pd.DataFrame
    ) -> "IpcaFit":
        """Rebuild a fit from `to_frames` and the panel that it was fitted to, without refitting.

        Columns without any value, as stacking several fits leaves them, are ignored.
        """
        gamma = loadings.set_index("characteristic").dropna(axis=1, how="all")
        saved = factors.set_index(panel.periods.name).dropna(axis=1, how="all")
        latent = [f"F{k + 1}" for k in range(sum(map(_is_latent, gamma.columns)))]
        observable = [name for name in gamma.columns if name not in (*latent, ALPHA)]
        sample = choose_sample(
            panel.select(list(gamma.index)),
            len(latent),
            ALPHA in gamma,
            saved[observable].reindex(panel.periods),
        )
        fit = cls.from_gamma(
            sample, gamma[sample.column_names].to_numpy(dtype=np.float64), Search()
        )
        rebuilt, stored = fit.factors[latent], saved[latent].reindex(fit.periods)
        if len(saved) != len(rebuilt) or not (
            (rebuilt - stored).abs() <= 1e-6 * rebuilt.abs().max()
        ).all(axis=None):
            raise InputError("These loadings and factors were not fitted to this panel.")
        return fit

    def summary(self) -> str:
        """The specification, the sample, the four R², the loadings and the factors' moments."""
        factors = self.factors
        moments = pd.DataFrame({"mean": factors.mean(), "std": factors.std()}).T
        number = "{:.4g}".format
        sections = [
            "\n".join([self._heading, *self._omissions]),
            "Uncentred R²\n" + self.r2_summary(),
            "Loadings\n" + self._all_loadings.to_string(float_format=number, index_names=False),
        ]
        if self.sample.factor_names:
            sections.append("Factors, per period\n" + moments.to_string(float_format=number))
        return "\n\n".join(sections)

    def __repr__(self) -> str:
        return f"<{self._heading}>"

    @property
    def _heading(self) -> str:
        sample = self.sample
        return (
            f"{'Unrestricted' if sample.intercept else 'Restricted'} IPCA, {sample.latent} latent "
            f"and {len(sample.observable_names)} observable factors: {self.nobs:,} rows, "
            f"{len(self.periods):,} periods, {len(self.gamma)} characteristics"
        )

    @property
    def _omissions(self) -> list[str]:
        counts = self.skipped.value_counts()
        lines = [f"Periods left out ({reason}): {count:,}" for reason, count in counts.items()]
        if self.panel.incomplete_rows:
            lines.append(f"Rows left out (a missing value): {self.panel.incomplete_rows:,}")
            lines += filter(None, [self.panel.advice])
        if self.panel.weights is not None:
            lines.append(f"Rows are weighted by {self.panel.weights}; zero counts as missing.")
        return lines

    @property
    def _characteristics(self) -> pd.Index:
        return pd.Index(self.panel.characteristics, name="characteristic")

    @property
    def _all_loadings(self) -> pd.DataFrame:
        return self.loadings.join(self.alpha_loadings) if self.sample.intercept else self.loadings

    def _portfolio_slopes(self, volatility: float, periods_per_year: float) -> Floats:
        mix = tangency_mix(self.sample, self.gamma, volatility, periods_per_year)
        return portfolio_slopes(self.sample, self.gamma, self.sample.grams, mix)

    def _groups(self, groups: Groups) -> dict[str, list[str]]:
        if isinstance(groups, Mapping):
            return {label: _as_list(names) for label, names in groups.items()}
        chosen = self.panel.characteristics if groups is None else _as_list(groups)
        return {name: [name] for name in chosen}


def _as_list(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _is_latent(name: str) -> bool:
    return LATENT_NAME.fullmatch(name) is not None
