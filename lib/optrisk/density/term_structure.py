"""Total variance as a function of maturity: a smooth curve, plus a step at each announcement.

Variances are counted here in ordinary days' worth, and a rate is a total variance over its days.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr

from optrisk.arrays import Floats
from optrisk.numerics.gaussian_process import Regression, bells

# The rate is a Gaussian process in log maturity. Its deviation is usually the first of these, and
# in a crisis the second.
BENDS, BEND_CHANCES, BEND_LENGTH = np.array([0.3, 1.2]), np.array([0.85, 0.15]), 2.0
# Each day's variance also differs from that curve, by one of these standard deviations. The first
# days do so as much as `WEEKEND` others, since they may or may not hold one.
ROUGHNESS, WEEKEND = np.array([0.004, 0.015, 0.05, 0.15, 0.4, 1.0]), 10.0
STRAY = 0.01  # A relative error of each expiry's variance, for each unit of that roughness.
# An announcement's variance, and the share by which one differs from the next.
USUAL_EVENT, USUAL_EVENT_DEVIATION, EVENT_SCATTER = 15.0, 60.0, 0.2
MOST_REACH = 2.0  # Times the last expiry's days. Later announcements are left out.
MOST_EVENT_SHARE = 0.95
# Announcements that nobody listed come a quarter apart, give or take some days. With no date at
# all, their size is half-normal, and these are the odds that there are any.
QUARTER, QUARTER_SCATTER, UNLISTED_DEVIATION, UNLISTED_LOG_ODDS = 91, 5.0, 20.0, -0.5

_BEND, _ROUGHNESS = (grid.ravel() for grid in np.meshgrid(BENDS, ROUGHNESS))
_LOG_PRIOR = np.log(np.tile(BEND_CHANCES, len(ROUGHNESS)))


def within_reach(event_days: Sequence[int], days: Floats) -> list[int]:
    """The announcements that a horizon may include. A morning expiry counts as its whole day."""
    return [day for day in event_days if day <= MOST_REACH * days[-1] + 1]


def event_effects(shares: Floats) -> tuple[Floats, Floats]:
    """By what factor announcements with these shares of the variance dilute a shape, as they do
    its skewness; and two columns, to which their own skewness and humps are in proportion."""
    humps = np.column_stack([(shares**power).sum(axis=1) for power in (1.5, 2.5)])
    return (1 - shares.sum(axis=1)) ** 1.5, humps


def _chances_before(days: Floats, due: Floats, is_guessed: Floats) -> Floats:
    """That an announcement (last axis) has been made by the close of a maturity's day."""
    closes = np.ceil(days - 0.5)[:, None] + 0.5
    return (due > 0) * ndtr((closes - due) / (1e-3 + QUARTER_SCATTER * is_guessed))


class Schedule(NamedTuple):
    """Announcements, by the day whose close first reflects them."""

    due: Floats
    is_guessed: Floats  # One where it only continues the listed ones, and may not come at all.
    size: float = USUAL_EVENT

    def counts(self, days: Floats) -> Floats:
        return _chances_before(days, self.due, self.is_guessed)

    @property
    def covariance(self) -> Floats:
        own = EVENT_SCATTER**2 * np.eye(len(self.due)) + np.outer(self.is_guessed, self.is_guessed)
        return USUAL_EVENT_DEVIATION**2 + self.size**2 * own


class Unlisted(NamedTuple):
    """Quarterly announcements without a date: by kind of curve, and by the day of the first."""

    chances: Floats
    sizes: Floats
    squares: Floats  # The mean of the squared size.
    quarters: int

    def counts(self, days: Floats) -> Floats:
        later = np.arange(self.quarters, dtype=float)
        due = np.arange(1.0, QUARTER + 1)[:, None, None] + QUARTER * later
        return _chances_before(days, due, np.sign(later))


class TermStructure:
    """One day's total variances, with their relative `errors`, at rising `days` to expiry.

    `event_days` count from the quotes' date to that of each listed announcement. If the underlying
    `is_company`, there may be quarterly ones besides.
    """

    def __init__(
        self,
        days: Floats,
        variances: Floats,
        errors: Floats,
        event_days: Sequence[int],
        is_company: bool,
    ) -> None:
        is_dated = min(event_days, default=np.inf) <= QUARTER  # Then none comes before it.
        event_days = within_reach(event_days, days)
        self.days, self.variances, self.event_days = days, variances, np.array(event_days, float)
        self.usual = np.median((variances / days)[len(days) // 2 :])
        self._rates, self._errors = variances / days / self.usual, errors
        quarters = int(MOST_REACH * days[-1] // QUARTER) + 1
        due = self.event_days
        if is_company and len(due):
            further = due[-1] + QUARTER * np.arange(1, quarters + 1)
            due = np.append(due, further[further <= MOST_REACH * days[-1]])
        schedule = Schedule(due, (np.arange(len(due)) >= len(event_days)).astype(float))
        if {0, *np.ceil(days - 0.5)}.intersection(event_days):  # News may come after that close.
            choices = schedule, schedule._replace(due=due + 1)
            schedule = max(choices, key=lambda one: self._regression_for(one).log_evidence)
        self._schedule, self._regression = schedule, self._regression_for(schedule)
        if len(due):  # How far they may differ depends on their size.
            self._schedule = schedule._replace(size=max(self._event_sizes()[0].mean(), 1.0))
            self._regression = self._regression_for(self._schedule)
        self._unlisted, self._chances = None, self._regression.chances
        if is_company and not (len(due) or is_dated):
            self._unlisted, self._chances = self._find_unlisted(quarters)

    def _prior(self, days: Floats, schedule: Schedule) -> tuple[Floats, Floats]:
        """The rates' mean, and their covariance for each kind of curve."""
        steps, times = schedule.counts(days) / days[:, None], np.log(days)
        walk = (np.minimum.outer(days, days) + WEEKEND) / np.outer(days, days)
        covariances = 1 + steps @ schedule.covariance @ steps.T
        covariances = covariances + np.multiply.outer(_BEND**2, bells(times, times, BEND_LENGTH))
        return 1 + USUAL_EVENT * steps.sum(axis=1), covariances + np.multiply.outer(
            _ROUGHNESS**2, walk
        )

    def _regression_for(self, schedule: Schedule) -> Regression:
        mean, covariances = self._prior(self.days, schedule)
        noises = self._rates**2 * (self._errors**2 + (STRAY * _ROUGHNESS[:, None]) ** 2)
        return Regression(covariances, noises, self._rates - mean, _LOG_PRIOR)

    def _find_unlisted(self, count: int) -> tuple[Unlisted, Floats]:
        """Regress on each possible series of steps. Also return each kind of curve's chance."""
        regression, nothing = self._regression, np.empty(0)
        steps = Unlisted(nothing, nothing, nothing, count).counts(self.days).sum(axis=2) / self.days
        weighted = steps @ regression.inverses
        error = ((weighted * steps).sum(axis=2) + UNLISTED_DEVIATION**-2) ** -0.5
        score = error * (weighted @ regression.values)
        # The size's posterior is a normal of this score and error, cut off at zero.
        log_area = 0.5 * score**2 + log_ndtr(score)
        mean = score + np.exp(-log_area) / np.sqrt(2 * np.pi)
        gain = UNLISTED_LOG_ODDS + log_area + np.log(2 * error / UNLISTED_DEVIATION / QUARTER)
        logs = regression.log_chances[:, None] + np.pad(gain, ((0, 0), (0, 1)))  # Last: none.
        chances = np.exp(logs - logs.max())
        chances /= chances.sum()
        unlisted = Unlisted(chances[:, :-1], error * mean, error**2 * (1 + score * mean), count)
        return unlisted, chances.sum(axis=1)

    def _event_sizes(self) -> tuple[Floats, Floats]:
        """With their standard errors."""
        covariance, regression = self._schedule.covariance, self._regression
        cross = covariance @ (self._schedule.counts(self.days) / self.days[:, None]).T
        weights = np.tensordot(regression.chances, cross @ regression.inverses, 1)
        variances = np.diag(covariance) - (weights * cross).sum(axis=1)
        sizes = USUAL_EVENT + weights @ regression.values
        return np.maximum(sizes, 0.0), np.sqrt(np.maximum(variances, 0.0))

    def listed_variances(self) -> tuple[Floats, Floats]:
        """What each listed announcement adds to the variance, and its standard error. That is
        endless for one that no expiry follows."""
        listed, (sizes, errors) = slice(len(self.event_days)), self._event_sizes()
        errors[self._schedule.counts(self.days)[-1] < 0.5] = np.inf
        return self.usual * sizes[listed], self.usual * errors[listed]

    def event_shares(self, days: Floats, variances: Floats) -> Floats:
        """Each announcement's (column) share of the total variance at each maturity (row)."""
        if (unlisted := self._unlisted) and unlisted.chances.sum() > 0.5:
            by_day = (unlisted.chances * unlisted.sizes).sum(axis=0)
            added = np.tensordot(by_day, unlisted.counts(days), 1)
        else:
            added = self._schedule.counts(days) * self._event_sizes()[0]
        shares = self.usual * added / variances[:, None]
        return shares / np.maximum(shares.sum(axis=1, keepdims=True) / MOST_EVENT_SHARE, 1.0)

    def smoothed(self) -> Floats:
        """The listed variances without their errors."""
        regression = self._regression
        values = np.tile(regression.values, (len(self._chances), 1)) * self._chances[:, None]
        if unlisted := self._unlisted:
            steps = unlisted.counts(self.days).sum(axis=2) / self.days
            values -= (unlisted.chances * unlisted.sizes) @ steps
        errors = (regression.noises * np.matvec(regression.inverses, values)).sum(axis=0)
        return np.maximum(self._rates - errors, 0.5 * self._rates) * self.days * self.usual

    def at(self, horizon: float, straight: Floats) -> tuple[float, float]:
        """The total variance, and the relative error that comes of having no expiry there.

        `straight` are the expiries' weights in a linear interpolation of total variance.
        """
        days = np.append(self.days, horizon)
        mean, covariances = self._prior(days, self._schedule)
        weights, variances = self._regression.through(covariances, straight * self.days / horizon)
        rates = mean[-1] + weights @ self._regression.values
        rate = self._chances @ rates
        square = self._chances @ (variances + (rates - rate) ** 2)
        # It is not known on which side of the horizon an announcement without a date falls.
        counts = self._schedule.counts(days[-1:])[0]
        square += counts @ (1 - counts) * (self._schedule.size / horizon) ** 2
        if unlisted := self._unlisted:
            steps = unlisted.counts(days).sum(axis=2) / days
            unseen = steps[:, -1] - weights @ steps[:, :-1].T
            shifts = unlisted.chances * unlisted.sizes * unseen
            square += (unlisted.chances * unlisted.squares * unseen**2).sum() - shifts.sum() ** 2
            square += 2 * shifts.sum(axis=1) @ (rates - rate)
            rate += shifts.sum()
        return rate * horizon * self.usual, np.sqrt(max(square, 0.0)) / abs(rate)
