"""The grid of normal scores z, and the splines on it that the parameters weight.

A parameter vector holds the log forward, then the spline weights of the log scale, then those of
the log tilt. A fit with a point mass has three more, which `mass` describes.
"""

import numpy as np

from optrisk.arrays import Floats, Ints
from optrisk.density.methods.joint.rows import WIDTH

STEP = 0.125
# The grid runs from -REACH to REACH plus UPPER_REACH total volatilities, where x³ has its mass.
REACH, UPPER_REACH = 6.0, 3
SCORES = np.arange(-REACH, 16.0, STEP)
CENTRE = round(REACH / STEP)
LOG_NORMAL_DENSITY = -0.5 * SCORES**2

SCALE_KNOTS = np.linspace(-5.25, 5.25, 15)
TILT_KNOTS = np.linspace(-3.45, 3.45, 24)
FIRST_TILT = 1 + len(SCALE_KNOTS)
SIZE = FIRST_TILT + len(TILT_KNOTS)


def _splines(knots: Floats) -> Floats:
    """A cubic B-spline about each knot, at each score. Their sums are flat beyond the ends."""
    spacing = knots[1] - knots[0]
    centres = np.arange(-200, 200)
    distance = np.abs((SCORES[:, None] - knots[0]) / spacing - centres)
    bells = (np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6
    return bells @ np.eye(len(knots))[np.clip(centres, 0, len(knots) - 1)]


def padded(rows: Floats, first: int = 0) -> Floats:
    """As a table of `rows`, in which they start at column `first`."""
    table = np.zeros((*rows.shape[:-1], WIDTH))
    table[..., first : first + rows.shape[-1]] = rows
    return table


def _bands(basis: Floats) -> tuple[Ints, Floats]:
    """At each score, the first of four parameters outside which no spline counts, and theirs."""
    first = np.minimum((basis > 1e-12).argmax(axis=1), SIZE - 4)
    return first, np.take_along_axis(basis, first[:, None] + np.arange(4), axis=1)


# The weight of each parameter in the log scale and in the log tilt, at each score.
SCALE_BASIS = padded(_splines(SCALE_KNOTS), 1)
TILT_BASIS = padded(_splines(TILT_KNOTS), FIRST_TILT)
(SCALE_FIRST, SCALE_BAND), (TILT_FIRST, TILT_BAND) = _bands(SCALE_BASIS), _bands(TILT_BASIS)
