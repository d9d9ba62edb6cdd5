"""The most probable parameters under one Gaussian prior, by Gauss-Newton steps."""

import math
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.methods.joint.basis import SIZE
from optrisk.density.methods.joint.compiling import vectorised
from optrisk.density.methods.joint.gaussian import (
    combined,
    gram,
    half_log_determinant,
    plus,
    posterior_factor,
    solve,
    times,
)
from optrisk.density.methods.joint.mass import VALUE, Mass, mass_of, mass_puts, mixed_gradients
from optrisk.density.methods.joint.model import (
    Curve,
    cdf_derivatives,
    curve_of,
    interpolate_rows,
    positions,
    put_derivatives,
    put_prices,
)
from optrisk.density.methods.joint.noise import Misses, misses
from optrisk.density.methods.joint.prior import Prior
from optrisk.density.methods.joint.screening import Quotes
from optrisk.numerics.linear_algebra import dot

MOST_STEPS = 40
STIFFNESS = 200.0  # The precision of the prior's ceiling.
LARGEST_STEP = 1.5  # In any one log scale or log tilt.
# A step's length grows after a success and shrinks after a failure, down to the shortest.
LONGER, SHORTER, SHORTEST = 3.0, 0.35, 1e-4
SUFFICIENT_GAIN = 0.4  # Armijo's condition: the share of the expected gain that a step must make.
CONVERGED_GAIN = 0.5  # With less left to gain, nothing would move by its own standard error.


class Point(NamedTuple):
    """What follows from a parameter vector alone."""

    parameters: Floats
    forward: float
    curve: Curve  # The body: all of the distribution but the mass.
    mass: Mass
    places: Floats  # Of the strikes, on the grid.
    puts: Floats


class Mode(NamedTuple):
    point: Point
    jacobian: Floats  # ∂put/∂parameter at each strike.
    missed: Misses
    upper: Floats  # The Cholesky factor of the posterior precision.
    log_evidence: float  # Laplace's approximation.
    converged: bool


@vectorised
def point_at(parameters: Floats, nodes: int, quotes: Quotes) -> Point:
    mass, body = mass_of(parameters), parameters.copy()
    body[0] = math.log(mass.body_mean)
    curve = curve_of(body, nodes)
    places = positions(curve, quotes.log_strikes)
    puts = put_prices(curve, quotes.strikes, places)
    if len(parameters) > SIZE:
        table = mass_puts(mass, quotes.strikes)
        for k in range(len(puts)):
            puts[k] += mass.chance * (table[k, VALUE] - puts[k])
    return Point(parameters, math.exp(parameters[0]), curve, mass, places, puts)


@vectorised
def jacobian_at(point: Point, strikes: Floats) -> Floats:
    curve, mass = point.curve, point.mass
    of_body = interpolate_rows(put_derivatives(curve, cdf_derivatives(curve)), point.places)
    if len(point.parameters) == SIZE:
        return of_body
    body = put_prices(curve, strikes, point.places)
    return mixed_gradients(mass, body, of_body, mass_puts(mass, strikes))


@vectorised
def quote_prices(point: Point, quotes: Quotes) -> Floats:
    """Each quote's model price, early-exercise premium included."""
    prices = np.empty(len(quotes.row))
    for i in range(len(prices)):
        row = quotes.row[i]
        parity = point.forward - quotes.strikes[row] if quotes.is_call[i] else 0.0
        prices[i] = point.puts[row] + parity + quotes.premium[i]
    return prices


@vectorised
def _forward_term(point: Point, quotes: Quotes) -> tuple[float, float]:
    """Loss and weight of the log forward's prior: a t with 3 degrees, so quotes can overrule it."""
    spread, square = 3 * quotes.forward_error**2, point.parameters[0] ** 2
    return 2 * math.log1p(square / spread), 4 / (spread + square)


@vectorised
def _gradient(point: Point, jacobian: Floats, quotes: Quotes, price_gradient: Floats) -> Floats:
    """From prices to parameters, by J'. A call's row is the put's, plus the forward in column 0."""
    by_strike, of_calls = np.zeros(len(jacobian)), 0.0
    for i in range(len(price_gradient)):
        by_strike[quotes.row[i]] += price_gradient[i]
        of_calls += quotes.is_call[i] * price_gradient[i]
    gradient = combined(by_strike, jacobian, len(point.parameters))
    gradient[0] += of_calls * point.forward
    return gradient


@vectorised
def normal_equations(
    point: Point, jacobian: Floats, quotes: Quotes, missed: Misses
) -> tuple[Floats, Floats]:
    """The information J' W J (its upper triangle) and the gradient, of quotes and forward."""
    by_strike, of_calls = np.zeros(len(jacobian)), np.zeros(len(jacobian))
    forward, calls, size = point.forward, 0.0, len(point.parameters)
    for i in range(len(quotes.row)):
        row, weight = quotes.row[i], missed.weight[i]
        by_strike[row] += weight
        if quotes.is_call[i]:
            calls += weight
            of_calls[row] += weight * forward
    information, cross = gram(jacobian, by_strike, size), combined(of_calls, jacobian, size)
    for m in range(size):
        information[0, m] += cross[m]
    _, weight = _forward_term(point, quotes)
    information[0, 0] += cross[0] + calls * forward**2 + weight
    gradient = _gradient(point, jacobian, quotes, missed.price_gradient)
    gradient[0] -= weight * point.parameters[0]
    return information, gradient


@vectorised
def _objective(point: Point, quotes: Quotes, missed: Misses, prior: Prior) -> float:
    offset = plus(point.parameters, -1.0, prior.mean)
    prior_loss = 0.5 * dot(offset, combined(offset, prior.precision, len(offset)))
    for m in range(len(offset)):
        prior_loss += 0.5 * STIFFNESS * max(point.parameters[m] - prior.ceiling[m], 0.0) ** 2
    return missed.loss + _forward_term(point, quotes)[0] + prior_loss


@vectorised
def newton_step(
    parameters: Floats, information: Floats, gradient: Floats, prior: Prior
) -> tuple[Floats, Floats, float, float]:
    """The step, the posterior's factor, the fall in the objective expected of it, and
    the log evidence after it, less the present log likelihood."""
    offset = plus(parameters, -1.0, prior.mean)
    prior_gradient = combined(offset, prior.precision, len(offset))
    descent = plus(gradient, -1.0, prior_gradient)
    upper = stiffened = posterior_factor(information, prior.precision)
    precision, overshoot = prior.precision, 0.0
    for m in range(len(offset)):
        if parameters[m] > prior.ceiling[m]:
            precision = precision if overshoot else precision.copy()
            precision[m, m] += STIFFNESS
            descent[m] -= STIFFNESS * (parameters[m] - prior.ceiling[m])
            overshoot += 0.5 * STIFFNESS * (parameters[m] - prior.ceiling[m]) ** 2
    if overshoot:  # The ceiling shapes the step, but must not narrow the bands.
        stiffened = posterior_factor(information, precision)
    step = solve(stiffened, descent)
    expected_gain = 0.5 * dot(step, descent)
    occam = prior.log_weight - half_log_determinant(upper)
    return (
        step,
        upper,
        expected_gain,
        occam + expected_gain - overshoot - 0.5 * dot(offset, prior_gradient),
    )


@vectorised
def _corrected(
    point: Point, trial: Point, jacobian: Floats, upper: Floats, quotes: Quotes, weight: Floats
) -> Point:
    """A second-order correction: undo what the curvature of the prices added to a step."""
    straight = times(jacobian, plus(trial.parameters, -1.0, point.parameters))
    overshoot = np.empty(len(weight))
    for i in range(len(weight)):
        row = quotes.row[i]
        overshoot[i] = weight[i] * (trial.puts[row] - point.puts[row] - straight[row])
    correction = solve(upper, _gradient(point, jacobian, quotes, overshoot))
    return point_at(plus(trial.parameters, -1.0, correction), len(point.curve.x), quotes)


@vectorised
def find_mode(
    point: Point,
    jacobian: Floats,
    quotes: Quotes,
    variance: Floats,
    stale: float,
    prior: Prior,
    tolerance: float,
) -> Mode:
    """Step from `point` until less than `tolerance` of the log posterior is left to gain."""
    missed = misses(quotes, quote_prices(point, quotes), variance, stale)
    objective, steps, length = _objective(point, quotes, missed, prior), 0, 1.0
    while True:
        information, gradient = normal_equations(point, jacobian, quotes, missed)
        step, upper, expected_gain, evidence = newton_step(
            point.parameters, information, gradient, prior
        )
        if not expected_gain > tolerance or steps == MOST_STEPS:
            break
        length = min(1.0, LONGER * length)
        for m in range(len(step)):
            length = min(length, LARGEST_STEP / abs(step[m]))
        # Try the step, then the corrected step, then both again with a shorter step.
        trial, straight, improved = point, True, False
        while not improved and length > SHORTEST:
            if straight:
                trial = point_at(plus(point.parameters, length, step), len(point.curve.x), quotes)
            else:
                trial = _corrected(point, trial, jacobian, upper, quotes, missed.weight)
            straight = not straight
            tried = misses(quotes, quote_prices(trial, quotes), variance, stale)
            value = _objective(trial, quotes, tried, prior)
            improved = value < objective - SUFFICIENT_GAIN * length * expected_gain
            if improved:
                point, missed, objective = trial, tried, value
            elif straight:
                length *= SHORTER
        if not improved:
            break
        jacobian = jacobian_at(point, quotes.strikes)
        steps += 1
    log_evidence = evidence - expected_gain - missed.loss - _forward_term(point, quotes)[0]
    converged = expected_gain < CONVERGED_GAIN and math.isfinite(log_evidence)
    return Mode(point, jacobian, missed, upper, log_evidence, converged)
