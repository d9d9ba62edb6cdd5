"""One day's densities of an underlying, and the variance and smile that they imply at a horizon."""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Bools, Floats
from optrisk.density.events import Announcements
from optrisk.density.slices import SCORES, Slice, between, beyond, central_variance
from optrisk.density.term_structure import TermStructure, event_effects, within_reach
from optrisk.errors import FitError
from optrisk.numerics.gaussian_process import Regression, bells

# A smile over its level is a Gaussian process in log maturity, which announcements dilute and add
# humps to. These are its deviations, and its length.
SHAPE_MEAN, SHAPE_BEND, EVENT_SHAPE, SHAPE_LENGTH = 0.2, 0.04, 0.4, 1.7
SHAPE_ROUGHNESS = np.array([0.001, 0.003, 0.008, 0.02, 0.05])
_INNER = np.abs(SCORES) < 2
# Relative errors of the volatility, for each unit of log maturity: between two expiries that were
# fitted alone, beyond one such, and beyond pooled ones.
STRAIGHT_ERROR, BEYOND_ERROR, POOLED_BEYOND_ERROR = 0.04, 0.1, 0.05
SLOPE_ERROR = 0.3  # A further one, for each unit by which two neighbours' log variances differ.
# From the curve's relative error of the variance to that of the volatility. It is under a half,
# because the neighbours' own bands hold some of it.
CURVE_ERROR = 0.4
OUTLIER_ERROR, MOST_ERROR = 0.15, 0.2
SPIKE = 2.0  # Of a density's peak, times its total volatility. A normal's is 0.4.


class Found(NamedTuple):
    """The density at a horizon, and how it was reached."""

    curves: Floats
    near: int  # The expiries on either side. They are the same beyond the listed ones.
    far: int
    weight: float  # Of `far`, in the quantiles.
    error: float  # What having no expiry there adds, as a share of the standard deviation.


class Maturities:
    """The densities `curves(i)` at rising `days`, whose volatilities have the relative `errors`.

    Those that are `pooled` lie on a smooth surface, and all of them shape a horizon. If none is,
    only the two around it do.
    """

    def __init__(
        self,
        days: Floats,
        curves: Callable[[int], Floats],
        errors: Floats,
        announcements: Announcements,
        pooled: Bools,
    ) -> None:
        self._days, self._curves, self._announcements = days, curves, announcements
        self._pooled, self._is_outlier = pooled.any(), pooled.any() & ~pooled
        self._errors = np.maximum(errors, OUTLIER_ERROR * self._is_outlier)
        self._has_curve = self._pooled or bool(within_reach(announcements.days, days))
        self._slice = cache(lambda index: Slice.of(curves(index)))

    @cached_property
    def _smiles(self) -> Floats:
        return np.array([self._slice(index).smile for index in range(len(self._days))])

    @cached_property
    def terms(self) -> TermStructure:
        variances = np.array(list(map(central_variance, self._smiles)))
        return TermStructure(self._days, variances, 2 * self._errors, *self._announcements)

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
        variance, error = ends @ [1 - elapsed, elapsed], 0.0
        if self._has_curve:
            variance, error = self.terms.at(horizon, self._weights(near, far, elapsed))
            variance, error = np.clip(variance, ends.min(), ends.max()), CURVE_ERROR * error
        if not self._has_curve or self._is_outlier[[near, far]].any():
            # A straight line misses by more where the two volatilities differ.
            gap, rates = elapsed * (1 - elapsed), np.log(ends / days[[near, far]])
            of_slope = SLOPE_ERROR * np.ptp(rates) * gap * (days[far] - days[near]) / horizon
            error = math.hypot(
                error, of_slope, STRAIGHT_ERROR * np.log(days[far] / days[near]) * gap**0.5
            )
        roots, root = np.sqrt(ends), np.sqrt(variance)
        weight = elapsed if np.ptp(roots) < 1e-6 * root else (root - roots[0]) / np.diff(roots)[0]
        smile, smile_error = self._smile(horizon, variance, near, far, weight * roots[1] / root)
        hazard = first.hazard + elapsed * (second.hazard - first.hazard)
        error = np.hypot(error, smile_error)
        return Found(between(first, second, weight, smile, hazard), near, far, weight, error)

    def _beyond(self, horizon: float, end: int) -> Found:
        nearest, ratio = self._slice(end), horizon / self._days[end]
        own = central_variance(nearest.smile)
        if nearest.body[1].max() * np.sqrt(own) > SPIKE:
            raise FitError(
                "the nearest expiry has a spike, such as a takeover's offer, that does not spread "
                "with time. Choose a horizon between two expiries"
            )
        if self._has_curve:
            variance, of_curve = self.terms.at(horizon, ratio * self._weights(end, end, 0.0))
            error = np.hypot(of_curve / 2, POOLED_BEYOND_ERROR * np.log(ratio))
            if not (variance > 0 and error < MOST_ERROR):
                raise FitError(
                    "the fitted expiries leave its volatility too uncertain. Choose a horizon "
                    "between two of them"
                )
        else:
            variance, slope = own * ratio, np.hypot(BEYOND_ERROR, self._slope(end))
            error = slope * abs(np.log(ratio))
        variance = max(variance, own) if ratio > 1 else min(variance, own)
        smile, smile_error = self._smile(horizon, variance, end, end, 0.0)
        curves = beyond(nearest, smile, nearest.hazard * ratio)
        return Found(curves, end, end, 0.0, np.hypot(error, smile_error))

    def _slope(self, end: int) -> float:
        """Of log volatility in log maturity, from an end to the expiry next to it."""
        pair = [end, end - 1 if end else min(1, len(self._days) - 1)]
        variances = [central_variance(self._slice(index).smile) for index in pair]
        return (
            0.5
            * np.ptp(np.log(variances / self._days[pair]))
            / max(np.ptp(np.log(self._days[pair])), 0.5)
        )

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
            noises = SHAPE_ROUGHNESS[:, None] ** 2 + OUTLIER_ERROR**2 * self._is_outlier
            regression = Regression(smooth[:-1, :-1], noises, bends[:, _INNER])
            weights, left = regression.through(smooth, self._weights(near, far, share))
            shape = np.maximum(1 + regression.chances @ weights @ bends, 0.5 * shape)
            error = regression.chances @ left
        return shape * np.sqrt(variance / central_variance(shape)), np.sqrt(error)
