"""Fit one chain under each shape of the prior that its quotes support."""

import math

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.methods.joint.basis import CENTRE, SCORES, STEP, UPPER_REACH
from optrisk.density.methods.joint.compiling import inlined, internal
from optrisk.density.methods.joint.gaussian import variances
from optrisk.density.methods.joint.noise import (
    Noise,
    NoisePrior,
    error_variances,
    noise_penalty,
    revised_noise,
)
from optrisk.density.methods.joint.prior import Mixture, Prior, prior_for
from optrisk.density.methods.joint.screening import ChainTerms, Quotes, revise_premia
from optrisk.density.methods.joint.solver import (
    Mode,
    Point,
    find_mode,
    jacobian_at,
    newton_step,
    normal_equations,
    point_at,
)
from optrisk.density.methods.joint.start import first_parameters
from optrisk.pricing.black import implied_total_vol

INFLATIONS = (0.15, 0.02, 0.0)  # Shares of each time value that count as noise, in turn.
MOST_SHAPES = 5
EVIDENCE_WINDOW = 6.0  # A shape this far behind the best, in log evidence, is not fitted.
# The gain in log posterior at which a fit stops: the loosest shape's, then each other shape's.
FIRST_START, FIRST_FINISH, OTHER_START, OTHER_FINISH = 0.5, 0.1, 0.3, 0.01
NOISE_ROUNDS = 8
# The noise has settled once a round changes each part by a factor within these.
SETTLED_VARYING, SETTLED_CONSTANT = (0.7, 1.4), (0.6, 1.6)
EDGE_NODES = 8  # So near the ends of the grid, prices are too small to give a volatility.
LATTICE_SPACING = 0.3  # Deviations between the strikes whose early-exercise premia are computed.


@internal
def _model_vols(point: Point, quotes: Quotes, total_vol: float) -> Floats:
    """The Black volatility at each strike; far out, where prices vanish, that of the one before."""
    vols = np.empty(len(quotes.strikes))
    for k in range(len(vols)):
        vol = implied_total_vol(point.puts[k], point.curve.forward, quotes.strikes[k], False)
        inside = EDGE_NODES < point.places[k] < len(point.curve.x) - EDGE_NODES
        vols[k] = total_vol = vol if inside and vol > 0.0 else total_vol
    return vols


@inlined
def _fit_with_noise(
    mode: Mode,
    quotes: Quotes,
    noise_prior: NoisePrior,
    noise: Noise,
    prior: Prior,
    tolerance: float,
) -> tuple[Mode, Noise]:
    """Estimate the noise and refit, in turn, until the noise stays put."""
    for _ in range(NOISE_ROUNDS):
        before = noise
        price_variances = variances(mode.lower, mode.jacobian)
        noise = revised_noise(quotes, noise_prior, noise, mode.missed, price_variances)
        variance = error_variances(quotes, noise_prior, noise, 0.0)
        mode = find_mode(mode.point, mode.jacobian, quotes, variance, noise.stale, prior, tolerance)
        varying, constant = noise.varying / before.varying, noise.constant / before.constant
        if (
            SETTLED_VARYING[0] < varying < SETTLED_VARYING[1]
            and SETTLED_CONSTANT[0] < constant < SETTLED_CONSTANT[1]
        ):
            break
    return mode, noise


@inlined
def _first_fit(
    quotes: Quotes,
    terms: ChainTerms,
    noise_prior: NoisePrior,
    noise: Noise,
    prior: Prior,
    total_vol: float,
) -> tuple[Mode, Noise]:
    """Fit the loosest shape, with inflated noise at first, so no sound quote passes for stale."""
    nodes = min(2 * CENTRE + 1 + int(UPPER_REACH * total_vol / STEP), len(SCORES))
    start = first_parameters(quotes, error_variances(quotes, noise_prior, noise, 0.0), prior)
    point = point_at(start, nodes, quotes)
    jacobian = jacobian_at(point)
    for inflation in INFLATIONS:
        variance = error_variances(quotes, noise_prior, noise, inflation)
        mode = find_mode(point, jacobian, quotes, variance, noise.stale, prior, FIRST_START)
        point, jacobian = mode.point, mode.jacobian
        if terms.american and inflation == INFLATIONS[1]:
            revise_premia(quotes, _model_vols(point, quotes, total_vol), terms, LATTICE_SPACING)
    return _fit_with_noise(mode, quotes, noise_prior, noise, prior, FIRST_FINISH)


@inlined
def _expected_fits(
    first: Mode, quotes: Quotes, mixture: Mixture, total_vol: float
) -> tuple[Floats, Floats]:
    """Each shape's log evidence less the first fit's, and its mode, if prices were linear."""
    information, gradient = normal_equations(first.point, first.jacobian, quotes, first.missed)
    expected_evidence, starts = np.empty(len(mixture.means)), np.empty(mixture.means.shape)
    for shape in range(len(expected_evidence)):
        prior = prior_for(mixture, shape, total_vol)
        step, _, _, expected_evidence[shape] = newton_step(
            first.point.parameters, information, gradient, prior
        )
        for m in range(len(step)):
            starts[shape, m] = first.point.parameters[m] + step[m]
    for shape in range(len(expected_evidence) - 1, -1, -1):
        expected_evidence[shape] -= expected_evidence[0]
    return expected_evidence, starts


@inlined
def search(
    quotes: Quotes,
    terms: ChainTerms,
    mixture: Mixture,
    noise_prior: NoisePrior,
    noise: Noise,
    total_vol: float,
) -> tuple[list[Mode], Floats]:
    """Fits under the most promising shapes, and the log evidence of each (-inf if it failed)."""
    loosest = prior_for(mixture, np.int64(0), total_vol)
    first, noise = _first_fit(quotes, terms, noise_prior, noise, loosest, total_vol)
    expected_evidence, starts = _expected_fits(first, quotes, mixture, total_vol)
    variance = error_variances(quotes, noise_prior, noise, 0.0)
    benchmark = first.log_evidence - noise_penalty(noise_prior, noise)
    modes, evidence = [first], np.empty(MOST_SHAPES)
    best = evidence[0] = benchmark if first.converged else -math.inf
    while len(modes) < MOST_SHAPES:
        shape: int | np.int64 = np.int64(1)  # A literal would compile its callee again.
        for other in range(2, len(expected_evidence)):
            if expected_evidence[other] > expected_evidence[shape]:
                shape = other
        if not benchmark + expected_evidence[shape] > best - EVIDENCE_WINDOW:
            break
        expected_evidence[shape] = -math.inf
        prior = prior_for(mixture, shape, total_vol)
        point = point_at(starts[shape], len(first.point.curve.x), quotes)
        mode = find_mode(
            point, jacobian_at(point), quotes, variance, noise.stale, prior, OTHER_START
        )
        mode, own_noise = _fit_with_noise(mode, quotes, noise_prior, noise, prior, OTHER_FINISH)
        log_evidence = mode.log_evidence - noise_penalty(noise_prior, own_noise)
        evidence[len(modes)] = log_evidence if mode.converged else -math.inf
        best = max(best, evidence[len(modes)])
        modes.append(mode)
    return modes, evidence[: len(modes)]
