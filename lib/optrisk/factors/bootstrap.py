"""Bootstrap tests of Γα, a characteristic or an observable factor (Kelly, Pruitt and Su, 2019).

Each draw adds resampled residuals to the managed portfolios of a model in which the null holds,
refits, and recomputes the statistic. The schemes differ in the residual that a period gets:

- "wild": its own, with a random sign, as it would be had the period been left out of the fit.
  That keeps the periods' differences in volatility and in the number of assets, and undoes the
  fit's pull towards volatile periods.
- "package": that of a random period, times a Student-t(5) number of variance 5/3, as in the
  authors' `ipca` package.

For Γα, residuals of a fit under the null would not do: that fit gives a factor over to a large
alpha, the draws inherit it, and the test loses all power.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from optrisk.arrays import Bools, Floats, Ints
from optrisk.errors import FitError, InputError
from optrisk.factors.panel import listing
from optrisk.factors.sample import Sample, check_count
from optrisk.factors.solver import Optimum, Problem, Search, in_blocks, orthonormal

Scheme = Literal["wild", "package"]

MAX_DRAWS = 1_000_000
MAX_DRAWN_LOADINGS = 50_000_000
_DRAW_TOLERANCE = 1e-5
_DRAW_STARTS = 4
_BATCH = 8  # Draws in one call of the kernel. More would push Z'Z out of the cache.
_EXACT_FIT = 1e-14
_LARGE_ANGLE = 0.25  # Radians.
_AUDITED = 24
_STANDS_OUT = 2.0  # Times the R² that one more latent factor would add.
_MAX_NOISE_SHARE = 0.25
_IMPROVEMENT = 1e-7  # Relative; less is the slack that the tolerance leaves.


@dataclass(frozen=True, eq=False)
class BootstrapTest:
    """A statistic, and its distribution under the null hypothesis."""

    null: str
    statistic: float
    pvalue: float  # The share of draws above the statistic.
    scheme: Scheme
    draws: Floats = field(repr=False)

    def __str__(self) -> str:
        return (
            f"H0: {self.null}. Statistic = {self.statistic:.4g}, p = {self.pvalue:.3f} "
            f"({len(self.draws):,} draws, {self.scheme} scheme)"
        )


@dataclass(frozen=True)
class Plan:
    """How to draw."""

    draws: int
    seed: int
    scheme: Scheme
    jobs: int

    def __post_init__(self) -> None:
        check_count("draws", self.draws, 1, MAX_DRAWS)
        check_count("seed", self.seed, 0, 2**64)
        check_count("jobs", self.jobs, 1, 1024)
        if self.scheme not in ("wild", "package"):
            raise InputError(f"scheme must be wild or package, not {self.scheme!r}.")


def alpha_test(sample: Sample, gamma: Floats, search: Search, plan: Plan) -> BootstrapTest:
    """Test Γα = 0 with W = Γα'Γα, given the unrestricted fit `gamma`."""
    tested = np.zeros(gamma.shape, dtype=bool)
    tested[:, -1] = True
    problem = _drawn_problem(sample, search, plan)
    return _wald_test("the alpha loadings are zero", tested, problem, gamma, plan)


def characteristic_test(
    sample: Sample, gamma: Floats, names: Sequence[str], search: Search, plan: Plan
) -> BootstrapTest:
    """Test that the named rows of Γβ are zero.

    The package's statistic is their sum of squares. Among nearly collinear characteristics that
    is mostly noise, and it cannot exceed 1 a row, so on a short sample a test of the right size
    may be unable to reject. The wild scheme's is the loss of total R² in a refit without them.
    """
    tested = np.zeros(gamma.shape, dtype=bool)
    tested[sample.panel.positions(names)] = True
    needed = sample.latent + bool(sample.observable_names)
    if not 0 < tested[:, 0].sum() <= len(gamma) - needed:
        raise InputError(
            f"Test at least one characteristic, and leave at least {needed} to carry the factors."
        )
    null = f"the loadings of {listing(names)} are zero"
    problem = _drawn_problem(sample, search, plan)
    if plan.scheme == "package":
        return _wald_test(null, tested, problem, gamma, plan)
    others = [name for name in sample.panel.characteristics if name not in names]
    nested = NestedFit(problem, gamma, replace(sample, panel=sample.panel.select(others)), search)
    return nested.test(null, _residuals(problem, gamma, plan.scheme), plan)


def observable_test(
    sample: Sample, gamma: Floats, names: Sequence[str], search: Search, plan: Plan
) -> BootstrapTest:
    """Test that the loadings on the named observable factors are zero.

    The package's statistic is their sum of squares, which has little power among nearly collinear
    characteristics. The wild scheme's is the loss of total R² in a refit without the factors.
    """
    known = sample.observable_names
    if not names or not set(names) <= set(known):
        raise InputError(
            f"Name some of the fit's observable factors ({listing(known, 30) or 'it has none'})."
        )
    named = np.isin(known, names)
    tested = np.zeros(gamma.shape, dtype=bool)
    tested[:, sample.latent + np.flatnonzero(named)] = True
    null = f"the loadings on {listing(names)} are zero"
    problem = _drawn_problem(sample, search, plan)
    if plan.scheme == "package" or tested.all():  # Or no model is left to refit.
        return _wald_test(null, tested, problem, gamma, plan)
    others = tuple(name for name in known if name not in names)
    smaller = replace(sample, observable_names=others, observed=sample.observed[:, ~named])
    nested = NestedFit(problem, gamma, smaller, search)
    # The smaller fit's residuals give the test its size. But that fit spends a latent factor on a
    # strong observable one, and leaves in them the factor that it displaced.
    scaled = _residuals(problem, gamma, "package") / np.sqrt(problem.weights)[:, None]
    if nested.loss > _STANDS_OUT * np.linalg.matrix_norm(scaled, ord=2) ** 2:
        return nested.test(null, _residuals(problem, gamma, plan.scheme), plan)
    if (nested.noise_shares(sample.observed[:, named]) > _MAX_NOISE_SHARE).any():
        raise FitError(
            f"The latent factors replicate {listing(names)} about as closely as they are "
            "measured, so the two kinds of loading cannot be told apart. Fit fewer latent factors."
        )
    residuals = problem.moments - nested.mean
    curvature = nested.smaller.curvature(nested.start, nested.smaller.moments)
    # Half the correction for leverage restores their variance; all of it would exceed that.
    return nested.test(null, (residuals + curvature.left_out(residuals)) / 2, plan)


def _drawn_problem(sample: Sample, search: Search, plan: Plan) -> Problem:
    """The problem with the looser search that draws get."""
    size = len(sample.panel.characteristics) * sample.columns
    if plan.draws * size > MAX_DRAWN_LOADINGS:
        raise InputError(f"This model allows {MAX_DRAWN_LOADINGS // size:,} draws at most.")
    tolerance, starts = max(search.tolerance, _DRAW_TOLERANCE), min(search.starts, _DRAW_STARTS)
    return Problem(sample, replace(search, tolerance=tolerance, starts=starts))


def _result(null: str, observed: float, draws: Floats, plan: Plan) -> BootstrapTest:
    return BootstrapTest(null, observed, float(np.mean(draws > observed)), plan.scheme, draws)


def _wald_test(
    null: str, tested: Bools, problem: Problem, gamma: Floats, plan: Plan
) -> BootstrapTest:
    """The statistic is the sum of squares of the `tested` loadings."""
    gammas = Resampler.with_zeros(problem, gamma, tested, plan).refit_all()[1]
    # The rest of the normalisation is a rotation, which leaves the statistic as it is.
    loadings = orthonormal(problem.to_original(gammas), problem.latent)
    observed = float(np.sum(gamma[tested] ** 2))
    return _result(null, observed, np.sum(loadings[:, tested] ** 2, axis=1), plan)


class NestedFit:
    """The best fit to a `sample` that lacks some of the problem's characteristics or factors."""

    def __init__(self, problem: Problem, gamma: Floats, sample: Sample, search: Search) -> None:
        self.problem, self.smaller = problem, Problem(sample, problem.search)
        moments = self.smaller.moments
        value, start, _ = Problem(sample, search).optima(moments)[0]
        self.start = orthonormal(start, problem.latent)
        # Orthonormal columns that place the smaller problem's standard coordinates in the larger's.
        rows = problem.sample.panel.positions(sample.panel.characteristics)
        self.axes = np.linalg.inv(problem.basis)[:, rows] @ self.smaller.basis
        slopes = self.smaller.series(self.start, moments) @ (self.axes @ self.start).T
        self.mean = np.matvec(problem.grams, slopes)
        fitted = problem.descend(in_blocks(problem.moments), problem.to_standard(gamma)).value
        self.loss = 2 * (value - fitted)  # The objective is minus half the total R².

    def test(self, null: str, residuals: Floats, plan: Plan) -> BootstrapTest:
        """The statistic is the total R² of the larger fit less that of this one."""
        problem, smaller, axes = self.problem, self.smaller, self.axes
        start = np.zeros((len(axes), problem.sample.columns))
        columns = [problem.sample.column_names.index(name) for name in smaller.sample.column_names]
        start[:, columns] = axes @ self.start
        free = Resampler(problem, start, self.mean, residuals, plan)
        held = Resampler(smaller, self.start, self.mean @ axes, residuals @ axes, plan)
        return _result(null, self.loss, 2 * (held.refit_all()[0] - free.refit_all()[0]), plan)

    def noise_shares(self, targets: Floats) -> Floats:
        """How much of what this fit's factors miss of each target is their own estimation error."""
        sample, gamma = self.smaller.sample, self.smaller.to_original(self.start)
        series, latent = sample.series(gamma), gamma[:, : sample.latent]
        errors = sample.panel.squares[sample.positions] - sample.explained(series @ gamma.T)
        variances = errors / np.maximum(sample.counts - sample.latent, 1)
        spreads = np.linalg.pinv(latent.T @ sample.grams @ latent, hermitian=True)
        weights = sample.totals[:, None]
        slopes = np.linalg.lstsq(series * np.sqrt(weights), targets * np.sqrt(weights))[0]
        missed = np.sum(weights * (targets - series @ slopes) ** 2, axis=0)
        slopes = slopes[: sample.latent]
        noise = np.tensordot(sample.totals * variances, spreads, 1)
        return np.sum(slopes * (noise @ slopes), axis=0) / np.maximum(missed, np.finfo(float).tiny)


def _fitted(problem: Problem, gamma: Floats, loadings: Floats) -> Floats:
    """A_t Γ h_t in standard coordinates, where Γ is `loadings` and h_t is that of `gamma`."""
    sample = problem.sample
    return problem.standard_moments(np.matvec(sample.grams, sample.series(gamma) @ loadings.T))


def _residuals(problem: Problem, gamma: Floats, scheme: Scheme) -> Floats:
    residuals = problem.moments - _fitted(problem, gamma, gamma)
    if np.sum(residuals**2) < _EXACT_FIT * np.sum(problem.moments**2):
        raise FitError("The model fits exactly, so there are no residuals to resample.")
    if scheme == "package":
        return residuals
    return problem.curvature(problem.to_standard(gamma), problem.moments).left_out(residuals)


class Resampler:
    """Draws b_t about the `mean` of the null model `start`, and refits, in standard coordinates."""

    def __init__(
        self, problem: Problem, start: Floats, mean: Floats, residuals: Floats, plan: Plan
    ) -> None:
        self.problem, self.start, self.plan = problem, start, plan
        self.mean, self.residuals = np.asfortranarray(mean), np.asfortranarray(residuals)
        # Every draw is close to the null model, so one Hessian gives all their first steps.
        self.inverse = problem.curvature(start, mean).inverse_hessian(residuals)
        self._products = in_blocks(problem.grams @ start)

    @classmethod
    def with_zeros(cls, problem: Problem, gamma: Floats, tested: Bools, plan: Plan) -> "Resampler":
        """About the fit `gamma` with its `tested` loadings at zero."""
        null_gamma = np.where(tested, 0.0, gamma)
        mean, residuals = (
            _fitted(problem, gamma, null_gamma),
            _residuals(problem, gamma, plan.scheme),
        )
        return cls(problem, problem.to_standard(null_gamma), mean, residuals, plan)

    def draw(self, number: int) -> Floats:
        return self._draws([number])[0].T

    def _draws(self, numbers: Sequence[int]) -> Floats:
        """b_t by draw, characteristic and period. Each draw has random numbers of its own."""
        generators = [np.random.default_rng([self.plan.seed, number]) for number in numbers]
        if self.plan.scheme == "wild":
            uniform = np.array([generator.random(len(self.mean)) for generator in generators])
            draws = np.copysign(1.0, uniform - 0.5)[:, None, :] * self.residuals.T
        else:
            draws = np.array([self._transplanted(generator).T for generator in generators])
        draws += self.mean.T
        return draws

    def _transplanted(self, generator: np.random.Generator) -> Floats:
        """The package resamples d_t = (b_t - A_t Γ h_t) / N_t."""
        periods, weights = len(self.mean), self.problem.weights
        sources = generator.integers(periods, size=periods)
        multipliers = generator.standard_t(5, periods) * weights / weights[sources]
        moved = multipliers[:, None] * self.residuals[sources]
        thin, projections = self._ranges
        moved[thin] = np.matvec(projections, moved[thin])
        return moved

    @cached_property
    def _ranges(self) -> tuple[Ints, Floats]:
        """The periods whose A_t is singular, and the projections on their ranges.

        No returns could give such a period a residual outside that range, and with one the
        objective would have no lower bound.
        """
        sample, size = self.problem.sample, len(self.start)
        ranks = sample.panel.ranks[sample.positions]
        thin = np.flatnonzero(ranks < size)
        kept = np.arange(size) >= size - ranks[thin, None]
        axes = np.linalg.eigh(self.problem.grams[thin]).eigenvectors * kept[:, None, :]
        return thin, axes @ axes.mT

    def refit_all(self) -> tuple[Floats, Floats]:
        """The objective and Γ for every draw.

        A descent from the null model ends in the best minimum unless a weak factor has a rival,
        and then it turns far. So the draws that turned most are searched from several starts, and
        if that improves any, so are all that turned. The package's scheme, like the package, keeps
        to one start: its best minimum often spends a factor on one transplanted residual.
        """
        gammas = np.empty((self.plan.draws, *self.start.shape))
        values = np.empty(self.plan.draws)

        def descend(first: int) -> None:
            batch = slice(first, first + _BATCH)
            numbers = range(self.plan.draws)[batch]
            values[batch], gammas[batch] = self.problem.descend_each(
                self._draws(numbers), self.start, self._products, self.inverse
            )
            for number in first + np.flatnonzero(np.isnan(values[batch])):
                values[number], gammas[number], _ = self._best(int(number))

        def improve(number: int) -> bool:
            best = self._best(number)
            if improved := best.value < values[number] - _IMPROVEMENT * abs(values[number]):
                values[number], gammas[number], _ = best
            return improved

        with ThreadPoolExecutor(self.plan.jobs) as pool:
            each = pool.map if self.plan.jobs > 1 else map
            list(each(descend, range(0, self.plan.draws, _BATCH)))
            if self.plan.scheme == "wild" and self.problem.latent:
                turned = self._turned(gammas)
                if any(list(each(improve, turned[:_AUDITED]))):
                    list(each(improve, turned[_AUDITED:]))
        return values, gammas

    def _best(self, number: int) -> Optimum:
        try:
            return self.problem.optima(self.draw(number))[0]
        except FitError as error:
            raise FitError(f"In bootstrap draw {number + 1}: {error}") from None

    def _turned(self, gammas: Floats) -> list[int]:
        """The draws whose latent loadings make a large angle with the start's, largest first."""
        latent = self.problem.latent
        start, drawn = self.start[:, :latent], gammas[:, :, :latent]
        # No angle's sine exceeds the distance from the orthonormal start.
        far = np.flatnonzero(np.linalg.matrix_norm(drawn - start) > np.sin(_LARGE_ANGLE))
        cosines = np.linalg.svdvals(start.T @ orthonormal(drawn[far], latent))[:, -1]
        return far[np.argsort(cosines)[: np.sum(cosines < np.cos(_LARGE_ANGLE))]].tolist()
