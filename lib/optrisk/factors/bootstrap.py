"""Bootstrap tests of Γα = 0 and of a characteristic's loadings (Kelly, Pruitt and Su, 2019).

Each draw adds resampled residuals to the managed portfolios of a model in which the null holds,
refits, and recomputes the statistic. The schemes differ in the residual that a period gets:

- "wild": its own, with a random sign, as it would be had the period been left out of the fit.
  That keeps the periods' differences in volatility and in the number of assets, and undoes the
  fit's pull towards volatile periods.
- "package": that of a random period, times a Student-t(5) number of variance 5/3, as in the
  authors' `ipca` package.

Residuals of a fit under the null hypothesis would not do: that fit gives a factor over to a large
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
_EXACT_FIT = 1e-14
_LARGE_ANGLE = 0.25  # Radians.
_AUDITED = 24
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
    return _refit_test(null, problem, gamma, search, others, plan)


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


def _refit_test(
    null: str, problem: Problem, gamma: Floats, search: Search, others: Sequence[str], plan: Plan
) -> BootstrapTest:
    """The statistic is the total R² of `gamma` less that of the best fit to the `others` alone."""
    sample = replace(problem.sample, panel=problem.sample.panel.select(others))
    smaller = _drawn_problem(sample, search, plan)
    value, start, _ = Problem(sample, search).optima(smaller.moments)[0]
    start = orthonormal(start, problem.latent)
    # Orthonormal columns that place the smaller problem's standard coordinates in the larger's.
    axes = np.linalg.inv(problem.basis)[:, problem.sample.panel.positions(others)] @ smaller.basis
    mean = np.matvec(problem.grams, smaller.series(start, smaller.moments) @ (axes @ start).T)
    residuals = _residuals(problem, gamma, plan.scheme)
    free = Resampler(problem, axes @ start, mean, residuals, plan).refit_all()[0]
    held = Resampler(smaller, start, mean @ axes, residuals @ axes, plan).refit_all()[0]
    fitted = problem.descend(in_blocks(problem.moments), problem.to_standard(gamma)).value
    # The objective is minus half the total R².
    return _result(null, 2 * (value - fitted), 2 * (held - free), plan)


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
        self.mean, self.residuals = mean, residuals
        # Every draw is close to the null model, so one Hessian gives all their first steps.
        self.inverse = problem.curvature(start, mean).inverse_hessian(residuals)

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
        generator = np.random.default_rng([self.plan.seed, number])
        periods = len(self.mean)
        if self.plan.scheme == "wild":
            signs = np.where(generator.random(periods) < 0.5, -1.0, 1.0)
            return self.mean + signs[:, None] * self.residuals
        # The package resamples d_t = (b_t - A_t Γ h_t) / N_t.
        weights = self.problem.weights
        sources = generator.integers(periods, size=periods)
        multipliers = generator.standard_t(5, periods) * weights / weights[sources]
        moved = multipliers[:, None] * self.residuals[sources]
        thin, projections = self._ranges
        moved[thin] = np.matvec(projections, moved[thin])
        return self.mean + moved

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

        def descend(number: int) -> None:
            moments = self.draw(number)
            reached = self.problem.descend(in_blocks(moments), self.start, self.inverse.copy())
            values[number], gammas[number], _ = reached if reached.converged else self._best(number)

        def improve(number: int) -> bool:
            best = self._best(number)
            if improved := best.value < values[number] - _IMPROVEMENT * abs(values[number]):
                values[number], gammas[number], _ = best
            return improved

        with ThreadPoolExecutor(self.plan.jobs) as pool:
            each = pool.map if self.plan.jobs > 1 else map
            list(each(descend, range(self.plan.draws)))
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
        overlap = self.start[:, :latent].T @ orthonormal(gammas, latent)[:, :, :latent]
        cosines = np.linalg.svdvals(overlap)[:, -1]
        return np.argsort(cosines)[: np.sum(cosines < np.cos(_LARGE_ANGLE))].tolist()
