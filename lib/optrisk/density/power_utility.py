"""Real-world densities under power utility: p(x) is proportional to x^γ q(x), for x = S_T/S."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from optrisk.arrays import Floats
from optrisk.errors import FitError

# How much of a change may be owed to the shape of the tails: for the mean in standard deviations,
# for the others as a factor.
MOST_FOR_MEAN, MOST_FOR_VOL, MOST_FOR_KURT = 0.05, 1.1, 1.5
NODES = 400  # Of a density, in the likelihood.
MOST_RISK_AVERSION = 1000.0


class TailReliance(NamedTuple):
    """How the step to the real world would differ if each tail were one point, at its mean.

    The outer quotes fix a tail's probability and mean. All the rest of its shape is extrapolated.
    """

    mean: float  # In standard deviations.
    vol: float  # As a factor of at least one, like the next.
    kurt: float

    @property
    def is_slight(self) -> bool:
        return self.mean <= MOST_FOR_MEAN and self.vol <= MOST_FOR_VOL


def tilted(x: Floats, pdf: Floats, risk_aversion: float) -> Floats:
    weights = _tilted_masses(x, pdf, risk_aversion)
    return weights / np.trapezoid(weights, x)


def tail_reliance(
    x: Floats, pdf: Floats, risk_aversion: float, quoted: tuple[float, float]
) -> TailReliance:
    """`quoted` is the range of x that strikes cover."""
    mass = pdf * np.convolve(np.diff(x), [0.5, 0.5])
    thin = x.copy()
    for tail in (x < quoted[0], x > quoted[1]):
        if mass[tail].sum() > 0:
            thin[tail] = np.average(x[tail], weights=mass[tail])
    with np.errstate(all="ignore"):
        before, after, thin_before, thin_after = (
            _shape(grid, _tilted_masses(grid, mass, power))
            for grid in (x, thin)
            for power in (0.0, risk_aversion)
        )
        gaps = np.abs((after - before) - (thin_after - thin_before))
        return TailReliance(gaps[0] / math.exp(thin_before[1]), *np.exp(gaps[1:]))


def _tilted_masses(x: Floats, mass: Floats, power: float) -> Floats:
    """In logs, so that no power overflows. They sum to one."""
    with np.errstate(divide="ignore"):
        return softmax(np.log(mass) + power * np.log(np.maximum(x, np.finfo(float).tiny)))


def _shape(x: Floats, mass: Floats) -> Floats:
    """The mean, and the logs of the standard deviation and the kurtosis."""
    mean = mass @ x
    second, fourth = mass @ (x - mean) ** 2, mass @ (x - mean) ** 4
    return np.array([mean, 0.5 * np.log(second), np.log(fourth / second**2)])


def estimate_risk_aversion(
    x: Sequence[Floats], pdf: Sequence[Floats], outcomes: Floats, ranges: Floats
) -> tuple[float, float]:
    """The likeliest γ and its standard error, from forecasts that do not overlap.

    The likelihood is that of each outcome given that it lies in its row of `ranges`, so a tail
    beyond them, which x^γ would magnify, has no say. The error is the larger of the model's and the
    sandwich, which stays right if the densities are too narrow.
    """
    inside = np.flatnonzero((ranges[:, 0] < outcomes) & (outcomes < ranges[:, 1])).tolist()
    if len(inside) < 2:
        raise FitError("Nearly every outcome lies in a far tail of its density.")
    low, high = ranges[inside].T[:, :, None]
    nodes = low + (high - low) * (np.arange(NODES) + 0.5) / NODES
    heights = [np.interp(at, x[row], pdf[row]) for at, row in zip(nodes, inside, strict=True)]
    with np.errstate(divide="ignore"):
        log_pdf, log_x, seen = np.log(heights), np.log(nodes), np.log(outcomes[inside])

    def scores_and_information(power: float) -> tuple[Floats, float]:
        mass = softmax(log_pdf + power * log_x, axis=1)
        mean = (mass * log_x).sum(axis=1)
        return seen - mean, (mass * (log_x - mean[:, None]) ** 2).sum()

    from scipy.optimize import brentq  # It loads slowly, and fitting does not need it.

    try:
        best = brentq(
            lambda power: scores_and_information(power)[0].sum(),
            -MOST_RISK_AVERSION,
            MOST_RISK_AVERSION,
            xtol=1e-8,
        )
    except ValueError:
        raise FitError("No risk aversion explains outcomes that are so one-sided.") from None
    scores, information = scores_and_information(best)
    return best, math.sqrt(max(float(scores @ scores), information)) / information
