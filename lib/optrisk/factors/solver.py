"""Least squares for Γ, from several starts.

The search runs in standard coordinates: characteristics are made orthonormal over the whole
sample, and returns and given series get a unit mean square. Steps and tolerances then mean the
same in any units.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats
from optrisk.errors import FitError, InputError
from optrisk.factors import kernels
from optrisk.factors.curvature import RIDGE, Curvature
from optrisk.factors.panel import COLLINEAR, correlations, listing
from optrisk.factors.sample import Sample, check_count

_BLOCK = 288  # Periods handled side by side, at most.
_LANES = 16  # Blocks are a multiple of this long, so that the vector loops have no remainder.
_RESTART = 100  # Steps between fresh starts of the inverse Hessian.
_SAME_OPTIMUM = 1e-9  # Relative difference in the objective.


@dataclass(frozen=True)
class Search:
    """How hard to look for the least-squares loadings."""

    tolerance: float = 1e-8
    max_iterations: int = 2000
    starts: int = 8

    def __post_init__(self) -> None:
        if not 1e-12 <= self.tolerance <= 1e-2:
            raise InputError(f"tolerance must be from 1e-12 to 0.01, not {self.tolerance}.")
        check_count("max_iterations", self.max_iterations, 1, 1_000_000)
        check_count("starts", self.starts, 1, 10_000)


class Optimum(NamedTuple):
    value: float
    gamma: Floats  # In standard coordinates.
    converged: bool


class Problem:
    """A sample in standard coordinates, laid out for the kernels."""

    def __init__(self, sample: Sample, search: Search) -> None:
        self.sample, self.search, self.latent = sample, search, sample.latent
        grams, given = sample.grams, sample.given
        self.weights = sample.totals / sample.totals.sum()
        self.basis = _orthonormal_basis(grams.sum(axis=0), sample.panel.characteristics)
        self.return_scale = np.sqrt(sample.panel.squares[sample.positions].sum())
        if self.return_scale == 0:
            raise InputError("Every return is zero.")
        second_moments = (given.T * self.weights) @ given
        names = [*sample.observable_names, "the intercept"]
        _refuse_collinear(second_moments, names, "observable factors")
        given_scales = np.sqrt(np.diag(second_moments))
        self.given = given / given_scales
        self.column_scales = self.return_scale / np.r_[np.ones(self.latent), given_scales]
        self.grams = self.basis.T @ grams @ self.basis
        self.moments = self.standard_moments(sample.moments)
        self._grams = in_blocks(self.grams)
        self._series = in_blocks(np.hstack([np.zeros((len(given), self.latent)), self.given]))

    def standard_moments(self, moments: Floats) -> Floats:
        return moments @ self.basis / self.return_scale

    def to_original(self, gamma: Floats) -> Floats:
        return self.basis @ gamma * self.column_scales

    def to_standard(self, gamma: Floats) -> Floats:
        return orthonormal(np.linalg.solve(self.basis, gamma / self.column_scales), self.latent)

    def optima(self, moments: Floats, first: Sequence[Floats] = ()) -> list[Optimum]:
        """The distinct minima reached from `first` and from the usual starts, best first."""
        blocks = in_blocks(moments)
        found: list[Optimum] = []
        for start in (*first, *self._starts(moments)):
            reached = self.descend(blocks, start)
            same = _SAME_OPTIMUM * abs(reached.value)
            if not any(old.converged and abs(old.value - reached.value) <= same for old in found):
                found.append(reached)
        best = min(optimum.value for optimum in found)
        found = sorted((o for o in found if o.converged), key=lambda optimum: optimum.value)
        if not found or found[0].value > best + _SAME_OPTIMUM * abs(best):
            raise FitError(
                f"IPCA did not converge to {self.search.tolerance:g} in "
                f"{self.search.max_iterations:,} iterations. Raise max_iterations, or fit fewer "
                "factors: the data may not determine the last one."
            )
        return found

    def descend(self, blocks: Floats, start: Floats, inverse: Floats | None = None) -> Optimum:
        """The minimum that BFGS reaches from `start`, for moments laid out in blocks.

        Without `inverse`, the first inverse Hessian is (Σ w_t h_t h_t')⁻¹ ⊗ I, which would make
        the first step that of alternating least squares if A_t were the same in every period.
        """
        series = _aligned(self._series)
        data = (self._grams, blocks, series, self.latent)
        loadings = start.T.copy()
        remaining = self.search.max_iterations
        while True:
            if inverse is None:
                loadings = orthonormal(loadings.T, self.latent).T.copy()
                kernels.objective(*data, loadings, kernels.UNKNOWN, np.empty_like(loadings))
                inverse = self._first_inverse(series)
            status, value, steps = kernels.minimise(
                *data,
                loadings,
                kernels.UNKNOWN,
                inverse,
                self.search.tolerance,
                min(remaining, _RESTART),
            )
            remaining -= steps
            if status == kernels.CONVERGED or remaining <= 0:
                return Optimum(value, loadings.T, status == kernels.CONVERGED)
            inverse = None

    def descend_each(
        self, draws: Floats, start: Floats, products: Floats, inverse: Floats
    ) -> tuple[Floats, Floats]:
        """The objective and Γ that `descend` reaches for each of `draws`, a period a column.

        `products` is A_t `start` in blocks. The objective is NaN where a descent does not converge.
        """
        loadings, values = np.repeat(start.T[None], len(draws), axis=0), np.empty(len(draws))
        data = (self._grams, draws, _aligned(self._series), self.latent)
        limits = (self.search.tolerance, min(self.search.max_iterations, _RESTART))
        kernels.minimise_each(*data, loadings, products, inverse, *limits, values)
        for i in np.flatnonzero(np.isnan(values)):  # These few need a fresh start on the way.
            value, gamma, converged = self.descend(in_blocks(draws[i].T), start, inverse.copy())
            values[i], loadings[i] = value if converged else np.nan, gamma.T
        return values, loadings.mT

    def curvature(self, gamma: Floats, moments: Floats) -> Curvature:
        return Curvature(
            self.grams, self.weights, gamma[:, : self.latent], self.series(gamma, moments)
        )

    def series(self, gamma: Floats, moments: Floats) -> Floats:
        """h_t in standard coordinates."""
        series, loadings = _aligned(self._series), gamma.T.copy()
        data = (self._grams, in_blocks(moments), series, self.latent)
        kernels.objective(*data, loadings, kernels.UNKNOWN, np.empty_like(loadings))
        return self._by_period(series)

    def _by_period(self, series: Floats) -> Floats:
        return series.mT.reshape(-1, series.shape[1])[: len(self.weights)]

    def _first_inverse(self, series: Floats) -> Floats:
        factors = self._by_period(series)
        columns, size = factors.shape[1], len(self.basis)
        products = (factors.T * self.weights) @ factors
        inverse = np.linalg.inv(products + RIDGE * (1 + np.trace(products)) * np.eye(columns))
        kronecker = inverse[:, None, :, None] * np.eye(size)[None, :, None, :]
        return kronecker.reshape(columns * size, columns * size)

    def _starts(self, moments: Floats) -> Iterator[Floats]:
        """The solution if A_t never changed, the managed portfolios' components, then random."""
        managed = moments / self.weights[:, None]
        given = np.linalg.solve(
            (self.given.T * self.weights) @ self.given, self.given.T @ moments
        ).T
        rest = managed - self.given @ given.T
        yield np.hstack([_leading((rest.T * self.weights) @ rest, self.latent), given])
        if self.latent == 0:  # The objective is quadratic.
            return
        generator = np.random.default_rng(0)
        for start in range(1, self.search.starts):
            if start == 1:
                inverse_basis = np.linalg.inv(self.basis)
                original = rest @ inverse_basis
                latent = inverse_basis @ _leading(original.T @ original, self.latent)
            else:
                latent = generator.standard_normal((len(self.basis), self.latent))
            yield np.hstack([latent, given])


def estimate(problem: Problem, first: Sequence[Floats] = ()) -> Floats:
    """The least-squares Γ in the caller's units, normalised."""
    gamma = orthonormal(problem.optima(problem.moments, first)[0].gamma, problem.latent)
    _refuse_unidentified(problem, gamma)
    return normalise(problem.sample, problem.to_original(gamma))


def normalise(sample: Sample, gamma: Floats) -> Floats:
    """Make Γf'Γf = I, Γf'Γg = 0, Σ f_t f_t' diagonal and descending, and the mean of f_t ≥ 0."""
    gamma = orthonormal(gamma, sample.latent)
    factors = sample.series(gamma)[:, : sample.latent]
    rotation = np.linalg.svd(factors, full_matrices=False).Vh.T
    signs = np.where(factors.mean(axis=0) @ rotation < 0, -1.0, 1.0)
    gamma[:, : sample.latent] @= rotation * signs
    return gamma


def orthonormal(gamma: Floats, latent: int) -> Floats:
    """The same model with Γf'Γf = I and Γf'Γg = 0, for one Γ or a stack of them."""
    axes, given = np.linalg.qr(gamma[..., :latent]).Q, gamma[..., latent:]
    return np.concatenate([axes, given - axes @ (axes.mT @ given)], axis=-1)


def _refuse_unidentified(problem: Problem, gamma: Floats) -> None:
    series = problem.series(gamma, problem.moments)
    scales, axes = np.linalg.eigh((series.T * problem.weights) @ series)
    if scales[0] < 1e-14:
        raise FitError("Fewer factors already explain these returns exactly. Fit fewer factors.")
    standard = series @ axes / np.sqrt(scales)
    curvature = Curvature(problem.grams, problem.weights, gamma[:, : problem.latent], standard)
    try:
        np.linalg.cholesky(curvature.information - 0.01 * COLLINEAR * np.eye(gamma.size))
    except np.linalg.LinAlgError:
        raise FitError(
            "The loadings are not identified: the periods have too few assets for so many factors, "
            "or a characteristic differs from the others in too few periods."
        ) from None


def _leading(second_moments: Floats, count: int) -> Floats:
    return np.linalg.eigh(second_moments).eigenvectors[:, ::-1][:, :count]


def _orthonormal_basis(gram: Floats, names: Sequence[str]) -> Floats:
    """U with U' gram U = I."""
    _refuse_collinear(gram, names, "characteristics")
    eigenvalues, vectors = np.linalg.eigh(correlations(gram))
    return vectors / np.sqrt(eigenvalues) / np.sqrt(np.diag(gram))[:, None]


def _refuse_collinear(gram: Floats, names: Sequence[str], what: str) -> None:
    """Name the first column that is a combination of earlier ones, and those."""
    scaled = correlations(gram)
    if len(gram) == 0 or np.linalg.eigvalsh(scaled)[0] > COLLINEAR:
        return
    for count in range(1, len(gram) + 1):
        eigenvalues, vectors = np.linalg.eigh(scaled[:count, :count])
        if eigenvalues[0] <= COLLINEAR:
            break
    *others, last = [names[int(i)] for i in np.flatnonzero(np.abs(vectors[:, 0]) > 1e-4)]
    if not others:
        raise InputError(f"Among the {what}, {last} is always zero. Leave it out.")
    relation = "a multiple" if len(others) == 1 else "a linear combination"
    raise InputError(
        f"The {what} are collinear: {last} is {relation} of {listing(others)}. Leave one out."
    )


def in_blocks(values: Floats) -> Floats:
    """From (period, ...) to (block, ..., period within the block), padded with zeros."""
    blocks = -(-len(values) // _BLOCK)
    width = -(-len(values) // (blocks * _LANES)) * _LANES
    padded = np.zeros((blocks * width, *values.shape[1:]))
    padded[: len(values)] = values
    by_block = padded.reshape(blocks, width, *values.shape[1:])
    return _aligned(by_block.transpose(0, *range(2, by_block.ndim), 1))


def _aligned(values: Floats) -> Floats:
    copy = kernels.aligned(values.size).reshape(values.shape)
    copy[...] = values
    return copy
