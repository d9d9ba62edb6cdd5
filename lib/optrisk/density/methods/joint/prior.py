"""The prior: a mixture of Gaussian processes for the log scale and the log tilt, with or
without a point mass."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats, Ints
from optrisk.density.methods.joint.basis import FIRST_TILT, SCALE_KNOTS, SIZE, TILT_KNOTS, padded
from optrisk.density.methods.joint.compiling import vectorised
from optrisk.density.methods.joint.gaussian import zero_table
from optrisk.density.methods.joint.mass import SIZE_WITH_MASS
from optrisk.density.methods.joint.rows import row_of, set_row
from optrisk.numerics.gaussian_process import bells

SHAPE_SCORES = np.array([-4.5, -3.0, -1.5, 0.0, 1.5, 3.0, 4.5])
LEVEL_DEVIATION = 3.0  # The level of the log scale is left to the quotes.
FLATTENING_VOL = 0.8  # Smiles flatten as total volatility passes this.
TAIL_SCALE = 0.9  # The ceiling on the scale from TAIL_SCORE on, unless the chain's own is higher.
TAIL_SCORE, TAIL_MARGIN = 3.5, 1.1  # The chain's own is this multiple of its total volatility.
CEILING_RISE, MOST_SQUARE = 0.6, 3.0  # Below TAIL_SCORE it rises with the squared distance.
SHAPE_LENGTH = 1.8  # Of the bells that interpolate a shape's mean between `SHAPE_SCORES`.
CALM_POWER = 6  # Of the volatility, to which a calm stock's odds of default are in proportion.
LEAN_REACH = 2.5  # The score beyond which a shape's added slope levels off.
LEAN = LEAN_REACH * np.tanh(SCALE_KNOTS / LEAN_REACH)
# Among expiries. A wide tilt can do what the scale does, and prices are then far from linear.
MOST_SHARED_TILT = 0.03
FREE_FORWARD = 1e-6  # A precision that leaves the forward to the prior that the solver gives it.


@dataclass(frozen=True)
class Shape:
    """One kind of smile. Lengths are in scores."""

    log_scale: tuple[float, ...]  # Its mean at `SHAPE_SCORES`, less that at the money.
    weight: float
    strength: float  # The standard deviation of a factor on the mean,
    lean: float  # and of a slope added to it.
    bends: tuple[float, ...]  # The scale's process: deviation at scores -3, 0 and 3, and length.
    tilt: tuple[float, float]  # The tilt's process: deviation and length.


# docs/joint.md says where these come from. The first is the loosest.
# fmt: off
SHAPES = [
    Shape((1.3, 1.2, 0.6, 0, -0.1, 0.3, 0.5), 0.04,  # Anything
          0.4, 0.2, (0.6, 0.3, 0.7, 1), (0.4, 0.4)),
    Shape((0, 0, 0, 0, 0, 0, 0), 0.05,  # Lognormal
          0, 0.002, (0.002, 0.002, 0.002, 2), (0.001, 1)),
    Shape((0.45, 0.35, 0.15, 0, -0.05, 0, 0.05), 0.15,  # Slight skew
          0.5, 0.06, (0.05, 0.02, 0.06, 1.8), (0.003, 1)),
    Shape((1.05, 0.8, 0.4, 0, -0.05, 0.2, 0.45), 0.18,  # Smooth smile
          0.4, 0.12, (0.11, 0.045, 0.17, 1.6), (0.003, 1)),
    Shape((1, 0.95, 0.35, 0, 0, 0.4, 0.5), 0.1,  # Jumps
          0.4, 0.1, (0.35, 0.06, 0.35, 0.85), (0.02, 0.5)),
    Shape((2.05, 1.85, 1.1, 0, -0.5, 0, 0.6), 0.08,  # Index
          0.1, 0.08, (0.2, 0.04, 0.35, 1), (0.02, 0.5)),
    Shape((2.3, 2, 0.8, 0, -0.35, 0.7, 1.3), 0.08,  # Large stock
          0.08, 0.05, (0.3, 0.03, 0.3, 1), (0.02, 0.5)),
    Shape((1.7, 1.7, 0.45, 0, -0.1, 0.7, 0.9), 0.1,  # Rare jumps
          0.3, 0.08, (0.55, 0.05, 0.3, 0.8), (0.02, 0.5)),
    Shape((1.75, 1.45, 0.7, 0, -0.2, 0.2, 0.4), 0.12,  # Uneven skew
          0.3, 0.18, (0.4, 0.08, 0.35, 1.2), (0.06, 0.5)),
    Shape((0.15, 0.15, 0.1, 0, -0.05, -0.15, -0.2), 0.1,  # Humps
          0.1, 0.06, (0.18, 0.08, 0.16, 1.4), (1, 0.85)),
]
# fmt: on


@dataclass(frozen=True)
class MassKind:
    """One kind of point mass. Each pair is the mean and deviation of one of its parameters."""

    weight: float  # Against a fit without a mass.
    calm_vol: float  # The weight is halved at this volatility a year, and falls fast below it.
    least_sign: float  # It is tried where its `mass_start.Hint` has a greater sign.
    least_chance: float  # A fit with a smaller mass only patches over stale quotes, and is dropped.
    lead: int  # The body's shape that leads the search,
    most_shapes: int  # and how many may be fitted.
    log_odds: tuple[float, float]
    log_ratio: tuple[float, float]
    log_width: tuple[float, float]


SMOOTH, DEFAULT, OFFER = range(3)
# fmt: off
MASS_KINDS = [
    MassKind(1.0, 0.0, 0.0, 0.0, 0, 5,  # No mass, and so no such parameters
             (0, 1), (0, 1), (0, 1)),
    MassKind(3.0, 0.45, 0.015, 0.01, 2, 4,  # Default: a chance near 5%, and little left
             (-2.9, 1.0), (math.log(0.005), 1.2), (math.log(0.2), 0.01)),
    MassKind(0.05, 0.0, 2.5, 0.45, 2, 4,  # Offer: near 80%, and a third above a failed deal
             (1.3, 1.1), (0.3, 0.25), (math.log(0.004), 1.3)),
]
# fmt: on


class Prior(NamedTuple):
    """One shape's prior for one chain's parameters."""

    mean: Floats
    precision: Floats  # A table of `rows`.
    log_weight: float  # Of the shape, plus half the log determinant of its precision.
    ceiling: Floats  # A parameter above it is pushed back hard.


class Mixture(NamedTuple):
    """A row for each shape, before the chain's volatility is known."""

    means: Floats
    precisions: Floats
    log_weights: Floats
    # A row for each kind of mass.
    mass_means: Floats
    mass_deviations: Floats
    mass_weights: Floats
    calm_vols: Floats
    least_signs: Floats
    least_chances: Floats
    leads: Ints
    most_shapes: Ints


def process(knots: Floats, length: float) -> Floats:
    """Squared-exponential correlations, with a nugget that keeps them invertible."""
    return bells(knots, knots, length) + 1e-3 * np.eye(len(knots))


def precision_of(covariance: Floats) -> Floats:
    """Exactly symmetric, or else the huge terms of a tight prior's evidence would not cancel."""
    inverse = np.linalg.inv(covariance)
    return 0.5 * (inverse + inverse.mT)


def gaussian_of(shape: Shape) -> tuple[Floats, Floats, float]:
    """Mean, precision and log weight."""
    scales, tilts = slice(1, FIRST_TILT), slice(FIRST_TILT, SIZE)
    mean, covariance = np.zeros(SIZE), np.eye(SIZE)
    within = np.clip(SCALE_KNOTS, SHAPE_SCORES[0], SHAPE_SCORES[-1])
    heights = np.linalg.solve(bells(SHAPE_SCORES, SHAPE_SCORES, SHAPE_LENGTH), shape.log_scale)
    mean[scales] = bells(within, SHAPE_SCORES, SHAPE_LENGTH) @ heights
    deviation = np.interp(SCALE_KNOTS, [-3, 0, 3], shape.bends[:3])
    covariance[scales, scales] = (
        LEVEL_DEVIATION**2
        + shape.strength**2 * np.outer(mean[scales], mean[scales])
        + shape.lean**2 * np.outer(LEAN, LEAN)
        + np.outer(deviation, deviation) * process(SCALE_KNOTS, shape.bends[3])
    )
    covariance[tilts, tilts] = shape.tilt[0] ** 2 * process(TILT_KNOTS, shape.tilt[1])
    precision = precision_of(covariance)
    precision[0, 0] = FREE_FORWARD
    return mean, precision, math.log(shape.weight) - 0.5 * np.linalg.slogdet(covariance)[1]


def _mixture() -> Mixture:
    means, precisions, log_weights = zip(*map(gaussian_of, SHAPES), strict=True)
    pairs = np.array([(kind.log_odds, kind.log_ratio, kind.log_width) for kind in MASS_KINDS])
    return Mixture(
        np.array(means),
        padded(np.array(precisions)),
        np.array(log_weights),
        pairs[:, :, 0].copy(),
        pairs[:, :, 1].copy(),
        np.array([kind.weight for kind in MASS_KINDS]),
        np.array([kind.calm_vol for kind in MASS_KINDS]),
        np.array([kind.least_sign for kind in MASS_KINDS]),
        np.array([kind.least_chance for kind in MASS_KINDS]),
        np.array([kind.lead for kind in MASS_KINDS]),
        np.array([kind.most_shapes for kind in MASS_KINDS]),
    )


MIXTURE = _mixture()


@vectorised
def mass_log_weight(mixture: Mixture, kind: int, vol: float) -> float:
    """Calm stocks seldom default, so their quotes must say more before it is believed."""
    return math.log(
        mixture.mass_weights[kind] / (1 + (mixture.calm_vols[kind] / vol) ** CALM_POWER)
    )


@vectorised
def ceiling_for(total_vol: float, size: int) -> Floats:
    """It keeps the right tail light enough for a fourth moment: without it, a row of penny bids on
    far calls is extrapolated to a skewness in the thousands."""
    ceiling = np.full(size, math.inf)
    tail_level = math.log(max(TAIL_SCALE, TAIL_MARGIN * total_vol))
    for m in range(1, FIRST_TILT):
        distance = max(TAIL_SCORE - SCALE_KNOTS[m - 1], 0.0)
        ceiling[m] = tail_level + CEILING_RISE * min(distance**2, MOST_SQUARE)
    return ceiling


@vectorised
def prior_for(mixture: Mixture, shape: int, kind: int, total_vol: float) -> Prior:
    """Centre a shape on the body's volatility, and add a kind of mass."""
    flattening = math.hypot(1.0, total_vol / FLATTENING_VOL)
    size = SIZE if kind == SMOOTH else SIZE_WITH_MASS
    mean, precision, shapes = np.zeros(size), zero_table(size), mixture.precisions[shape]
    for m in range(SIZE):
        mean[m], factor = mixture.means[shape, m], flattening**2 if 0 < m < FIRST_TILT else 1.0
        set_row(precision, m, factor * row_of(shapes, m))  # Scale and tilt are independent.
    log_weight = mixture.log_weights[shape] + (FIRST_TILT - 1) * math.log(flattening)
    for m in range(SIZE, size):
        deviation = mixture.mass_deviations[kind, m - SIZE]
        mean[m], precision[m, m] = mixture.mass_means[kind, m - SIZE], 1 / deviation**2
        log_weight -= math.log(deviation)
    for m in range(1, FIRST_TILT):
        mean[m] = math.log(total_vol) + mean[m] / flattening
    return Prior(mean, precision, log_weight, ceiling_for(total_vol, size))
