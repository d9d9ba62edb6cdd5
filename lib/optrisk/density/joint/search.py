"""Fit one chain under each shape of the prior that its quotes support."""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.joint.basis import CENTRE, SCORES, STEP
from optrisk.density.joint.compiling import inlined, internal
from optrisk.density.joint.gaussian import variances
from optrisk.density.joint.noise import (
    Noise,
    NoisePrior,
    error_variances,
    noise_penalty,
    revised_noise,
)
from optrisk.density.joint.prior import Mixture, Prior, prior_for
from optrisk.density.joint.quotes import Market, Quotes, revise_premia
from optrisk.density.joint.solver import (
    Mode,
    Point,
    find_mode,
    jacobian_at,
    newton_step,
    normal_equations,
    point_at,
)
from optrisk.density.joint.start import first_parameters
from optrisk.pricing.black import implied_total_vol

BLURS = (0.15, 0.02, 0.0)  # Shares of each time value that count as noise, in turn.
MOST_SHAPES = 5
HOPELESS = 6.0  # A shape this far behind the best, in log evidence, is not fitted.


@internal
def _model_vols(point: Point, quotes: Quotes, total_vol: float) -> Floats:
    """The Black volatility at each strike; far out, where prices vanish, that of the one before."""
    vols = np.empty(len(quotes.strikes))
    for k in range(len(vols)):
        vol = implied_total_vol(point.puts[k], point.curve.forward, quotes.strikes[k], False)
        inside = 8 < point.places[k] < len(point.curve.x) - 8
        vols[k] = total_vol = vol if inside and vol > 0.0 else total_vol
    return vols


@inlined
def _settle(
    mode: Mode,
    quotes: Quotes,
    noise_prior: NoisePrior,
    noise: Noise,
    prior: Prior,
    tolerance: float,
) -> tuple[Mode, Noise]:
    """Estimate the noise and refit, in turn, until the noise stays put."""
    for _ in range(8):
        before = noise
        doubts = variances(mode.lower, mode.jacobian)
        noise = revised_noise(quotes, noise_prior, noise, mode.missed, doubts)
        variance = error_variances(quotes, noise_prior, noise, 0.0)
        mode = find_mode(mode.point, mode.jacobian, quotes, variance, noise.stale, prior, tolerance)
        varying, constant = noise.varying / before.varying, noise.constant / before.constant
        if 0.7 < varying < 1.4 and 0.6 < constant < 1.6:
            break
    return mode, noise


@inlined
def _lead(
    quotes: Quotes,
    market: Market,
    noise_prior: NoisePrior,
    noise: Noise,
    prior: Prior,
    total_vol: float,
) -> tuple[Mode, Noise]:
    """Fit the loosest shape, first to blurred quotes so that no sound one is taken for stale."""
    nodes = min(2 * CENTRE + 1 + int(3 * total_vol / STEP), len(SCORES))
    start = first_parameters(quotes, error_variances(quotes, noise_prior, noise, 0.0), prior)
    point = point_at(start, nodes, quotes)
    jacobian = jacobian_at(point)
    for blur in BLURS:
        variance = error_variances(quotes, noise_prior, noise, blur)
        mode = find_mode(point, jacobian, quotes, variance, noise.stale, prior, 0.5)
        point, jacobian = mode.point, mode.jacobian
        if market.american and blur == BLURS[1]:
            revise_premia(quotes, _model_vols(point, quotes, total_vol), market, 0.3)
    return _settle(mode, quotes, noise_prior, noise, prior, 0.1)


@inlined
def _forecasts(
    lead: Mode, quotes: Quotes, mixture: Mixture, total_vol: float
) -> tuple[Floats, Floats]:
    """Each shape's log evidence less the lead's, and its mode, if prices were linear."""
    information, pull = normal_equations(lead.point, lead.jacobian, quotes, lead.missed)
    hopes, starts = np.empty(len(mixture.means)), np.empty(mixture.means.shape)
    for shape in range(len(hopes)):
        prior = prior_for(mixture, shape, total_vol)
        step, _, _, hopes[shape] = newton_step(lead.point.parameters, information, pull, prior)
        for m in range(len(step)):
            starts[shape, m] = lead.point.parameters[m] + step[m]
    for shape in range(len(hopes) - 1, -1, -1):
        hopes[shape] -= hopes[0]
    return hopes, starts


@inlined
def search(
    quotes: Quotes,
    market: Market,
    mixture: Mixture,
    noise_prior: NoisePrior,
    noise: Noise,
    total_vol: float,
) -> tuple[list[Mode], Floats]:
    """Fits under the most promising shapes, and the log evidence of each (-inf if it failed)."""
    loosest = prior_for(mixture, np.int64(0), total_vol)
    lead, noise = _lead(quotes, market, noise_prior, noise, loosest, total_vol)
    hopes, starts = _forecasts(lead, quotes, mixture, total_vol)
    variance = error_variances(quotes, noise_prior, noise, 0.0)
    benchmark = lead.log_evidence - noise_penalty(noise_prior, noise)
    modes, evidence = [lead], np.empty(MOST_SHAPES)
    best = evidence[0] = benchmark if lead.converged else -math.inf
    while len(modes) < MOST_SHAPES:
        shape: int | np.int64 = np.int64(1)  # A literal would compile its callee again.
        for other in range(2, len(hopes)):
            if hopes[other] > hopes[shape]:
                shape = other
        if not benchmark + hopes[shape] > best - HOPELESS:
            break
        hopes[shape] = -math.inf
        prior = prior_for(mixture, shape, total_vol)
        point = point_at(starts[shape], len(lead.point.curve.x), quotes)
        mode = find_mode(point, jacobian_at(point), quotes, variance, noise.stale, prior, 0.3)
        mode, own_noise = _settle(mode, quotes, noise_prior, noise, prior, 0.01)
        log_evidence = mode.log_evidence - noise_penalty(noise_prior, own_noise)
        evidence[len(modes)] = log_evidence if mode.converged else -math.inf
        best = max(best, evidence[len(modes)])
        modes.append(mode)
    return modes, evidence[: len(modes)]
