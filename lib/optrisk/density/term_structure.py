"""Total variance as a function of maturity: a smooth curve, plus a step at each announcement."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats

# The variance a day, over its usual value, is a Gaussian process in log maturity.
BEND, BEND_LENGTH = 0.35, 1.7
# An expiry's variance may lie off that curve by one of these shares, at `ROUGH_DAYS`.
ROUGHNESS, ROUGH_DAYS = np.array([0.001, 0.004, 0.012, 0.035, 0.1]), 30.0
# An announcement's variance, in ordinary days' worth, and how far one differs from the next.
USUAL_EVENT, USUAL_EVENT_DEVIATION, EVENT_SCATTER = 15.0, 60.0, 0.35
MOST_EVENT_SHARE = 0.95


def bells(first: Floats, second: Floats, length: float) -> Floats:
    """Squared-exponential correlations."""
    return np.exp(-0.5 * (np.subtract.outer(first, second) / length) ** 2)


def event_effects(shares: Floats) -> tuple[Floats, Floats]:
    """By what factor announcements with these shares of the variance dilute a shape, as they do
    its skewness; and two columns, to which their own skewness and humps are in proportion."""
    humps = np.column_stack([(shares**power).sum(axis=1) for power in (1.5, 2.5)])
    return (1 - shares.sum(axis=1)) ** 1.5, humps


class Regression(NamedTuple):
    """A Gaussian process, averaged over how rough its observations may be."""

    inverses: Floats  # Of the observations' covariance, for each roughness.
    chances: Floats
    log_evidence: float

    @classmethod
    def of(cls, smooth: Floats, noises: Floats, values: Floats) -> "Regression":
        """`noises` has a row of variances for each roughness, and `values` may be a table."""
        covariances = smooth + noises[:, :, None] * np.eye(len(smooth))
        inverses, columns = np.linalg.inv(covariances), values.reshape(len(smooth), -1)
        misfit = (columns * (inverses @ columns)).sum(axis=(1, 2)) / columns.shape[1]
        log_evidence = -0.5 * (misfit + np.linalg.slogdet(covariances)[1])
        odds = np.exp(log_evidence - log_evidence.max())
        return cls(inverses, odds / odds.sum(), log_evidence.max() + np.log(odds.mean()))

    def weights(self, cross: Floats) -> Floats:
        """Of the observations, in the prediction of whatever has these covariances with them."""
        return cross @ np.tensordot(self.chances, self.inverses, 1)

    def through(self, smooth: Floats, straight: Floats) -> tuple[Floats, float]:
        """Weights that predict the last point of `smooth`, and the variance of its smooth part.

        What the smooth part leaves of the observations is carried over with the weights `straight`,
        so that the prediction passes through them.
        """
        contrast = np.append(-straight, 1.0)
        cross = contrast @ smooth
        weights = self.weights(cross[:-1])
        return straight + weights, max(cross @ contrast - weights @ cross[:-1], 0.0)


class TermStructure:
    """One day's total variances, with their relative `errors`, at rising `days` to expiry.

    `event_days` count from the quotes' date to that of each announcement. Whether the news comes
    before that day's close or after it is left to the variances.
    """

    def __init__(
        self, days: Floats, variances: Floats, errors: Floats, event_days: Sequence[int] = ()
    ) -> None:
        self.days, self.variances = days, variances
        self.usual = variances[-1] / days[-1]
        self._rates = variances / days / self.usual
        self._noises = self._rates**2 * (errors**2 + ROUGHNESS[:, None] ** 2 * ROUGH_DAYS / days)
        self.event_days = np.array(event_days, float)
        self._scatter = EVENT_SCATTER * USUAL_EVENT
        closes = {0, *np.ceil(days - 0.5)}
        delays = (0, 1) if closes.intersection(event_days) else (0,)
        self._fit(max(delays, key=self._fit) if len(delays) > 1 else 0)
        if len(event_days):
            self._scatter = EVENT_SCATTER * max(self._event_sizes()[0].mean(), 1.0)
            self._fit(self._delay)

    def _fit(self, delay: int) -> float:
        self._delay = delay
        self._events = USUAL_EVENT_DEVIATION**2 + self._scatter**2 * np.eye(len(self.event_days))
        self._residuals = self._rates - self._mean(self.days)
        self._regression = Regression.of(self._smooth(self.days), self._noises, self._residuals)
        return self._regression.log_evidence

    def counts(self, days: Floats) -> Floats:
        """One where an announcement (column) comes before a maturity (row), else zero."""
        due = self.event_days + self._delay
        return ((due > 0) & (due <= np.ceil(days - 0.5)[:, None])).astype(float)

    def _mean(self, days: Floats) -> Floats:
        return 1 + USUAL_EVENT * self.counts(days).sum(axis=1) / days

    def _smooth(self, days: Floats) -> Floats:
        steps = self.counts(days) / days[:, None]
        bends = bells(np.log(days), np.log(days), BEND_LENGTH)
        return 1 + BEND**2 * bends + steps @ self._events @ steps.T

    def _event_sizes(self) -> tuple[Floats, Floats]:
        """In ordinary days' worth of variance, with standard errors."""
        cross = self._events @ (self.counts(self.days) / self.days[:, None]).T
        weights = self._regression.weights(cross)
        variances = np.diag(self._events) - (weights * cross).sum(axis=1)
        return USUAL_EVENT + weights @ self._residuals, np.sqrt(np.maximum(variances, 0.0))

    def event_variances(self) -> tuple[Floats, Floats]:
        """What each announcement adds to the variance, and its standard error."""
        sizes, errors = self._event_sizes()
        return np.maximum(sizes, 0.0) * self.usual, errors * self.usual

    def smoothed(self) -> Floats:
        """The listed variances without their errors."""
        smooth = self._regression.weights(self._smooth(self.days)) @ self._residuals
        return (
            np.maximum(self._mean(self.days) + smooth, 0.5 * self._rates) * self.days * self.usual
        )

    def event_shares(self, days: Floats, variances: Floats) -> Floats:
        """Each announcement's (column) share of the total variance at each maturity (row)."""
        shares = self.counts(days) * self.event_variances()[0] / variances[:, None]
        return shares / np.maximum(shares.sum(axis=1, keepdims=True) / MOST_EVENT_SHARE, 1.0)

    def at(self, horizon: float, straight: Floats) -> tuple[float, float]:
        """The total variance, and the relative error that comes of having no expiry there.

        `straight` are the expiries' weights in a linear interpolation of total variance.
        """
        days = np.append(self.days, horizon)
        weights, variance = self._regression.through(
            self._smooth(days), straight * self.days / horizon
        )
        rate = self._mean(days[-1:])[0] + weights @ self._residuals
        rough = self._regression.chances @ ROUGHNESS**2 * ROUGH_DAYS / horizon
        nearness = np.abs(np.log(self.days / horizon)).min()
        variance = variance / rate**2 + rough * min(nearness / 0.1, 1.0)
        return rate * horizon * self.usual, np.sqrt(variance)
