"""The prior: a mixture of Gaussian processes for the log scale and the log tilt."""

import math
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats
from optrisk.compiled import kernel
from optrisk.density.joint.basis import FIRST_TILT, SCALE_KNOTS, SIZE, TILT_KNOTS


class Prior(NamedTuple):
    mean: Floats
    precision: Floats
    log_weight: float  # Of this member of the mixture, plus half the log determinant of precision.


class Mixture(NamedTuple):
    """A `Prior` in each row. The first is the loosest, and leads the search."""

    means: Floats
    precisions: Floats
    log_weights: Floats


def _bell(knots: Floats, length: float) -> Floats:
    return np.exp(-0.5 * (np.subtract.outer(knots, knots) / length) ** 2)


def _member(weight, left, right, skew, smile, wiggle, length, tilt, tilt_length, tilt_reach):
    z = SCALE_KNOTS
    lean, bowl = -2.5 * np.tanh(z / 2.5), 2 * (1 - np.exp(-0.5 * np.log1p(z**2 / 2.5)))
    mean, covariance = np.zeros(SIZE), np.eye(SIZE)
    mean[1:FIRST_TILT] = left * lean + right * bowl
    envelope = np.sqrt(0.3 + 0.7 * bowl**2)
    covariance[1:FIRST_TILT, 1:FIRST_TILT] = (
        9.0
        + skew**2 * np.outer(lean, lean)
        + smile**2 * np.outer(bowl, bowl)
        + wiggle**2 * np.outer(envelope, envelope) * (_bell(z, length) + 1e-3 * np.eye(len(z)))
    )
    window = np.exp(-0.5 * (TILT_KNOTS / tilt_reach) ** 2)
    shape = np.outer(window, window) * _bell(TILT_KNOTS, tilt_length)
    covariance[FIRST_TILT:, FIRST_TILT:] = tilt**2 * (shape + 1e-3 * np.eye(len(window)))
    precision = np.linalg.inv(covariance)
    log_weight = math.log(weight) + 0.5 * np.linalg.slogdet(precision)[1]
    precision[0, 0] = 1e-6
    return mean, precision, log_weight


def mixture(members):
    return Mixture(*(np.array(column) for column in zip(*(_member(*m) for m in members), strict=True)))


MEMBERS = [
    (0.02, 0.1, 0.3, 0.2, 0.5, 0.4, 1.0, 0.4, 0.4, 9),
    (0.03, 0.0, 0.0, 0.002, 0.002, 0.002, 2.0, 0.001, 1.0, 9),
    (0.3, 0.08, 0.15, 0.08, 0.15, 0.05, 1.5, 0.003, 1.0, 9),
    (0.3, 0.2, 0.45, 0.15, 0.25, 0.15, 1.5, 0.01, 0.6, 9),
    (0.2, 0.2, 0.6, 0.2, 0.35, 0.35, 1.1, 0.05, 0.5, 9),
    (0.08, 0.0, 0.0, 0.1, 0.3, 0.15, 1.5, 0.7, 0.7, 9),
]
MIXTURE = mixture(MEMBERS)


@kernel
def member(mixture: Mixture, index: int, total_vol: float) -> Prior:
    """One member for a chain. Smiles flatten as total volatility grows, and so does the scale."""
    flatten = math.sqrt(1 + (total_vol / 1.0) ** 2)
    mean, precision = mixture.means[index].copy(), mixture.precisions[index].copy()
    for m in range(1, FIRST_TILT):
        mean[m] = math.log(total_vol) + mean[m] / flatten
        for k in range(1, FIRST_TILT):
            precision[m, k] *= flatten**2
    return Prior(mean, precision, mixture.log_weights[index])
