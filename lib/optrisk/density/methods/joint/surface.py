"""Fit a day's expiries together: each again, with what the others predict of it as its prior."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.special import expit

from optrisk.arrays import Bools, Floats
from optrisk.density.events import Announcements
from optrisk.density.methods.joint.basis import SIZE, padded
from optrisk.density.methods.joint.expiry import Expiry, Likelihood
from optrisk.density.methods.joint.noise import Noise
from optrisk.density.methods.joint.pooling import (
    Readings,
    Sizes,
    predictions,
    readings_of,
    sizes_for,
)
from optrisk.density.methods.joint.prior import (
    DEFAULT,
    FREE_FORWARD,
    MIXTURE,
    OFFER,
    SMOOTH,
    mass_log_weight,
    precision_of,
)
from optrisk.density.methods.joint.screening import PRICE
from optrisk.density.methods.joint.surface_prior import LEVEL, SCALES, Design, design_for
from optrisk.density.term_structure import TermStructure
from optrisk.market.tables import DAYS_PER_YEAR

FOLLOWING_LOG_ODDS = 3.0  # That an expiry follows its neighbours, before its quotes are seen.
OUTLIER_ROUNDS = 3
MOST_STALE = 0.3  # An expiry with a greater share of stale quotes tells the others nothing.
FIRST_VARIANCE_ERROR = 0.03  # Of the square of an expiry's first guess at its volatility.
MASS_DOUBT = 2.0  # Taken off the log odds of a point mass: pooled smooth fits explain more.
NOISE_QUOTES = 30.0  # How many of an expiry's own quotes the day's noise is worth.
FLATNESS, FLAT_LOG_ODDS = 0.85, 1.0  # Of flat errors, and their odds: residuals look rounder.


def pool(expiries: Sequence[Expiry], announcements: Announcements) -> None:
    """Give each of the `expiries`, by rising maturity, a fit beside the others and its weight."""
    for expiry in expiries:
        expiry.restart()
    if len(expiries) < 2:
        return
    smooth = 1 - _mass_chances(expiries)
    is_sound = np.array([expiry.noise.stale < MOST_STALE for expiry in expiries])
    trusted = is_sound & (smooth > 0.5)
    if trusted.sum() < 2:
        return
    likelihoods = [expiry.likelihood() for expiry in expiries]
    scales = np.mean([one.parameters[1:] for one in compress(likelihoods, trusted)], axis=0)
    design = _design(expiries, announcements, (scales - scales[SCALES // 2]) * LEVEL)
    alone = np.array([expiry.log_evidence() for expiry in expiries])
    for _ in range(OUTLIER_ROUNDS):
        readings = _readings(likelihoods, design, trusted)
        sizes = sizes_for(readings, design)
        log_odds = FOLLOWING_LOG_ODDS + _refit(expiries, readings, design, sizes) - alone
        likelihoods = [expiry.likelihood() for expiry in expiries]
        outliers = _worst_of_runs(log_odds, trusted)
        trusted &= ~outliers
        if trusted.sum() < 2 or not outliers.any():
            break
    for expiry, own_odds in zip(expiries, log_odds, strict=True):
        expiry.log_odds = own_odds
    if trusted.sum() < 2:
        return
    readings = _readings(_with_shared_noise(expiries, likelihoods, trusted), design, trusted)
    has_converged = np.isfinite(_refit(expiries, readings, design, sizes))
    for expiry, weight in zip(expiries, smooth * expit(log_odds) * has_converged, strict=True):
        expiry.pooled = weight


def _mass_chances(expiries: Sequence[Expiry]) -> Floats:
    """The chance that each expiry has a point mass, which later ones then have too."""
    chances = np.zeros(len(expiries))
    smooth = np.array([expiry.log_evidence(SMOOTH) for expiry in expiries])
    for kind in (DEFAULT, OFFER):
        found = np.array([expiry.log_evidence(kind) for expiry in expiries])
        first = 1 + int(np.flatnonzero(np.isinf(found)).max(initial=-1))
        if first < len(expiries):
            vols = [one.total_vol / np.sqrt(one.terms.years) for one in expiries[first:]]
            priors = np.array([mass_log_weight(MIXTURE, kind, vol) for vol in vols])
            factor = (found[first:] - smooth[first:] - priors).sum()
            chances[first:] = np.fmax(chances[first:], expit(priors.mean() + factor - MASS_DOUBT))
    return np.where(np.isinf(smooth), 1.0, chances)


def _design(expiries: Sequence[Expiry], announcements: Announcements, typical: Floats) -> Design:
    days = np.array([expiry.terms.years * DAYS_PER_YEAR for expiry in expiries])
    variances = np.array([expiry.total_vol**2 for expiry in expiries])
    errors = np.full(len(days), FIRST_VARIANCE_ERROR)
    terms = TermStructure(days, variances, errors, *announcements)
    variances = terms.smoothed()
    shares = terms.event_shares(days, variances)
    return design_for(days, np.sqrt(variances), shares, typical)


def _readings(likelihoods: Sequence[Likelihood], design: Design, trusted: Bools) -> Readings:
    quadratics = (np.array([one[part] for one in likelihoods]) for part in range(3))
    parameters, information, gradient = quadratics
    return readings_of(parameters, information[:, :, :SIZE].mT, gradient, design, trusted)


def _refit(expiries: Sequence[Expiry], readings: Readings, design: Design, sizes: Sizes) -> Floats:
    """The log evidence of each expiry's quotes, given the others'."""
    means, precisions = np.zeros((len(expiries), SIZE)), np.zeros((len(expiries), SIZE, SIZE))
    means[:, 1:], covariances = predictions(readings, design, sizes)
    precisions[:, 0, 0], precisions[:, 1:, 1:] = FREE_FORWARD, precision_of(covariances)
    log_weights = -0.5 * np.linalg.slogdet(covariances)[1]
    return np.array(list(map(Expiry.refit, expiries, means, padded(precisions), log_weights)))


def _worst_of_runs(log_odds: Floats, trusted: Bools) -> Bools:
    """The trusted expiries that do not follow the others. An outlier spoils the predictions of
    those beside it too, so only the worst of adjacent ones counts."""
    own, outliers = log_odds[trusted], np.zeros(len(log_odds), bool)
    padded = np.concatenate([[np.inf], own, [np.inf]])
    outliers[trusted] = (own < 0) & (own <= np.minimum(padded[:-2], padded[2:]))
    return outliers


def _with_shared_noise(
    expiries: Sequence[Expiry], normal: list[Likelihood], trusted: Bools
) -> list[Likelihood]:
    """Centre each expiry's noise on the day's, and make it flat if the day's residuals are."""
    noises = np.array([expiry.noise for expiry in expiries])[trusted]
    varying, constant, _ = np.exp(np.log(noises).mean(axis=0))
    for expiry in expiries:
        prior, noise = expiry.noise_prior, expiry.noise
        # Rounding to a tick is a second error, and the sum of two is nearer to normal.
        share = 1 / (1 + noise.constant * prior.constant / (noise.varying * prior.varying + 1e-300))
        expiry.quotes.flatness[:] = FLATNESS * share**2 * (expiry.quotes.kind == PRICE)
        if expiry.quotes.has_spreads:
            expiry.noise_prior = prior._replace(
                varying=prior.varying * varying,
                constant=prior.constant * constant,
                weight=prior.weight + NOISE_QUOTES,
            )
            expiry.noise = Noise(noise.varying / varying, noise.constant / constant, noise.stale)
    flat = [expiry.likelihood() for expiry in expiries]
    gains = np.array([one.loss - other.loss for one, other in zip(normal, flat, strict=True)])
    if FLAT_LOG_ODDS + gains[trusted].sum() > 0:
        return flat
    for expiry in expiries:
        expiry.quotes.flatness[:] = 0.0
    return normal
