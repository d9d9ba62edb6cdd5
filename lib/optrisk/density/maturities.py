"""One day's densities of an underlying, and the variance and smile that they imply at a horizon."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.slices import SCORES, Slice, between, beyond, central_variance
from optrisk.density.term_structure import Regression, TermStructure, bells, event_effects
from optrisk.errors import FitError

# A smile over its level is a Gaussian process in log maturity, which announcements dilute and add
# humps to. These are its deviations, and its length.
SHAPE_MEAN, SHAPE_BEND, EVENT_SHAPE, SHAPE_LENGTH = 0.2, 0.04, 0.4, 1.7
SHAPE_ROUGHNESS = np.array([0.001, 0.003, 0.008, 0.02, 0.05])
_INNER = np.abs(SCORES) < 2
# Relative errors of the volatility, for each unit of log maturity: between two expiries that were
# fitted alone, beyond one such, and beyond pooled ones.
STRAIGHT_ERROR, BEYOND_ERROR, POOLED_BEYOND_ERROR = 0.04, 0.1, 0.05
MOST_ERROR = 0.2


class Found(NamedTuple):
    """The density at a horizon, and how it was reached."""

    curves: Floats
    near: int  # The expiries on either side. They are the same beyond the listed ones.
    far: int
    weight: float  # Of `far`, in the quantiles.
    error: float  # What having no expiry there adds, as a share of the standard deviation.


class Maturities:
    """The densities `curves(i)` at rising `days`, whose volatilities have the relative `errors`.

    If they are `pooled`, they lie on a smooth surface, and all of them shape a horizon. Otherwise
    only the two around it do. `event_days` and `may_announce` are those of `TermStructure`.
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
        self._slice = cache(lambda index: Slice.of(curves(index)))

    @cached_property
    def _smiles(self) -> Floats:
        return np.array([self._slice(index).smile for index in range(len(self._days))])

    @cached_property
    def terms(self) -> TermStructure:
        variances = np.array(list(map(central_variance, self._smiles)))
        events = self._event_days, self._may_announce
        return TermStructure(self._days, variances, 2 * self._errors, *events)

    def at(self, horizon: float) -> Found:
        far = min(int(np.searchsorted(self._days, horizon)), len(self._days) - 1)
        if self._days[far] == horizon:
            return Found(self._curves(far), far, far, 0.0, 0.0)
        if far == 0 or horizon > self._days[far]:
            return self._beyond(horizon, far)
        return self._between(horizon, far - 1, far)

    def _between(self, horizon: float, near: int, far: int) -> Found:
        days, first, second = self._days, self._slice(near), self._slice(far)
        elapsed = (horizon - days[near]) / (days[far] - days[near])
        ends = np.array([central_variance(first.smile), central_variance(second.smile)])
        if self._pooled or self._event_days:
            variance, error = self.terms.at(horizon, self._weights(near, far, elapsed))
            variance, error = np.clip(variance, ends.min(), ends.max()), error / 2
        else:
            variance = ends @ [1 - elapsed, elapsed]
            error = STRAIGHT_ERROR * np.log(days[far] / days[near]) * (elapsed - elapsed**2) ** 0.5
        roots, root = np.sqrt(ends), np.sqrt(variance)
        weight = elapsed if np.ptp(roots) < 1e-6 * root else (root - roots[0]) / np.diff(roots)[0]
        smile, smile_error = self._smile(horizon, variance, near, far, weight * roots[1] / root)
        hazard = first.hazard + elapsed * (second.hazard - first.hazard)
        error = np.hypot(min(error, np.ptp(ends) / variance), smile_error)
        return Found(between(first, second, weight, smile, hazard), near, far, weight, error)

    def _beyond(self, horizon: float, end: int) -> Found:
        nearest, ratio = self._slice(end), horizon / self._days[end]
        own = central_variance(nearest.smile)
        variance, error = own * ratio, BEYOND_ERROR * abs(np.log(ratio))
        if self._pooled or self._event_days:
            variance, of_curve = self.terms.at(horizon, ratio * self._weights(end, end, 0.0))
            error = np.hypot(of_curve / 2, POOLED_BEYOND_ERROR * np.log(ratio))
            if not (variance > 0 and error < MOST_ERROR):
                raise FitError(
                    "the fitted expiries leave its volatility too uncertain. Choose a horizon "
                    "between two of them"
                )
        variance = max(variance, own) if ratio > 1 else min(variance, own)
        smile, smile_error = self._smile(horizon, variance, end, end, 0.0)
        curves = beyond(nearest, smile, nearest.hazard * ratio)
        return Found(curves, end, end, 0.0, np.hypot(error, smile_error))

    def _weights(self, near: int, far: int, share: float) -> Floats:
        return np.bincount([near, far], [1 - share, share], len(self._days)).astype(float)

    def _smile(
        self, horizon: float, variance: float, near: int, far: int, share: float
    ) -> tuple[Floats, float]:
        """The smile at this `variance`, and what its error does to the quantiles. The shape of
        `far` has this `share` in a straight line between the two."""
        smiles = self._slice(near).smile, self._slice(far).smile
        shapes = [smile / np.sqrt(central_variance(smile)) for smile in smiles]
        shape, error = (1 - share) * shapes[0] + share * shapes[1], 0.0
        if self._pooled:
            days, variances = np.append(self._days, horizon), self.terms.variances
            dilution, humps = event_effects(
                self.terms.event_shares(days, np.append(variances, variance))
            )
            smooth = SHAPE_MEAN**2 + SHAPE_BEND**2 * bells(np.log(days), np.log(days), SHAPE_LENGTH)
            smooth = smooth * np.outer(dilution, dilution) + EVENT_SHAPE**2 * humps @ humps.T
            bends = self._smiles / np.sqrt(variances)[:, None] - 1
            noises = np.multiply.outer(SHAPE_ROUGHNESS**2, np.eye(len(bends)))
            regression = Regression.of(smooth[:-1, :-1] + noises, bends[:, _INNER])
            weights, error = regression.through(smooth, self._weights(near, far, share))
            shape = np.maximum(1 + weights @ bends, 0.5 * shape)
        return shape * np.sqrt(variance / central_variance(shape)), np.sqrt(error)
