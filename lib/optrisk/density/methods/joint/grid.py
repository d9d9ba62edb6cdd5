"""The output grid, which all of a chain's fits share."""

import math

import numpy as np
from numba.typed import List

from optrisk.arrays import Floats
from optrisk.density.methods.joint.basis import CENTRE
from optrisk.density.methods.joint.compiling import vectorised
from optrisk.density.methods.joint.elementary import exponentiate
from optrisk.density.methods.joint.model import interpolate

POINTS = 301
FINE_NODES = 24.0  # The output grid is nearly even within so many nodes of the centre.
STRETCH_POWER = 6  # So high that stretching the grid's ends leaves its middle alone.
DEFAULT_POINTS, OFFER_POINTS = 25, 70  # Of `POINTS`, those that such a mass takes.
MASS_REACH, FINE_WIDTHS = 7.0, 2.0  # In its widths: how far they go, and how far nearly evenly.
DEFAULT_BELOW = 0.5  # A mass under this share of the forward is a default.


@vectorised
def _crowded(low: float, centre: float, high: float, fine: float, count: int) -> Floats:
    """Points from `low` to `high`, nearly even within `fine` of `centre` and sparser beyond."""
    first, last = math.asinh((low - centre) / fine), math.asinh((high - centre) / fine)
    points = np.empty(count)
    for k in range(count):
        points[k] = first + (last - first) * k / (count - 1)
    exponentiate(points)
    for k in range(count):
        points[k] = centre + fine * 0.5 * (points[k] - 1 / points[k])  # The hyperbolic sine.
    return points


@vectorised
def _body_grid(modes: List, weights: Floats, count: int) -> Floats:
    """Log x at the fits' mean quantiles, closer in the middle and stretched to hold every tail."""
    last = len(modes[0].point.curve.x) - 1.0
    places, grid = _crowded(0.0, float(CENTRE), last, FINE_NODES, count), np.zeros(count)
    lowest, highest = math.inf, -math.inf
    for index in range(len(modes)):
        if weights[index] > 0.0:
            log_x = interpolate(modes[index].point.curve.log_x, places)
            lowest, highest = min(lowest, log_x[0]), max(highest, log_x[-1])
            for k in range(count):
                grid[k] += weights[index] * log_x[k]
    below, above = lowest - grid[0], highest - grid[-1]
    for k in range(count):
        along = 2 * k / (count - 1) - 1
        grid[k] += (below if along < 0.0 else above) * along**STRETCH_POWER
    return grid


@vectorised
def _mass_grid(modes: List, weights: Floats, is_default: bool) -> Floats:
    """Log x across the fits' masses of one kind; empty if they have none."""
    low, high, centre, width, total = math.inf, -math.inf, 0.0, 0.0, 0.0
    for index in range(len(modes)):
        mass, weight = modes[index].point.mass, weights[index]
        if weight * mass.chance > 0.0 and (mass.mean < DEFAULT_BELOW) == is_default:
            place, reach = math.log(mass.mean), MASS_REACH * mass.width
            low, high = min(low, place - reach), max(high, place + reach)
            centre += weight * place
            width += weight * mass.width
            total += weight
    count = 0 if total == 0.0 else DEFAULT_POINTS if is_default else OFFER_POINTS
    return _crowded(low, centre / total, high, FINE_WIDTHS * width / total, count)


@vectorised
def _merged(first: Floats, second: Floats) -> Floats:
    both, i = np.empty(len(first) + len(second)), 0
    for k in range(len(both)):
        from_first = k - i == len(second) or (i < len(first) and first[i] < second[k - i])
        both[k] = first[i] if from_first else second[k - i]
        i += from_first
    return both


@vectorised
def common_grid(modes: List, weights: Floats) -> Floats:
    """`POINTS` rising values of log x."""
    masses = np.empty(0)
    for kind in range(2):
        masses = _merged(masses, _mass_grid(modes, weights, kind == 0))
    return _merged(masses, _body_grid(modes, weights, POINTS - len(masses)))
