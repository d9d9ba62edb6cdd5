"""Total variance as a function of maturity: a smooth curve, plus a step at each announcement."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr

from optrisk.arrays import Floats

# Variances are counted in ordinary days' worth. A day's is a Gaussian process in log maturity.
BEND, BEND_LENGTH = 0.3, 2.0
# Each day's variance also differs from that curve, by one of these standard deviations. The first
# days do so as much as `WEEKEND` others, since they may or may not hold one.
ROUGHNESS, WEEKEND = np.array([0.004, 0.015, 0.05, 0.15, 0.4, 1.0]), 10.0
STRAY = 0.01  # A relative error of each expiry's variance, for each unit of that roughness.
# An announcement's variance, and how far one differs from the next.
USUAL_EVENT, USUAL_EVENT_DEVIATION, EVENT_SCATTER = 15.0, 60.0, 0.2
MOST_EVENT_SHARE = 0.95
# Announcements that nobody listed come a quarter apart, give or take some days.
QUARTER, QUARTER_SCATTER, UNLISTED_DEVIATION, UNLISTED_LOG_ODDS = 91, 5.0, 15.0, -1.0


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
    log_evidence: Floats
    chances: Floats

    @classmethod
    def of(cls, covariances: Floats, values: Floats) -> "Regression":
        """`values` may be a table, whose columns then count as one observation between them."""
        inverses, columns = np.linalg.inv(covariances), values.reshape(len(values), -1)
        misfit = (columns * (inverses @ columns)).sum(axis=(1, 2)) / columns.shape[1]
        log_evidence = -0.5 * (misfit + np.linalg.slogdet(covariances)[1])
        odds = np.exp(log_evidence - log_evidence.max())
        return cls(np.asarray(inverses, float), log_evidence, odds / odds.sum())

    def weights(self, cross: Floats) -> Floats:
        """Of the observations, in the prediction of whatever has these covariances with them."""
        return cross @ (self.inverses.T @ self.chances)

    def through(self, smooth: Floats, straight: Floats) -> tuple[Floats, float]:
        """Weights that predict the last point of `smooth`, and the variance of its smooth part.

        What the smooth part leaves of the observations is carried over with the weights `straight`,
        so that the prediction passes through them.
        """
        contrast = np.append(-straight, 1.0)
        cross = contrast @ smooth
        weights = self.weights(cross[:-1])
        return straight + weights, max(cross @ contrast - weights @ cross[:-1], 0.0)


def _quarterly(days: Floats, count: int) -> Floats:
    """The chance that each of `count` announcements precedes each maturity, by the first's day."""
    quarters = np.arange(count)
    due = np.arange(1, QUARTER + 1)[:, None, None] + QUARTER * quarters
    return ndtr(
        (np.ceil(days - 0.5)[:, None] + 0.5 - due) / (1e-3 + QUARTER_SCATTER * (quarters > 0))
    )


class TermStructure:
    """One day's total variances, with their relative `errors`, at rising `days` to expiry.

    `event_days` count from the quotes' date to that of each announcement. Whether the news comes
    before that day's close or after it is left to the variances. If none is listed and the
    underlying `may_announce`, the variances may reveal quarterly ones.
    """

    def __init__(
        self,
        days: Floats,
        variances: Floats,
        errors: Floats,
        event_days: Sequence[int] = (),
        may_announce: bool = False,
    ) -> None:
        self.days, self.variances, self.usual = days, variances, variances[-1] / days[-1]
        self._rates = variances / days / self.usual
        walk = (np.minimum.outer(days, days) + WEEKEND) / np.outer(days, days)
        rough = walk + np.diag((STRAY * self._rates) ** 2)
        self._noises = np.diag((self._rates * errors) ** 2) + np.multiply.outer(ROUGHNESS**2, rough)
        self.event_days, self._scatter = np.array(event_days, float), EVENT_SCATTER * USUAL_EVENT
        self._count, self._first_days = len(event_days), np.empty(0)
        is_open = {0, *np.ceil(days - 0.5)}.intersection(event_days)
        self._fit(max((0, 1), key=self._fit) if is_open else 0)
        if may_announce and not self._count and self._finds_events():
            self._fit(0)
        if self._count:
            self._scatter = EVENT_SCATTER * max(self._event_sizes()[0].mean(), 1.0)
            self._fit(self._delay)

    def _fit(self, delay: int) -> float:
        self._delay = delay
        self._events = USUAL_EVENT_DEVIATION**2 + self._scatter**2 * np.eye(self._count)
        self._residuals = self._rates - self._mean(self.days)
        self._regression = Regression.of(self._smooth(self.days) + self._noises, self._residuals)
        return np.logaddexp.reduce(self._regression.log_evidence)

    def _finds_events(self) -> bool:
        """If quarterly steps of one positive size fit the variances, note when they may start."""
        count = int(2 * self.days[-1] // QUARTER) + 1
        steps = _quarterly(self.days, count).sum(axis=2) / self.days
        weighted = steps @ self._regression.inverses
        precision = (weighted * steps).sum(axis=2) + UNLISTED_DEVIATION**-2
        score = weighted @ self._residuals / np.sqrt(precision)
        gain = 0.5 * score**2 + log_ndtr(score) + np.log(2 / UNLISTED_DEVIATION / precision**0.5)
        without = self._regression.log_evidence
        by_day = np.logaddexp.reduce(without[:, None] + gain) - np.logaddexp.reduce(without)
        total = np.logaddexp.reduce(by_day)
        if not UNLISTED_LOG_ODDS + total > np.log(QUARTER):
            return False
        self._count, self._first_days = count, np.exp(by_day - total)
        return True

    def counts(self, days: Floats) -> Floats:
        """The chance that an announcement (column) comes before a maturity (row)."""
        if len(self._first_days):
            return np.tensordot(self._first_days, _quarterly(days, self._count), 1)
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
        rates = np.maximum(self._mean(self.days) + smooth, 0.5 * self._rates)
        return rates * self.days * self.usual

    def event_shares(self, days: Floats, variances: Floats) -> Floats:
        """Each announcement's (column) share of the total variance at each maturity (row)."""
        shares = self.counts(days) * self.event_variances()[0] / variances[:, None]
        return shares / np.maximum(shares.sum(axis=1, keepdims=True) / MOST_EVENT_SHARE, 1.0)

    def at(self, horizon: float, straight: Floats) -> tuple[float, float]:
        """The total variance, and the relative error that comes of having no expiry there.

        `straight` are the expiries' weights in a linear interpolation of total variance.
        """
        days, contrast = np.append(self.days, horizon), np.append(-straight, 1.0)
        of_rates = straight * self.days / horizon
        weights, variance = self._regression.through(self._smooth(days), of_rates)
        total = horizon * (self._mean(days[-1:])[0] + weights @ self._residuals)
        walk = contrast @ (np.minimum.outer(days, days) + WEEKEND) @ contrast
        variance = variance * horizon**2 + walk * (self._regression.chances @ ROUGHNESS**2)
        if len(self._first_days):  # It is not known on which side of the horizon they fall.
            extra = contrast @ _quarterly(days, self._count) @ self._event_sizes()[0]
            variance += self._first_days @ (extra - self._first_days @ extra) ** 2
        return total * self.usual, np.sqrt(max(variance, 0.0)) / abs(total)
