"""Out-of-sample IPCA on expanding windows (Kelly, Pruitt and Su, 2019)."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from optrisk.arrays import Floats
from optrisk.errors import InputError, InsufficientData, OptriskError
from optrisk.factors.absence import refuse_short_histories, refuse_unmeasured_factors
from optrisk.factors.fit import IpcaFit
from optrisk.factors.panel import ReducedPanel, as_reduced, listing
from optrisk.factors.performance import Performance
from optrisk.factors.portfolios import portfolio_slopes, tangency_mix
from optrisk.factors.sample import Sample, check_count, choose_sample
from optrisk.factors.solver import Problem, Search, estimate


def forecast_ipca(
    panel: pd.DataFrame | ReducedPanel,
    *,
    returns: str | None = None,
    time: str | None = None,
    characteristics: Sequence[str] | None = None,
    weights: str | None = None,
    factors: int,
    min_periods: int,
    intercept: bool = False,
    observable: pd.DataFrame | pd.Series | None = None,
    tolerance: float = Search.tolerance,
    max_iterations: int = Search.max_iterations,
    starts: int = Search.starts,
) -> "IpcaForecast":
    """Forecast each period after the panel's first `min_periods` from a fit to all earlier ones.

    With that fit's Γ, the period's factors f_t = (Γ'Z_t'Z_tΓ)⁻¹ Γ'Z_t'r_t are returns of
    portfolios whose weights are known at its start, and the expected factors λ are the means in
    the window. Each window's latent factors are rotated to match those of the window before, so
    that they form one series. The other arguments are those of `fit_ipca`.
    """
    search = Search(tolerance, max_iterations, starts)
    reduced = as_reduced(panel, returns, time, characteristics, weights)
    _refuse_unordered(reduced.periods)
    sample = choose_sample(reduced, factors, intercept, observable)
    check_count("min_periods", min_periods, 0, 2**31)
    first = int(np.searchsorted(sample.positions, min_periods))
    if not sample.columns < first < len(sample.positions):
        raise InsufficientData(
            f"Forecasts need a first window of at least {sample.columns + 1} periods and a period "
            f"after it; the window has {first} of the panel's {len(sample.positions)}."
        )
    refuse_short_histories(sample.between(0, first))
    gammas: list[Floats] = []
    series, expected = [], []
    for end in range(first, len(sample.positions)):
        window = sample.between(0, end)
        try:
            gamma = estimate(Problem(window, search))
            refuse_unmeasured_factors(sample.between(0, end + 1), gamma)
        except OptriskError as error:
            period = listing(sample.periods[end : end + 1])
            raise type(error)(f"In the window before {period}: {error}") from None
        if gammas:
            gamma = _aligned(gamma, gammas[-1], sample.between(0, end - 1))
        gammas.append(gamma)
        expected.append(gamma @ window.series(gamma).mean(axis=0))
        series.append(sample.between(end, end + 1).series(gamma)[0])
    return IpcaForecast(
        sample=sample.between(first, None),
        realised_slopes=np.matvec(np.array(gammas), np.array(series)),
        expected_slopes=np.array(expected),
        gammas=np.array(gammas),
        series=np.array(series),
        whole=sample,
        search=search,
    )


@dataclass(frozen=True, eq=False, repr=False)
class IpcaForecast(Performance):
    """Out-of-sample results. `r2`, `fitted` and `expected` cover the forecast periods only."""

    gammas: Floats
    series: Floats
    whole: Sample  # With the first window.
    search: Search

    def __repr__(self) -> str:
        return f"<IPCA forecasts of {len(self.periods):,} periods from {listing(self.periods[:1])}>"

    @property
    def factors(self) -> pd.DataFrame:
        """Each period's realised factors. Signs and order are those of the first window."""
        names = self.sample.factor_names
        return pd.DataFrame(self.series[:, : len(names)], self.periods, names)

    def window(self, period: Hashable) -> IpcaFit:
        """The fit from which `period` was forecast, rotated as `factors` is."""
        position = self.periods.get_indexer([period])[0]
        if position < 0:
            raise InputError(f"{listing([period])} is not a forecast period.")
        end = len(self.whole.positions) - len(self.gammas) + position
        return IpcaFit.from_gamma(self.whole.between(0, end), self.gammas[position], self.search)

    def histories(self) -> Iterator[pd.DataFrame]:
        """For each row of `factors`, the factors in its window, in the same rotation."""
        return (self.window(period).factors for period in self.periods)

    def since(self, period: Hashable) -> "IpcaForecast":
        """The forecasts from `period` on."""
        first = int(self.periods.searchsorted(period))
        if first == len(self.gammas):
            raise InsufficientData(f"No period from {listing([period])} on was forecast.")
        return IpcaForecast(
            sample=self.sample.between(first, None),
            realised_slopes=self.realised_slopes[first:],
            expected_slopes=self.expected_slopes[first:],
            gammas=self.gammas[first:],
            series=self.series[first:],
            whole=self.whole,
            search=self.search,
        )

    def _portfolio_slopes(self, volatility: float, periods_per_year: float) -> Floats:
        slopes = []
        for period, grams in zip(self.periods, self.sample.grams, strict=True):
            window = self.window(period)
            mix = tangency_mix(window.sample, window.gamma, volatility, periods_per_year)
            slopes.append(portfolio_slopes(window.sample, window.gamma, grams[None], mix))
        return np.concatenate(slopes)


def _aligned(gamma: Floats, earlier: Floats, shared: Sample) -> Floats:
    """Γ turned so that its latent factors are closest to `earlier`'s in the `shared` periods.

    Matching signs and order is not enough: factors of similar size also mix. An orthogonal turn
    (Procrustes) changes neither fitted values nor tangency portfolios.
    """
    latent = shared.latent
    new, old = (shared.series(loadings)[:, :latent] for loadings in (gamma, earlier))
    left, _, right = np.linalg.svd(new.T @ old)
    return np.hstack([gamma[:, :latent] @ left @ right, gamma[:, latent:]])


def _refuse_unordered(periods: pd.Index) -> None:
    """Text such as 1/31/2020 sorts out of calendar order, which would put the future in windows."""
    if isinstance(periods, pd.CategoricalIndex):
        if periods.ordered:
            return
        periods = pd.Index(list(periods))
    if periods.inferred_type in ("string", "mixed", "mixed-integer"):
        periods = pd.to_datetime(periods.astype(str), format="ISO8601", errors="coerce", utc=True)
    if periods.hasnans or not periods.is_monotonic_increasing:
        raise InputError("Forecasts need periods in time order: make them dates or numbers.")
