"""Work on densities quantile by quantile: blend two, stretch one, and see whether two cross.

A level of the CDF is given by its log odds, which keep both tails precise.
"""

import math

import numpy as np
from scipy.special import log_ndtr

from optrisk.arrays import Floats
from optrisk.density.metrics import cumulative
from optrisk.numerics.compiled import kernel

CLOSEST = 1e-7  # The least relative distance between the points of a blend.


def log_odds_of(scores: Floats) -> Floats:
    return log_ndtr(scores) - log_ndtr(-scores)


@kernel
def _survival(x: Floats, pdf: Floats) -> Floats:
    above = np.zeros(len(x))
    for i in range(len(x) - 2, -1, -1):
        above[i] = above[i + 1] + 0.5 * (pdf[i] + pdf[i + 1]) * (x[i + 1] - x[i])
    return above


@kernel
def log_odds(x: Floats, pdf: Floats) -> Floats:
    """The level of each grid point."""
    below, above = cumulative(x, pdf), _survival(x, pdf)
    for i in range(len(x)):
        below[i] = math.log(below[i] / above[i])
    return below


@kernel
def places(x: Floats, pdf: Floats, levels: Floats) -> Floats:
    """Where on the grid, in points, the CDF reaches each rising level."""
    below, above = cumulative(x, pdf), _survival(x, pdf)
    found, i = np.empty(len(levels)), 0
    for k in range(len(levels)):
        tail, is_low = below[-1] / (1 + math.exp(abs(levels[k]))), levels[k] < 0.0
        while i < len(x) - 2 and (below[i + 1] < tail if is_low else above[i + 1] > tail):
            i += 1
        start, end = (pdf[i], pdf[i + 1]) if is_low else (pdf[i + 1], pdf[i])
        rest = (tail - (below[i] if is_low else above[i + 1])) / (x[i + 1] - x[i])
        root = math.sqrt(max(start * start + 2 * (end - start) * rest, 0.0))
        share = min(2 * rest / (start + root), 1.0) if rest > 0.0 else 0.0
        found[k] = i + share if is_low else i + 1 - share
    return found


@kernel
def _at(values: Floats, place: float) -> float:
    i = min(int(place), len(values) - 2)
    return values[i] + (place - i) * (values[i + 1] - values[i])


@kernel
def means_below(x: Floats, pdf: Floats, levels: Floats) -> Floats:
    """E[x; x below the quantile] at each rising level: the integral of the quantile function."""
    found, total, i = places(x, pdf, levels), 0.0, 0
    for k in range(len(found)):
        while i < min(int(found[k]), len(x) - 2):
            total += _first_moment(x[i], x[i + 1], pdf[i], pdf[i + 1])
            i += 1
        found[k] = total + _first_moment(x[i], _at(x, found[k]), pdf[i], _at(pdf, found[k]))
    return found


@kernel
def _first_moment(left: float, right: float, at_left: float, at_right: float) -> float:
    return (right - left) * (at_left * (2 * left + right) + at_right * (left + 2 * right)) / 6


@kernel
def blended(first: Floats, second: Floats, weight: float) -> Floats:
    """The distribution whose quantiles are `weight` of the way from `first`'s to `second`'s.

    Each has the rows x and pdf, and any others are carried along. It keeps the points of both.
    """
    own, other = log_odds(first[0], first[1]), log_odds(second[0], second[1])
    in_second, in_first = places(second[0], second[1], own), places(first[0], first[1], other)
    blend, count, i = np.empty((len(first), len(own) + len(other))), 0, 0
    for k in range(len(own) + len(other)):
        if k - i == len(other) or (i < len(own) and own[i] <= other[k - i]):
            here, there, i = float(i), in_second[i], i + 1
        else:
            here, there = in_first[k - i], float(k - i)
        for row in range(len(first)):
            blend[row, count] = (1 - weight) * _at(first[row], here)
            blend[row, count] += weight * _at(second[row], there)
        # A density is one over the slope of the quantile function.
        slope = (1 - weight) / _at(first[1], here) + weight / _at(second[1], there)
        blend[1, count] = 1 / slope if slope > 0.0 else 0.0
        count += count == 0 or blend[0, count] > blend[0, count - 1] * (1 + CLOSEST)
    return blend[:, :count].copy()


@kernel
def masses(x: Floats, pdf: Floats) -> Floats:
    """What the trapezium rule gives each point."""
    mass = np.empty(len(x))
    for i in range(len(x)):
        mass[i] = 0.5 * pdf[i] * (x[min(i + 1, len(x) - 1)] - x[max(i - 1, 0)])
    return mass


@kernel
def standardise(x: Floats, pdf: Floats) -> float:
    """Rescale in place to a mass and a mean of one. Return the mean that it had."""
    mass, total, mean = masses(x, pdf), 0.0, 0.0
    for i in range(len(x)):
        total += mass[i]
        mean += mass[i] * x[i]
    mean /= total
    for i in range(len(x)):
        x[i] /= mean
        pdf[i] *= mean / total
    return mean


@kernel
def stretched(curves: Floats, log_factors: Floats) -> Floats:
    """`curves`, with distances in log x multiplied by a factor at each point, and a mean of one."""
    new, x = curves.copy(), curves[0]
    for i in range(len(x)):
        if i > 0:
            factor = math.exp(0.5 * (log_factors[i - 1] + log_factors[i]))
            new[0, i] = new[0, i - 1] * math.exp(factor * math.log(x[i] / x[i - 1]))
        new[1, i] *= x[i] / new[0, i] * math.exp(-log_factors[i])
    standardise(new[0], new[1])
    return new


@kernel
def crossing(earlier: Floats, later: Floats) -> float:
    """The most by which an option on the first exceeds that on the second, at any strike.

    Both have the rows x and pdf, and a mean of one.
    """
    first, second = masses(earlier[0], earlier[1]), masses(later[0], later[1])
    most = excess = slope = strike = 0.0
    i = 0
    for k in range(len(first) + len(second)):
        if k - i == len(second) or (i < len(first) and earlier[0, i] <= later[0, k - i]):
            point, mass, i = earlier[0, i], first[i], i + 1
        else:
            point, mass = later[0, k - i], -second[k - i]
        excess += slope * (point - strike)
        most, slope, strike = max(most, excess), slope + mass, point
    return most
