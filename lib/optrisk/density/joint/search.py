"""Fit one chain under each member of the prior that its quotes support."""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.compiled import kernel
from optrisk.density.joint.basis import CENTRE, SCORES, STEP
from optrisk.density.joint.gaussian import plus, variances
from optrisk.density.joint.noise import (
    Noise,
    NoisePrior,
    error_variances,
    noise_penalty,
    revised_noise,
)
from optrisk.density.joint.prior import Mixture, Prior, member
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
from optrisk.density.joint.start import central_vol, first_parameters, smile
from optrisk.pricing.black import implied_total_vol

MOST_MEMBERS = 4
HOPELESS = 6.0  # A member this far behind the best, in log evidence, is not fitted.


@kernel
def _model_vols(point: Point, quotes: Quotes, total_vol: float) -> Floats:
    """The Black volatility at each strike; far out, where prices vanish, that of the one before."""
    vols = np.empty(len(quotes.strikes))
    for k in range(len(vols)):
        vol = implied_total_vol(point.puts[k], point.curve.forward, quotes.strikes[k], False)
        inside = 8 < point.places[k] < len(point.curve.x) - 8
        vols[k] = total_vol = vol if inside and vol > 0.0 else total_vol
    return vols


@kernel
def _settle(
    mode: Mode, quotes: Quotes, noise_prior: NoisePrior, noise: Noise, prior: Prior, tolerance: float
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


@kernel
def _lead(
    quotes: Quotes,
    market: Market,
    noise_prior: NoisePrior,
    noise: Noise,
    prior: Prior,
    total_vol: float,
) -> tuple[Mode, Noise]:
    """Fit the loosest member, first to blurred quotes so that no sound one is taken for stale."""
    scores, log_vols, doubts = smile(quotes, error_variances(quotes, noise_prior, noise, 0.0))
    nodes = min(2 * CENTRE + 1 + int(3 * total_vol / STEP), len(SCORES))
    start = first_parameters(scores, log_vols, doubts, prior.mean, prior.precision)
    point = point_at(start, nodes, quotes)
    jacobian = jacobian_at(point)
    for blur in (0.15, 0.02, 0.0):
        variance = error_variances(quotes, noise_prior, noise, blur)
        mode = find_mode(point, jacobian, quotes, variance, noise.stale, prior, 0.5)
        point, jacobian = mode.point, mode.jacobian
        if market.american and blur == 0.02:
            revise_premia(quotes, _model_vols(point, quotes, total_vol), market, 0.3)
    return _settle(mode, quotes, noise_prior, noise, prior, 0.2)


@kernel
def rough_total_vol(quotes: Quotes, noise_prior: NoisePrior, noise: Noise) -> float:
    """The volatility near the money, or NaN if fewer than two quotes have a clear time value."""
    _, log_vols, doubts = smile(quotes, error_variances(quotes, noise_prior, noise, 0.0))
    return central_vol(log_vols, doubts) if len(log_vols) > 1 else math.nan


@kernel
def search(
    quotes: Quotes,
    market: Market,
    mixture: Mixture,
    noise_prior: NoisePrior,
    noise: Noise,
    total_vol: float,
    debug: Floats,
) -> tuple[list[Mode], Floats]:
    """Fits under the most promising members, and the log evidence of each (-inf if it failed)."""
    loosest = member(mixture, np.int64(0), total_vol)
    lead, noise = _lead(quotes, market, noise_prior, noise, loosest, total_vol)
    information, pull = normal_equations(lead.point, lead.jacobian, quotes, lead.missed)
    count, parameters = len(mixture.means), lead.point.parameters
    hopes, steps = np.empty(count), np.empty(mixture.means.shape)
    for index in range(count):
        prior = member(mixture, index, total_vol)
        step, _, _, hopes[index] = newton_step(parameters, information, pull, prior)
        for m in range(len(step)):
            steps[index, m] = step[m]
    hopes[0] = -math.inf if not math.isfinite(hopes[0]) else hopes[0]
    debug[0], debug[1], debug[2] = noise
    modes, evidence = [lead], np.empty(MOST_MEMBERS + 1)
    evidence[0] = lead.log_evidence - noise_penalty(noise_prior, noise) if lead.converged else -math.inf
    best_hope = hopes[0]
    debug[8] = evidence[0]
    for _ in range(MOST_MEMBERS):
        index = np.int64(1)
        for other in range(2, count):
            if hopes[other] > hopes[index]:
                index = other
        if not hopes[index] > best_hope - HOPELESS:
            break
        prior = member(mixture, index, total_vol)
        point = point_at(plus(parameters, 1.0, steps[index]), len(lead.point.curve.x), quotes)
        jacobian = jacobian_at(point)
        variance = error_variances(quotes, noise_prior, noise, 0.0)
        mode = find_mode(point, jacobian, quotes, variance, noise.stale, prior, 0.3)
        debug[3] += mode.steps + 1
        mode, own = _settle(mode, quotes, noise_prior, noise, prior, 0.01)
        debug[3] += mode.steps
        log_evidence = mode.log_evidence - noise_penalty(noise_prior, own)
        evidence[len(modes)] = log_evidence if mode.converged else -math.inf
        debug[8 + index] = evidence[len(modes)]
        debug[4] += 1
        modes.append(mode)
        if mode.converged:
            best_hope = max(best_hope, hopes[0] + log_evidence - evidence[0]) if lead.converged else best_hope
        hopes[index] = -math.inf
    return modes, evidence[: len(modes)]
