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
    MOST_SHARED_TILT,
    SHAPES,
    Shape,
    gaussian_of,
    process,
)
from optrisk.density.term_structure import event_effects
from optrisk.numerics.gaussian_process import bells

SHAPE_SIZE, SCALES = SIZE - 1, FIRST_TILT - 1
LEVEL = (np.arange(SHAPE_SIZE) < SCALES).astype(float)
SHARED_WINGS = 1 / 3  # Of a single chain's bends. The far tails would otherwise follow tick noise.
# The variances of the own parts and of the drift are these multiples, as the day's quotes choose.
OWN_SIZES, DRIFT_SIZES = np.array([1, 12, 150, 2000]), np.array([0.15, 1, 6, 30])
# Both are larger at long maturities, and the own part at short ones too.
OWN_DAYS, OWN_POWER, LONG_OWN_DAYS, LONG_DRIFT_DAYS = 60.0, 0.7, 400.0, 400.0
DRIFT_LENGTH, SHAPE_DAYS = 1.4, 40.0  # In log maturity; and where the shared shape holds as it is.
DRIFT_LEAN, DRIFT_STRENGTH = 0.06, 0.3  # Of a slope added to it, and of a factor on it.
# Of the drift's size, in the variances of the scale's drift, the tilt's, and all else. A freer tilt
# would turn the quirks of wide quotes into ripples that every expiry shares.
POWERS = np.array([1.0, 0.7, 0.0])
LEVEL_BEND, LEVEL_LENGTH = 0.2, 1.7
EVENT_SIZE, EVENT_SCATTER = 0.5, 0.15  # Of the log of all announcements' moves, and of each one's.


def _wings(knots: Floats, deviations: tuple[float, float, float], length: float) -> Floats:
    """A process with these deviations at the money, in the wings, and where no quotes reach."""
    deviation = np.interp(np.abs(knots), [0.0, 2.5, 4.0], deviations)
    return np.outer(deviation, deviation) * process(knots, length)


def _directions(covariance: Floats, least: float) -> Floats:
    """Columns F with F F' near `covariance`, without those whose deviation is under `least`."""
    values, vectors = np.linalg.eigh(covariance)
    kept = values > least**2
    return vectors[:, kept] * np.sqrt(values[kept])


def _shared(shape: Shape) -> Shape:
    left, middle, right, length = shape.bends
    bends = SHARED_WINGS * left, middle, SHARED_WINGS * right, length
    return replace(shape, bends=bends, tilt=(min(shape.tilt[0], MOST_SHARED_TILT), shape.tilt[1]))


_SHARED = list(map(_shared, SHAPES))
_MEANS, _PRECISIONS, SHARED_LOG_WEIGHTS = map(
    np.array, zip(*map(gaussian_of, _SHARED), strict=True)
)
SHARED_MEANS, SHARED_PRECISIONS = _MEANS[:, 1:], _PRECISIONS[:, 1:, 1:]
SHARED_COVARIANCES = np.linalg.inv(SHARED_PRECISIONS)
# In each, the scale's covariance comes first and the tilt's second.
OWN = block_diag(
    0.001**2 + _wings(SCALE_KNOTS, (0.001, 0.005, 0.0015), 1.0), 0.002**2 * process(TILT_KNOTS, 0.5)
)
_SCALE_DRIFT, _TILT_DRIFT = (
    _directions(
        block_diag(
            scale * _wings(SCALE_KNOTS, (0.012, 0.07, 0.012), 0.9),
            tilt * _wings(TILT_KNOTS, (0.0, 0.07, 0.04), 0.5),
        ),
        least=0.012,
    )
    for scale, tilt in np.eye(2)
)
_EVENT = _directions(
    block_diag(0.3**2 * (1 + process(SCALE_KNOTS, 1.0)), process(TILT_KNOTS, 0.85)), least=0.1
)


class Design(NamedTuple):
    """Each expiry's parameters are `offsets + loadings @ weights`, plus its own part.

    The last `SHAPE_SIZE` weights are the shared shape. The others are independent normals. Each
    one's variance is the drift's size, raised to its entry in `powers`.
    """

    offsets: Floats
    loadings: Floats
    powers: Floats
    own: Floats  # A factor on each expiry's own variance.


def design_for(days: Floats, total_vols: Floats, shares: Floats, typical: Floats) -> Design:
    """`shares` has a column for each announcement, and `typical` is about the shared shape."""
    times, (dilution, humps) = np.log(days), event_effects(shares)
    strength = dilution / np.hypot(1.0, total_vols / FLATTENING_VOL)
    at_money = np.outer(LEVEL, np.arange(SHAPE_SIZE) == SCALES // 2)
    shared = at_money + strength[:, None, None] * (np.eye(SHAPE_SIZE) - at_money)
    in_time = strength[:, None] * _directions(bells(times, times, DRIFT_LENGTH), 0.06)
    growing = in_time * np.hypot(1.0, days / LONG_DRIFT_DAYS)[:, None]
    scales, tilts = _crossed(growing, _SCALE_DRIFT), _crossed(growing, _TILT_DRIFT)
    ageing = _crossed(
        in_time - in_time[np.abs(times - np.log(SHAPE_DAYS)).argmin()],
        np.column_stack(
            [DRIFT_LEAN * np.pad(LEAN, (0, len(TILT_KNOTS))), DRIFT_STRENGTH * typical]
        ),
    )
    levels = _directions(LEVEL_BEND**2 * bells(times, times, LEVEL_LENGTH), 0.001)
    offsets, events = 0.5 * times, []
    if shares.any():
        whole = shares.sum(axis=1, keepdims=True)
        each = EVENT_SCATTER * shares[:, shares.any(axis=0)]
        levels = np.column_stack([levels * (1 - whole), EVENT_SIZE * whole, each])
        offsets, events = np.log(total_vols), [_crossed(humps, _EVENT)]
    offsets += np.mean(np.log(total_vols) - offsets)
    loadings = np.concatenate(
        [scales, tilts, ageing, _crossed(levels, LEVEL[:, None]), *events, shared], axis=2
    )
    counts = scales.shape[2], tilts.shape[2]
    powers = np.repeat(POWERS, [*counts, loadings.shape[2] - sum(counts) - SHAPE_SIZE])
    own = (days / OWN_DAYS) ** -OWN_POWER + days / LONG_OWN_DAYS
    return Design(np.outer(offsets, LEVEL), loadings, powers, own)


def _crossed(in_time: Floats, in_shape: Floats) -> Floats:
    """Every product of a function of maturity and one of the score, by expiry and parameter."""
    products = in_time[:, None, :, None] * in_shape[None, :, None, :]
    return products.reshape(len(in_time), SHAPE_SIZE, -1)
