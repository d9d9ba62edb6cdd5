"""How the parameters of a day's expiries hang together.

Each expiry's log scale and log tilt is the sum of

- one shape that all share, drawn from the prior of a single chain;
- a drift of that shape, and a level, both smooth in log maturity;
- what announcements add, by their shares of the variance;
- a part of its own, which is independent of the rest.

The forward is left out of every vector here. docs/surfaces.md says where the constants come from.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from optrisk.arrays import Floats
from optrisk.density.methods.joint.basis import FIRST_TILT, SCALE_KNOTS, SIZE, TILT_KNOTS
from optrisk.density.methods.joint.prior import (
    FLATTENING_VOL,
    LEAN,
    SHAPES,
    gaussian_of,
    process,
)
from optrisk.density.term_structure import bells, event_effects

SHAPE_SIZE, SCALES = SIZE - 1, FIRST_TILT - 1
LEVEL = (np.arange(SHAPE_SIZE) < SCALES).astype(float)
# A wide tilt can do what the scale does, and prices are then far from linear in the two.
MOST_SHARED_TILT = 0.03
# The variances of the own parts and of the drift are these multiples, as the day's quotes choose.
OWN_SIZES, DRIFT_SIZES = np.array([1, 12, 150, 2000]), np.array([0.15, 1, 7, 50])
OWN_DAYS, OWN_POWER = 60.0, 0.7  # The own part's variance falls with this power of maturity.
DRIFT_LENGTH, DRIFT_STRENGTH = 1.4, 0.4  # In log maturity, and of a factor on the typical shape.
LEVEL_BEND, LEVEL_LENGTH = 0.2, 1.7
EVENT_SIZE, EVENT_SCATTER = 0.5, 0.15  # Of the log of all announcements' moves, and of each one's.


def _wings(knots: Floats, middle: float, wing: float, length: float) -> Floats:
    """A process whose deviation grows from the middle to the wings."""
    deviation = np.interp(np.abs(knots), [0.0, 3.0], [middle, wing])
    return np.outer(deviation, deviation) * process(knots, length)


def _directions(covariance: Floats, least: float) -> Floats:
    """Columns F with F F' near `covariance`, without those whose deviation is under `least`."""
    values, vectors = np.linalg.eigh(covariance)
    kept = values > least**2
    return vectors[:, kept] * np.sqrt(values[kept])


_SHARED = [replace(s, tilt=(min(s.tilt[0], MOST_SHARED_TILT), s.tilt[1])) for s in SHAPES]
_MEANS, _PRECISIONS, SHARED_LOG_WEIGHTS = map(
    np.array, zip(*map(gaussian_of, _SHARED), strict=True)
)
SHARED_MEANS, SHARED_PRECISIONS = _MEANS[:, 1:], _PRECISIONS[:, 1:, 1:]
SHARED_COVARIANCES = np.linalg.inv(SHARED_PRECISIONS)
# In each, the scale's covariance comes first and the tilt's second.
OWN = block_diag(
    0.001**2 + _wings(SCALE_KNOTS, 0.001, 0.005, 1.0), 0.002**2 * process(TILT_KNOTS, 0.5)
)
_DRIFT = _directions(
    block_diag(
        0.06**2 * np.outer(LEAN, LEAN) + _wings(SCALE_KNOTS, 0.012, 0.1, 0.9),
        _wings(TILT_KNOTS, 0.0, 0.05, 0.5),
    ),
    least=0.008,
)
_EVENT = _directions(
    block_diag(0.3**2 * (1 + process(SCALE_KNOTS, 1.0)), process(TILT_KNOTS, 0.85)), least=0.1
)


class Design(NamedTuple):
    """Each expiry's parameters are `offsets + loadings @ weights`, plus its own part.

    The last `SHAPE_SIZE` weights are the shared shape. The others are independent normals: the
    first `drifts` have one of `DRIFT_SIZES` as their variance, and the rest are standard.
    """

    offsets: Floats
    loadings: Floats
    drifts: int
    own: Floats  # A factor on each expiry's own variance.


def design_for(days: Floats, total_vols: Floats, shares: Floats, typical: Floats) -> Design:
    """`shares` has a column for each announcement, and `typical` is about the shared shape."""
    times, (dilution, humps) = np.log(days), event_effects(shares)
    strength = dilution / np.hypot(1.0, total_vols / FLATTENING_VOL)
    at_money = np.outer(LEVEL, np.arange(SHAPE_SIZE) == SCALES // 2)
    shared = at_money + strength[:, None, None] * (np.eye(SHAPE_SIZE) - at_money)
    in_time = strength[:, None] * _directions(bells(times, times, DRIFT_LENGTH), 0.04)
    drift = _crossed(in_time, np.column_stack([_DRIFT, DRIFT_STRENGTH * typical]))
    levels = _directions(LEVEL_BEND**2 * bells(times, times, LEVEL_LENGTH), 0.001)
    offsets, events = 0.5 * times, []
    if shares.any():
        whole = shares.sum(axis=1, keepdims=True)
        each = EVENT_SCATTER * shares[:, shares.any(axis=0)]
        levels = np.column_stack([levels * (1 - whole), EVENT_SIZE * whole, each])
        offsets, events = np.log(total_vols), [_crossed(humps, _EVENT)]
    offsets += np.mean(np.log(total_vols) - offsets)
    loadings = np.concatenate([drift, _crossed(levels, LEVEL[:, None]), *events, shared], axis=2)
    own = (days / OWN_DAYS) ** -OWN_POWER
    return Design(np.outer(offsets, LEVEL), loadings, drift.shape[2], own)


def _crossed(in_time: Floats, in_shape: Floats) -> Floats:
    """Every product of a function of maturity and one of the score, by expiry and parameter."""
    products = in_time[:, None, :, None] * in_shape[None, :, None, :]
    return products.reshape(len(in_time), SHAPE_SIZE, -1)
