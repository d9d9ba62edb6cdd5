"""Bootstrap tests of Γα = 0 and of a characteristic's loadings (Kelly, Pruitt and Su, 2019).

Each draw adds resampled residuals to the managed portfolios that a null model implies, refits,
and recomputes the statistic. There are two schemes:

- "wild" fits the null model, and gives each period its own residual with a random sign. It keeps
  the periods' differences in volatility and in the number of assets.
- "package" is that of the authors' `ipca` package. It zeroes the tested loadings of the fit, and
  gives each period the residual of a random period times a Student-t(5) number of variance 5/3.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from optrisk.arrays import Floats
from optrisk.errors import InputError
from optrisk.factors.panel import listing
from optrisk.factors.sample import Sample, check_count
from optrisk.factors.solver import Problem, Search, estimate, in_blocks, orthonormal

Scheme = Literal["wild", "package"]

MAX_DRAWS = 1_000_000
_DRAW_TOLERANCE = 1e-6
_BATCH = 25  # Draws that share a random stream, whichever thread runs them.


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
            f"H0: {self.null}. W = {self.statistic:.4g}, p = {self.pvalue:.3f} "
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


class NullWorld(NamedTuple):
    """Loadings that obey the null hypothesis, with h_t and the residuals b_t - A_t Γ h_t."""

    gamma: Floats
    series: Floats
    residuals: Floats


def alpha_test(sample: Sample, gamma: Floats, search: Search, plan: Plan) -> BootstrapTest:
    """Test Γα = 0 with W = Γα'Γα, given the unrestricted fit `gamma`."""
    null_gamma = gamma.copy()
    null_gamma[:, -1] = 0.0
    if plan.scheme == "wild" and sample.factor_names:
        null_gamma[:, :-1] = estimate(Problem(replace(sample, intercept=False), search))
    world = _null_world(sample, gamma, null_gamma, plan.scheme)

    def statistic(gammas: Floats) -> Floats:
        return np.sum(gammas[..., -1] ** 2, axis=-1)

    return _test("the alpha loadings are zero", statistic, sample, gamma, world, search, plan)


def characteristic_test(
    sample: Sample, gamma: Floats, names: Sequence[str], search: Search, plan: Plan
) -> BootstrapTest:
    """Test that the named rows of Γβ are zero with W = their sum of squares."""
    panel = sample.panel
    rows = sorted(set(panel.positions(names)))
    others = [name for name in panel.characteristics if name not in names]
    needed = sample.latent + bool(sample.observable_names)
    if not rows or len(others) < needed:
        raise InputError(
            f"Test at least one characteristic, and leave at least {needed} to carry the factors."
        )
    null_gamma = gamma.copy()
    null_gamma[rows] = 0.0
    if plan.scheme == "wild":
        without = replace(sample, panel=panel.select(others))
        null_gamma[panel.positions(others)] = estimate(Problem(without, search))
    world = _null_world(sample, gamma, null_gamma, plan.scheme)

    def statistic(gammas: Floats) -> Floats:
        return np.sum(gammas[..., rows, :] ** 2, axis=(-2, -1))

    null = f"the loadings of {listing(names)} are zero"
    return _test(null, statistic, sample, gamma, world, search, plan)


def _null_world(sample: Sample, gamma: Floats, null_gamma: Floats, scheme: Scheme) -> NullWorld:
    fitted = null_gamma if scheme == "wild" else gamma
    series = sample.series(fitted)
    return NullWorld(
        null_gamma, series, sample.moments - np.matvec(sample.grams, series @ fitted.T)
    )


def _test(
    null: str,
    statistic: Callable[[Floats], Floats],
    sample: Sample,
    gamma: Floats,
    world: NullWorld,
    search: Search,
    plan: Plan,
) -> BootstrapTest:
    problem = Problem(sample, replace(search, tolerance=max(search.tolerance, _DRAW_TOLERANCE)))
    resampler = Resampler(problem, world, plan.scheme)

    def run(first: int) -> Floats:
        generator = np.random.default_rng([plan.seed, first])
        count = min(_BATCH, plan.draws - first)
        gammas = np.stack([resampler.refit(resampler.draw(generator)) for _ in range(count)])
        return statistic(orthonormal(problem.to_original(gammas), sample.latent))

    with ThreadPoolExecutor(plan.jobs) as pool:
        draws = np.concatenate(list(pool.map(run, range(0, plan.draws, _BATCH))))
    observed = float(statistic(gamma))
    return BootstrapTest(null, observed, float(np.mean(draws > observed)), plan.scheme, draws)


class Resampler:
    """Draws b_t from a null world and refits, all in standard coordinates."""

    def __init__(self, problem: Problem, world: NullWorld, scheme: Scheme) -> None:
        self.problem, self.scheme = problem, scheme
        slopes = world.series @ world.gamma.T
        self.mean = problem.standard_moments(np.matvec(problem.sample.grams, slopes))
        self.residuals = problem.standard_moments(world.residuals)
        self.start = problem.to_standard(world.gamma)
        # Every draw is close to the null world, so one Hessian gives all their first steps.
        information = problem.information(self.start, problem.series(self.start, self.mean))
        self.inverse = np.linalg.inv(information + 1e-12 * np.eye(len(information)))

    def draw(self, generator: np.random.Generator) -> Floats:
        periods = len(self.mean)
        if self.scheme == "wild":
            signs = np.where(generator.random(periods) < 0.5, -1.0, 1.0)
            return self.mean + signs[:, None] * self.residuals
        # The package resamples d_t = (b_t - A_t Γ h_t) / N_t.
        weights = self.problem.weights
        sources = generator.integers(periods, size=periods)
        multipliers = generator.standard_t(5, periods) * weights / weights[sources]
        return self.mean + multipliers[:, None] * self.residuals[sources]

    def refit(self, moments: Floats) -> Floats:
        reached = self.problem.descend(in_blocks(moments), self.start, self.inverse.copy())
        return (reached if reached.converged else self.problem.optima(moments)[0]).gamma
