"""The most probable parameters under one Gaussian prior, by Gauss-Newton steps."""

import math
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.joint.basis import SIZE
from optrisk.density.joint.compiling import inlined, internal
from optrisk.density.joint.gaussian import (
    cholesky,
    gram,
    half_log_determinant,
    inner,
    plus,
    solve,
    times,
)
from optrisk.density.joint.model import (
    Curve,
    cdf_derivatives,
    curve_of,
    interpolate_rows,
    positions,
    put_derivatives,
    put_prices,
)
from optrisk.density.joint.noise import Misses, misses
from optrisk.density.joint.prior import Prior
from optrisk.density.joint.quotes import Quotes

MOST_STEPS = 40
STIFFNESS = 200.0  # The precision of the prior's ceiling.
LARGEST_STEP = 1.5  # In any one log scale or log tilt.


class Point(NamedTuple):
    """What follows from a parameter vector alone."""

    parameters: Floats
    curve: Curve
    places: Floats  # Of the strikes, on the grid.
    puts: Floats


class Mode(NamedTuple):
    point: Point
    jacobian: Floats  # ∂put/∂parameter at each strike.
    missed: Misses
    lower: Floats  # The Cholesky factor of the posterior precision.
    log_evidence: float  # Laplace's approximation.
    converged: bool


@internal
def point_at(parameters: Floats, nodes: int, quotes: Quotes) -> Point:
    curve = curve_of(parameters, nodes)
    places = positions(curve, quotes.log_strikes)
    return Point(parameters, curve, places, put_prices(curve, quotes.strikes, places))


@internal
def jacobian_at(point: Point) -> Floats:
    table = put_derivatives(point.curve, cdf_derivatives(point.curve))
    return interpolate_rows(table, point.places)


@internal
def quote_prices(point: Point, quotes: Quotes) -> Floats:
    """Each quote's model price, early-exercise premium included."""
    prices = np.empty(len(quotes.row))
    for i in range(len(prices)):
        row = quotes.row[i]
        parity = point.curve.forward - quotes.strikes[row] if quotes.is_call[i] else 0.0
        prices[i] = point.puts[row] + parity + quotes.premium[i]
    return prices


@internal
def _forward_term(point: Point, quotes: Quotes) -> tuple[float, float]:
    """Loss and weight of the log forward's prior: a t with 3 degrees, so quotes can overrule it."""
    spread, square = 3 * quotes.forward_error**2, point.parameters[0] ** 2
    return 2 * math.log1p(square / spread), 4 / (spread + square)


@internal
def _pull(point: Point, jacobian: Floats, quotes: Quotes, force: Floats) -> Floats:
    """J' force. A call's row of J is the put's, plus the forward in its first column."""
    by_strike, pull = np.zeros(len(jacobian)), np.zeros(SIZE)
    for i in range(len(force)):
        by_strike[quotes.row[i]] += force[i]
        pull[0] += quotes.is_call[i] * force[i] * point.curve.forward
    for row in range(len(jacobian)):
        for m in range(SIZE):
            pull[m] += by_strike[row] * jacobian[row, m]
    return pull


@internal
def normal_equations(
    point: Point, jacobian: Floats, quotes: Quotes, missed: Misses
) -> tuple[Floats, Floats]:
    """J' W J (its lower triangle) and J' force, for the quotes and the forward's prior."""
    by_strike, cross = np.zeros(len(jacobian)), np.zeros(SIZE)
    forward, calls = point.curve.forward, 0.0
    for i in range(len(quotes.row)):
        row, weight = quotes.row[i], missed.weight[i]
        by_strike[row] += weight
        if quotes.is_call[i]:
            calls += weight
            for m in range(SIZE):
                cross[m] += weight * forward * jacobian[row, m]
    information = gram(jacobian, by_strike)
    for m in range(SIZE):
        information[m, 0] += cross[m]
    _, weight = _forward_term(point, quotes)
    information[0, 0] += cross[0] + calls * forward**2 + weight
    pull = _pull(point, jacobian, quotes, missed.force)
    pull[0] -= weight * point.parameters[0]
    return information, pull


@internal
def _objective(point: Point, quotes: Quotes, missed: Misses, prior: Prior) -> float:
    offset = plus(point.parameters, -1.0, prior.mean)
    surprise = 0.5 * inner(offset, times(prior.precision, offset))
    for m in range(SIZE):
        surprise += 0.5 * STIFFNESS * max(point.parameters[m] - prior.ceiling[m], 0.0) ** 2
    return missed.loss + _forward_term(point, quotes)[0] + surprise


@internal
def newton_step(
    parameters: Floats, information: Floats, pull: Floats, prior: Prior
) -> tuple[Floats, Floats, float, float]:
    """The step, the posterior's factor, the fall in the objective that the step promises, and
    the log evidence after it, less the present log likelihood."""
    offset = plus(parameters, -1.0, prior.mean)
    restoring = times(prior.precision, offset)
    descent = plus(pull, -1.0, restoring)
    lower = stiffened = cholesky(information, prior.precision)
    precision, excess = prior.precision, 0.0
    for m in range(SIZE):
        if parameters[m] > prior.ceiling[m]:
            precision = precision if excess else precision.copy()
            precision[m, m] += STIFFNESS
            descent[m] -= STIFFNESS * (parameters[m] - prior.ceiling[m])
            excess += 0.5 * STIFFNESS * (parameters[m] - prior.ceiling[m]) ** 2
    if excess:  # The ceiling shapes the step, but must not narrow the bands.
        stiffened = cholesky(information, precision)
    step = solve(stiffened, descent)
    promise = 0.5 * inner(step, descent)
    occam = prior.log_weight - half_log_determinant(lower)
    return step, lower, promise, occam + promise - excess - 0.5 * inner(offset, restoring)


@inlined
def _bent_back(
    point: Point, trial: Point, jacobian: Floats, lower: Floats, quotes: Quotes, weight: Floats
) -> Point:
    """Undo what the curvature of the prices added to a step, so that it follows a bent valley."""
    straight = times(jacobian, plus(trial.parameters, -1.0, point.parameters))
    excess = np.empty(len(weight))
    for i in range(len(weight)):
        row = quotes.row[i]
        excess[i] = weight[i] * (trial.puts[row] - point.puts[row] - straight[row])
    correction = solve(lower, _pull(point, jacobian, quotes, excess))
    return point_at(plus(trial.parameters, -1.0, correction), len(point.curve.x), quotes)


@internal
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
        information, pull = normal_equations(point, jacobian, quotes, missed)
        step, lower, promise, gain = newton_step(point.parameters, information, pull, prior)
        if not promise > tolerance or steps == MOST_STEPS:
            break
        length = min(1.0, 3 * length)
        for m in range(SIZE):
            length = min(length, LARGEST_STEP / abs(step[m]))
        # Try the step, then the step bent back, then both again with a shorter step.
        trial, straight, improved = point, True, False
        while not improved and length > 1e-4:
            if straight:
                trial = point_at(plus(point.parameters, length, step), len(point.curve.x), quotes)
            else:
                trial = _bent_back(point, trial, jacobian, lower, quotes, missed.weight)
            straight = not straight
            tried = misses(quotes, quote_prices(trial, quotes), variance, stale)
            value = _objective(trial, quotes, tried, prior)
            improved = value < objective - 0.4 * length * promise
            if improved:
                point, missed, objective = trial, tried, value
            elif straight:
                length *= 0.35
        if not improved:
            break
        jacobian = jacobian_at(point)
        steps += 1
    log_evidence = gain - promise - missed.loss - _forward_term(point, quotes)[0]
    # What is left moves nothing by more than its own standard error.
    converged = promise < 0.5 and math.isfinite(log_evidence)
    return Mode(point, jacobian, missed, lower, log_evidence, converged)
