"""Fit one chain under each shape and point mass of the prior that its quotes support."""

import math
from typing import NamedTuple

import numpy as np
from numba.typed import List

from optrisk.arrays import Floats, Ints
from optrisk.density.methods.joint.basis import CENTRE, SCORES, SIZE, STEP, UPPER_REACH
from optrisk.density.methods.joint.compiling import entry, vectorised
from optrisk.density.methods.joint.gaussian import variances
from optrisk.density.methods.joint.mass_start import default_hint, hinted_parameters, offer_hint
from optrisk.density.methods.joint.noise import (
    Noise,
    NoisePrior,
    error_variances,
    noise_penalty,
    revised_noise,
)
from optrisk.density.methods.joint.prior import (
    DEFAULT,
    MOST_SHARED_TILT,
    OFFER,
    SHAPES,
    SMOOTH,
    Mixture,
    Prior,
    mass_log_weight,
    prior_for,
)
from optrisk.density.methods.joint.screening import (
    ChainTerms,
    Quotes,
    revise_premia,
    with_doubtful_premia,
)
from optrisk.density.methods.joint.solver import (
    Mode,
    Point,
    find_mode,
    jacobian_at,
    newton_step,
    normal_equations,
    point_at,
)
from optrisk.density.methods.joint.start import Smile, first_parameters
from optrisk.pricing.black import implied_total_vol

INFLATIONS = (0.15, 0.02, 0.0)  # Shares of each time value that count as noise, in turn.
EVIDENCE_WINDOW = 6.0  # A shape this far behind the best, in log evidence, is not fitted.
# The gain in log posterior at which a fit stops: the leading shape's, then each other shape's.
FIRST_START, FIRST_FINISH, OTHER_START, OTHER_FINISH = 0.5, 0.1, 0.3, 0.01
NOISE_ROUNDS = 8
# The noise has settled once a round changes each part by a factor within these.
SETTLED_VARYING, SETTLED_CONSTANT = (0.7, 1.4), (0.6, 1.6)
EDGE_NODES = 8  # So near the ends of the grid, prices are too small to give a volatility.
LATTICE_SPACING = 0.3  # Deviations between the strikes whose early-exercise premia are computed.
# A fit with a wide tilt is a poor start for pooling, unless its log evidence is so much higher.
HANDICAPS = np.array([20.0 * (shape.tilt[0] > 3 * MOST_SHARED_TILT) for shape in SHAPES])


class Searched(NamedTuple):
    modes: List
    evidence: Floats  # The log evidence of each, or -inf if it failed,
    kinds: Ints  # and its kind of mass.
    first: int  # The smooth fit from which pooling starts.
    noise: Noise  # Of the leading fit.
    converged: bool


@vectorised
def _model_vols(point: Point, quotes: Quotes, total_vol: float) -> Floats:
    """The Black volatility at each strike; far out, where prices vanish, that of the one before."""
    vols = np.empty(len(quotes.strikes))
    for k in range(len(vols)):
        vol = implied_total_vol(point.puts[k], point.forward, quotes.strikes[k], False)
        inside = EDGE_NODES < point.places[k] < len(point.curve.x) - EDGE_NODES
        vols[k] = total_vol = vol if inside and vol > 0.0 else total_vol
    return vols


@vectorised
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
        price_variances = variances(mode.upper, mode.jacobian)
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


@vectorised
def _rough_fit(
    point: Point,
    quotes: Quotes,
    terms: ChainTerms,
    noise_prior: NoisePrior,
    noise: Noise,
    prior: Prior,
    total_vol: float,
) -> Mode:
    """Fit with inflated noise at first, so that no sound quote passes for stale."""
    jacobian = jacobian_at(point, quotes.strikes)
    for inflation in INFLATIONS:
        variance = error_variances(quotes, noise_prior, noise, inflation)
        mode = find_mode(point, jacobian, quotes, variance, noise.stale, prior, FIRST_START)
        point, jacobian = mode.point, mode.jacobian
        # Only the smooth fit sets the premia, so that all fits answer to the same prices.
        if terms.american and inflation == INFLATIONS[1] and len(point.parameters) == SIZE:
            revise_premia(quotes, _model_vols(point, quotes, total_vol), terms, LATTICE_SPACING)
    return mode


@vectorised
def _expected_fits(
    lead: Mode, quotes: Quotes, mixture: Mixture, kind: int, total_vol: float
) -> tuple[Floats, Floats]:
    """Each other shape's log evidence less the leading fit's, and its mode, were prices linear."""
    information, gradient = normal_equations(lead.point, lead.jacobian, quotes, lead.missed)
    expected_evidence = np.empty(len(mixture.means))
    starts = np.empty((len(mixture.means), len(gradient)))
    for shape in range(len(expected_evidence)):
        prior = prior_for(mixture, shape, kind, total_vol)
        step, _, _, expected_evidence[shape] = newton_step(
            lead.point.parameters, information, gradient, prior
        )
        for m in range(len(step)):
            starts[shape, m] = lead.point.parameters[m] + step[m]
    own = expected_evidence[mixture.leads[kind]]
    for shape in range(len(expected_evidence)):
        expected_evidence[shape] -= own
    expected_evidence[mixture.leads[kind]] = -math.inf
    return expected_evidence, starts


@vectorised
def _stands(mode: Mode, mixture: Mixture, kind: int) -> bool:
    return mode.converged and mode.point.mass.chance >= mixture.least_chances[kind]


@vectorised
def search(
    screened: Quotes,
    terms: ChainTerms,
    mixture: Mixture,
    noise_prior: NoisePrior,
    start_noise: Noise,
    smile: Smile,
    total_vol: float,
) -> Searched:
    """Fits under the most promising shapes.

    The smooth fits come first. Each kind of mass follows if the first of them shows a sign of it.
    """
    nodes = min(2 * CENTRE + 1 + int(UPPER_REACH * total_vol / STEP), len(SCORES))
    start_variance = error_variances(screened, noise_prior, start_noise, 0.0)
    vol = total_vol / math.sqrt(terms.years)
    modes, most = List(), len(mixture.means) * len(mixture.leads)  # Python can hold such a list.
    evidence, best, first_noise = np.empty(most), -math.inf, start_noise
    kinds, shapes = np.empty(most, np.int64), np.empty(most, np.int64)
    for kind in range(len(mixture.leads)):
        quotes = with_doubtful_premia(screened) if kind == OFFER else screened
        if kind == SMOOTH:
            prior = prior_for(mixture, mixture.leads[kind], kind, total_vol)
            smooth = point = point_at(first_parameters(smile, prior), nodes, quotes)
        else:
            if kind == DEFAULT:
                hint = default_hint(smooth, quotes, start_variance)
            else:
                hint = offer_hint(smooth, quotes)
            total_vol = hint.total_vol
            if not (hint.sign > mixture.least_signs[kind] and total_vol > 0.0):
                continue
            prior = prior_for(mixture, mixture.leads[kind], kind, total_vol)
            point = point_at(hinted_parameters(hint, prior, smooth), nodes, quotes)
        lead = _rough_fit(point, quotes, terms, noise_prior, start_noise, prior, total_vol)
        lead, noise = _fit_with_noise(lead, quotes, noise_prior, start_noise, prior, FIRST_FINISH)
        if kind == SMOOTH:
            smooth, first_noise = lead.point, noise
        log_weight = mass_log_weight(mixture, kind, vol)
        benchmark = log_weight + lead.log_evidence - noise_penalty(noise_prior, noise)
        evidence[len(modes)] = benchmark if _stands(lead, mixture, kind) else -math.inf
        best = max(best, evidence[len(modes)])
        kinds[len(modes)], shapes[len(modes)] = kind, mixture.leads[kind]
        modes.append(lead)

        expected_evidence, starts = _expected_fits(lead, quotes, mixture, kind, total_vol)
        variance = error_variances(quotes, noise_prior, noise, 0.0)
        for _ in range(mixture.most_shapes[kind] - 1):
            shape = 0
            for other in range(1, len(expected_evidence)):
                if expected_evidence[other] > expected_evidence[shape]:
                    shape = other
            if not benchmark + expected_evidence[shape] > best - EVIDENCE_WINDOW:
                break
            expected_evidence[shape] = -math.inf
            prior = prior_for(mixture, shape, kind, total_vol)
            point = point_at(starts[shape], nodes, quotes)
            jacobian = jacobian_at(point, quotes.strikes)
            mode = find_mode(point, jacobian, quotes, variance, noise.stale, prior, OTHER_START)
            mode, own_noise = _fit_with_noise(mode, quotes, noise_prior, noise, prior, OTHER_FINISH)
            log_evidence = log_weight + mode.log_evidence - noise_penalty(noise_prior, own_noise)
            evidence[len(modes)] = log_evidence if _stands(mode, mixture, kind) else -math.inf
            best = max(best, evidence[len(modes)])
            kinds[len(modes)], shapes[len(modes)] = kind, shape
            modes.append(mode)
    count, first, highest = len(modes), 0, -math.inf
    for index in range(count):
        merit = evidence[index] - HANDICAPS[shapes[index]]
        if kinds[index] == SMOOTH and merit > highest:
            first, highest = index, merit
    return Searched(modes, evidence[:count], kinds[:count], first, first_noise, best > -math.inf)


@entry
def refit(
    modes: List, start: int, quotes: Quotes, noise_prior: NoisePrior, noise: Noise, prior: Prior
) -> tuple[float, Noise]:
    """Add a smooth fit under another prior, from fit `start`. Return its log evidence and noise."""
    point, jacobian = modes[start].point, modes[start].jacobian
    variance = error_variances(quotes, noise_prior, noise, 0.0)
    mode = find_mode(point, jacobian, quotes, variance, noise.stale, prior, OTHER_START)
    mode, noise = _fit_with_noise(mode, quotes, noise_prior, noise, prior, OTHER_FINISH)
    modes.append(mode)
    log_evidence = mode.log_evidence - noise_penalty(noise_prior, noise)
    return log_evidence if mode.converged else -math.inf, noise
