"""What a day's other expiries predict of each one, with prices taken as linear in the parameters.

The expiries meet only in a fixed number of shared weights, so the cost is linear in their number.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import softmax

from optrisk.arrays import Bools, Floats
from optrisk.density.methods.joint.surface_prior import (
    DRIFT_SIZES,
    OWN,
    OWN_SIZES,
    SHAPE_SIZE,
    SHARED_COVARIANCES,
    SHARED_LOG_WEIGHTS,
    SHARED_MEANS,
    SHARED_PRECISIONS,
    Design,
)

LEAST_INFORMATION = 1e-5  # About a direction, over that of the smallest own part.
HOPELESS = 4.0  # The log evidence by which a size falls short, beyond which no further is tried.
_OWN_ROOT = np.linalg.cholesky(OWN)
_OWN_INVERSE_ROOT = np.linalg.inv(_OWN_ROOT)
_SHAPE = slice(-SHAPE_SIZE - 1, None)  # In a quadratic form: the shared shape, and the constant.


class Readings(NamedTuple):
    """Each expiry's quotes, as `values = rows @ (parameters - offsets) + noise`, with unit noise.

    The expiry's own part adds `own` times its size to the noise's variance, and leaves the
    readings independent. `table` has the rows in terms of the shared weights, then the values.
    """

    rows: Floats
    values: Floats
    own: Floats
    table: Floats


class Sizes(NamedTuple):
    """What the quotes choose of the prior."""

    own: float
    variances: Floats  # Of the shared weights, but for the shape's.
    shape: Floats  # The shared shape's prior, as a quadratic form.


def readings_of(
    parameters: Floats, information: Floats, gradient: Floats, design: Design, trusted: Bools
) -> Readings:
    """From each expiry's quadratic likelihood about `parameters`. The forward is integrated out."""
    information = np.tril(information) + np.tril(information, -1).mT
    with_forward = information[:, 1:, 0] / information[:, :1, 0]
    gradient = gradient[:, 1:] - with_forward * gradient[:, :1]
    information = information[:, 1:, 1:] - with_forward[:, :, None] * information[:, None, 1:, 0]
    own, vectors = np.linalg.eigh(_OWN_ROOT.T @ information @ _OWN_ROOT)
    is_read = (own > LEAST_INFORMATION) & trusted[:, None]
    kept = slice(-max(is_read.sum(axis=1).max(), 1), None)
    own, is_read, vectors = (own * is_read)[:, kept], is_read[:, kept], vectors[:, :, kept].mT
    rows = np.sqrt(own)[:, :, None] * (vectors @ _OWN_INVERSE_ROOT)
    steps = is_read * np.matvec(vectors, gradient @ _OWN_ROOT) / np.sqrt(own + ~is_read)
    values = np.matvec(rows, parameters[:, 1:] - design.offsets) + steps
    table = np.column_stack([np.vstack(rows @ design.loadings), values.ravel()])
    return Readings(rows, values, own * design.own[:, None], table)


def _form(mean: Floats, precision: Floats) -> Floats:
    """Q, where (v, -1)' Q (v, -1) = (v - mean)' precision (v - mean) + 1, and so has a factor."""
    bordered = np.column_stack([np.eye(len(mean)), mean])
    form = bordered.T @ precision @ bordered
    form[-1, -1] += 1
    return form


def _averaged(chances: Floats) -> Floats:
    """The Gaussian with the mean and covariance of this mixture of shapes."""
    mean = chances @ SHARED_MEANS
    gaps = SHARED_MEANS - mean
    covariance = np.tensordot(chances, SHARED_COVARIANCES, 1) + (chances * gaps.T) @ gaps
    return _form(mean, np.linalg.inv(covariance))


_EACH_SHAPE = np.array(list(map(_form, SHARED_MEANS, SHARED_PRECISIONS)))
_ANY_SHAPE = _averaged(np.full(len(SHARED_MEANS), 1 / len(SHARED_MEANS)))


def _likelihood(readings: Readings, own: float) -> Floats:
    """As a quadratic form in the shared weights."""
    whitened = readings.table / np.sqrt(1 + own * readings.own).reshape(-1, 1)
    return whitened.T @ whitened


def _posterior_factor(likelihood: Floats, variances: Floats, shape: Floats) -> Floats:
    form, others = likelihood.copy(), np.arange(len(likelihood) - len(shape))
    form[others, others] += 1 / variances
    form[_SHAPE, _SHAPE] += shape
    lower, failed = lapack.dpotrf(form.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the expiries cannot be pooled")
    return lower


def _log_integral(lower: Floats) -> Floats:
    """Of exp(-form / 2) over the weights, up to a constant, from the form's factor."""
    diagonal = np.diagonal(lower, axis1=-2, axis2=-1)
    return -np.log(diagonal[..., :-1]).sum(axis=-1) - 0.5 * diagonal[..., -1] ** 2


def sizes_for(readings: Readings, design: Design) -> Sizes:
    """The own size, then the drift's, and then the shape: each averaged by its evidence."""
    likelihood = cache(partial(_likelihood, readings))

    @cache
    def fit(own: float, drift: float) -> tuple[float, Floats]:
        variances = drift**design.powers
        lower = _posterior_factor(likelihood(own), variances, _ANY_SHAPE)
        occam = np.log1p(own * readings.own).sum() + np.log(variances).sum()
        return float(_log_integral(lower)) - 0.5 * occam, lower[_SHAPE, _SHAPE]

    best_own, own = _chosen(OWN_SIZES, lambda size: fit(size, DRIFT_SIZES[-2])[0])
    best_drift, drift = _chosen(DRIFT_SIZES[::-1], lambda size: fit(best_own, size)[0])
    of_shape = fit(best_own, best_drift)[1]
    shapes = np.linalg.cholesky(of_shape @ of_shape.T - _ANY_SHAPE + _EACH_SHAPE)
    shape = _averaged(softmax(SHARED_LOG_WEIGHTS + _log_integral(shapes)))
    return Sizes(own, drift**design.powers, shape)


def _chosen(sizes: Floats, log_evidence: Callable[[float], float]) -> tuple[float, float]:
    """The likeliest of `sizes`, and their posterior mean. They are tried in turn."""
    tried: list[float] = []
    for size in sizes:
        tried.append(log_evidence(size))
        if tried[-1] < max(tried) - HOPELESS:
            break
    return sizes[np.argmax(tried)], softmax(tried) @ sizes[: len(tried)]


def predictions(readings: Readings, design: Design, sizes: Sizes) -> tuple[Floats, Floats]:
    """The mean and covariance of each expiry's parameters, given all readings but its own."""
    likelihood = _likelihood(readings, sizes.own)
    lower = _posterior_factor(likelihood, sizes.variances, sizes.shape)
    inverse = lapack.dtrtri(lower[:-1, :-1], lower=True)[0]
    loadings = design.loadings.reshape(-1, len(inverse))
    roots = blas.dtrmm(1.0, inverse, loadings.T, lower=True).T.reshape(design.loadings.shape)
    means, covariances = roots @ lower[-1, :-1], roots @ roots.mT
    # Take its own readings out again.
    rows, noise = readings.rows, 1 + sizes.own * readings.own
    cross = rows @ covariances
    gains = np.linalg.solve(noise[:, :, None] * np.eye(noise.shape[1]) - cross @ rows.mT, cross).mT
    means -= np.matvec(gains, readings.values - np.matvec(rows, means))
    own = sizes.own * design.own[:, None, None] * OWN
    return design.offsets + means, covariances + gains @ cross + own
