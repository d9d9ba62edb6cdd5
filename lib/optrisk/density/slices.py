"""One day's densities of an underlying, and the density at a horizon between or beyond them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from optrisk.arrays import Floats
from optrisk.density import quantile_maps as maps
from optrisk.density.metrics import cumulative
from optrisk.density.term_structure import Regression, TermStructure, bells, event_effects
from optrisk.errors import FitError

# A density's smile gives, at each of these normal scores, the total volatility of the lognormal
# that has the same mean below the quantile there. Quotes pin it, as they do implied volatilities.
SCORES = np.arange(-3.5, 3.6, 0.5)
_LEVELS, _CELLS = (
    np.append(maps.log_odds_of(SCORES), np.inf),
    np.diff(ndtr(SCORES), prepend=0, append=1),
)
_CENTRAL = np.exp(-0.5 * SCORES**2) * (np.abs(SCORES) <= 2)
_CENTRAL /= _CENTRAL.sum()
_INNER = np.abs(SCORES) < 2
MOST_STRETCH = 0.5
_FADE = np.clip(2.75 - np.abs(SCORES), 0.0, 1.0)  # The far tails are only blended.

# The shape is a Gaussian process in log maturity, which announcements dilute and add humps to.
SHAPE_BEND, SHAPE_LENGTH, SHAPE_MEAN, EVENT_SHAPE = 0.05, 1.7, 0.2, 0.4
SHAPE_ROUGHNESS = np.array([0.001, 0.003, 0.008, 0.02, 0.05])
# Relative errors of the volatility, for each unit of log maturity between two expiries that were
# fitted alone, and for each unit beyond the listed ones.
STRAIGHT_ERROR, BEYOND_ERROR, POOLED_BEYOND_ERROR = 0.04, 0.1, 0.05
MOST_ERROR = 0.2
DEFAULT_BELOW, VALLEY = 0.1, 0.5  # A hump below this share of the mean is a default.
SLACK = 2e-5  # Of the forward: a crossing that is no more than rounding.


class Slice(NamedTuple):
    """A density of S_T/F. Its curves are the rows x and pdf, and any others that go with them."""

    body: Floats  # Without a default, and with a mass and a mean of one.
    default: Floats  # The part that is one; it may have no points.
    chance: float  # Of that default.
    smile: Floats  # The body's.

    @classmethod
    def of(cls, curves: Floats) -> "Slice":
        held = np.flatnonzero(curves[1])
        curves = curves[:, max(held[0] - 1, 0) : held[-1] + 2].copy()
        if curves[0, 0] <= 0:
            curves = curves[:, np.searchsorted(curves[0], 0.0, "right") - 1 :].copy()
            curves[0, 0] = 0.01 * curves[0, 1]
        maps.standardise(curves[0], curves[1])
        cut = _default_end(curves[0], curves[1]) if curves[0, 0] < DEFAULT_BELOW else 0
        chance = cumulative(curves[0], curves[1])[cut] if cut else 0.0
        body = curves[:, cut:].copy()
        maps.standardise(body[0], body[1])
        return cls(body, curves[:, : cut + bool(cut)], chance, smile_of(body))


class Between(NamedTuple):
    """The density at a horizon, and how it was reached."""

    curves: Floats
    near: int  # The expiries on either side. They are the same beyond the listed ones.
    far: int
    weight: float  # Of `far`, in the quantiles.
    error: float  # What having no expiry there adds, as a share of the standard deviation.


def _default_end(x: Floats, pdf: Floats) -> int:
    """The bottom of the valley that parts a default from the rest; zero if there is none."""
    height = (x * pdf)[: np.searchsorted(x, 1.0)]
    peak = height[x[: len(height)] < DEFAULT_BELOW].argmax()
    valley = peak + height[peak:].argmin()
    is_deep = height[valley] < VALLEY * min(height[peak], height[valley:].max())
    return int(valley) if is_deep and height[: valley + 1].argmax() == peak else 0


def smile_of(curves: Floats) -> Floats:
    means = maps.means_below(curves[0], curves[1], _LEVELS)
    return np.maximum(SCORES - ndtri(np.minimum(means[:-1] / means[-1], 1 - 1e-12)), 1e-6)


def central_variance(smile: Floats) -> float:
    """The total variance near the money, where most quotes are."""
    return _CENTRAL @ smile**2


def _slopes(smile: Floats) -> Floats:
    """At each score, the step in the log of the mean price from the cell below to that above."""
    means = np.diff(ndtr(SCORES - smile), prepend=0, append=1) / _CELLS
    return np.maximum(np.diff(np.log(np.maximum(means, 1e-300))), 1e-9)


class Slices:
    """The densities at rising `days`, whose volatilities have the relative `errors`.

    If they are `pooled`, they lie on a smooth surface, and all of them shape a horizon. Otherwise
    only the two around it do.
    """

    def __init__(
        self,
        days: Floats,
        curves: Callable[[int], Floats],
        errors: Floats,
        event_days: Sequence[int],
        pooled: bool,
        may_announce: bool,
    ) -> None:
        self._days, self._curves, self._errors = days, curves, errors
        self._event_days, self._pooled, self._may_announce = event_days, pooled, may_announce
        self._slices: dict[int, Slice] = {}

    def __getitem__(self, index: int) -> Slice:
        if index not in self._slices:
            self._slices[index] = Slice.of(self._curves(index))
        return self._slices[index]

    @cached_property
    def terms(self) -> TermStructure:
        variances = np.array([central_variance(self[i].smile) for i in range(len(self._days))])
        return TermStructure(
            self._days, variances, 2 * self._errors, self._event_days, self._may_announce
        )

    def at(self, horizon: float) -> Between:
        days = self._days
        far = min(int(np.searchsorted(days, horizon)), len(days) - 1)
        near = far - 1 if far and days[far] > horizon else far
        if days[far] == horizon:
            return Between(self._curves(far), far, far, 0.0, 0.0)
        first, second = self[near], self[far]
        ends = np.array([central_variance(first.smile), central_variance(second.smile)])
        elapsed = (horizon - days[near]) / (days[far] - days[near]) if near < far else 0.0
        variance, error = self._variance(horizon, near, far, elapsed, ends)
        roots, weight = np.sqrt(ends), elapsed
        if abs(roots[1] - roots[0]) > 1e-6 * roots[0]:
            weight = (np.sqrt(variance) - roots[0]) / (roots[1] - roots[0])
        smile, shape_error = self._smile(horizon, variance, near, far, weight)
        side = np.sign(horizon - days[near]) * (near == far)
        body = _reshaped(
            first, second, weight, smile * np.sqrt(variance / central_variance(smile)), side
        )
        hazards = -np.log1p(-np.array([first.chance, second.chance]))
        hazard = (
            hazards @ [1 - elapsed, elapsed] if near < far else hazards[0] * horizon / days[far]
        )
        curves = _with_default(body, max(first, second, key=lambda s: s.chance), -np.expm1(-hazard))
        return Between(curves, near, far, weight, np.hypot(error, shape_error))

    def _variance(
        self, horizon: float, near: int, far: int, elapsed: float, ends: Floats
    ) -> tuple[float, float]:
        """The central variance, and the relative error of its root."""
        days = self._days
        beyond = abs(np.log(horizon / days[far])) * (near == far)
        straight = np.zeros(len(days))
        straight[far] = elapsed
        straight[near] = 1 - elapsed if near < far else horizon / days[far]
        if self._pooled or self._event_days:
            variance, error = self.terms.at(horizon, straight)
            error = np.hypot(error / 2, POOLED_BEYOND_ERROR * beyond)
        else:
            variance = ends @ [straight[near], elapsed]
            within = np.sqrt(elapsed * (1 - elapsed)) * np.log(days[far] / days[near])
            error = STRAIGHT_ERROR * within + BEYOND_ERROR * beyond
        if near < far:
            return np.clip(variance, ends.min(), ends.max()), min(error, np.ptp(ends) / ends.min())
        if not (variance > 0 and error < MOST_ERROR):
            raise FitError(
                "the listed expiries do not show the variance on its side of the earnings"
            )
        return (max if horizon > days[far] else min)(variance, ends[0]), error

    def _smile(
        self, horizon: float, variance: float, near: int, far: int, weight: float
    ) -> tuple[Floats, float]:
        """The smile, up to a factor, and what its error does to the quantiles."""
        smile = (1 - weight) * self[near].smile + weight * self[far].smile
        if not self._pooled:
            return smile, 0.0
        terms, straight = self.terms, np.zeros(len(self._days))
        straight[far] = weight * np.sqrt(terms.variances[far] / variance)
        straight[near] += 1 - straight[far]
        days = np.append(self._days, horizon)
        shares = terms.event_shares(days, np.append(terms.variances, variance))
        dilution, humps = event_effects(shares)
        smooth = SHAPE_MEAN**2 + SHAPE_BEND**2 * bells(np.log(days), np.log(days), SHAPE_LENGTH)
        smooth = smooth * np.outer(dilution, dilution) + EVENT_SHAPE**2 * humps @ humps.T
        smiles = np.array([self[i].smile for i in range(len(self._days))])
        shapes = smiles / np.sqrt(terms.variances)[:, None] - 1
        noises = np.multiply.outer(SHAPE_ROUGHNESS**2, np.eye(len(shapes)))
        regression = Regression.of(smooth[:-1, :-1] + noises, shapes[:, _INNER])
        weights, error = regression.through(smooth, straight)
        return np.maximum(1 + weights @ shapes, 0.5 * smile / variance**0.5), np.sqrt(error)


def _reshaped(first: Slice, second: Slice, weight: float, smile: Floats, beyond: float) -> Floats:
    """The blend of two bodies, stretched toward `smile` as far as it crosses neither.

    `beyond` is -1 or 1 if they are the same, and the horizon comes before or after it.
    """
    blend = first.body if beyond else maps.blended(first.body, second.body, weight)
    maps.standardise(blend[0], blend[1])
    own = smile_of(blend)
    even = 0.5 * np.log(central_variance(smile) / central_variance(own))
    change = np.log(_slopes(smile) / _slopes(own)) - even
    change = MOST_STRETCH * np.tanh(change / MOST_STRETCH) * _FADE
    change = np.interp(maps.log_odds(blend[0], blend[1]), _LEVELS[:-1], change)
    slack = SLACK + max(maps.crossing(first.body, blend), maps.crossing(blend, second.body))
    for share in (1.0, 0.5, 0.25):
        curves = maps.stretched(blend, even + share * change)
        crossings = maps.crossing(first.body, curves), maps.crossing(curves, second.body)
        if max(crossings[0] * (beyond >= 0), crossings[1] * (beyond <= 0)) <= slack:
            return curves
    return maps.stretched(blend, even + 0 * change) if beyond else blend


def _with_default(body: Floats, model: Slice, chance: float) -> Floats:
    """Put back a default like `model`'s, with this chance."""
    if not chance:
        return body
    body, default = body.copy(), model.default.copy()
    body[0] /= 1 - chance
    body[1] *= (1 - chance) ** 2
    default[1] *= chance / model.chance
    is_above = body[0] > default[0, -1] * (1 + maps.CLOSEST)
    curves = np.concatenate([default, body[:, is_above]], axis=1)
    maps.standardise(curves[0], curves[1])
    return curves
