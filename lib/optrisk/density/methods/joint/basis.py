"""The grid of normal scores z, and the splines on it that the parameters weight.

A parameter vector holds the log forward, then the spline weights of the log scale, then those of
the log tilt. A fit with a point mass has three more, which `mass` describes.
"""

import numpy as np

from optrisk.arrays import Floats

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


SCALE_BASIS = _splines(SCALE_KNOTS)
TILT_BASIS = _splines(TILT_KNOTS)
