"""The constrained GP as the paper writes it (Sec. 2.1): dense matrices, SciPy and CVXOPT."""

import itertools

import cvxopt
import numpy as np
from scipy import linalg, optimize

from optrisk.arrays import Floats
from optrisk.density.methods.cgp.model import PAYOFF_AMPLITUDE, Curves, Model, Sides

# The likelihood has several peaks, so the search starts from the best of these.
STARTS = list(itertools.product([0.01, 0.03, 0.1, 0.3], [1e-3, 1e-2, 1e-1]))
# At CVXOPT's usual gaps, the CDF of a chain with stale quotes can still be 1e-3 off.
CVXOPT_OPTIONS = {"reltol": 1e-9, "abstol": 1e-9, "refinement": 2, "show_progress": False}


def fit_sides(sides: Sides, model: Model) -> Curves:
    count = len(sides.is_call)
    curves = Curves(np.empty((count, model.knots)), np.empty(count), np.empty(count))
    for side, is_call in enumerate(sides.is_call):
        x, y = sides.quotes(side)
        length = sides.length_scale[side]
        if np.isnan(length):
            length, noise = best_hyperparameters(x, y, model)
        else:
            noise = best_noise_ratio(x, y, length, model)
        curves.knot_prices[side] = most_probable_prices(x, y, is_call, length, noise, model)
        curves.length_scale[side], curves.noise_ratio[side] = length, noise
    return curves


def correlation(x: Floats, length: float, model: Model) -> Floats:
    distance = np.abs(x[:, None] - x) / length
    if model.matern:
        return (1 + np.sqrt(5) * distance + 5 * distance**2 / 3) * np.exp(-np.sqrt(5) * distance)
    return np.exp(-0.5 * distance**2)


def likelihood(
    x: Floats, y: Floats, length: float, noise: float, model: Model, amplitude: float | None = None
) -> tuple[float, float]:
    """Eq. 4's log likelihood, less a constant, and its amplitude: by default the likeliest."""
    factor = linalg.cho_factor(correlation(x, length, model) + noise**2 * np.eye(len(x)))
    misfit = y @ linalg.cho_solve(factor, y)
    amplitude = amplitude or np.sqrt(misfit / len(y))
    return -misfit / amplitude**2 / 2 - np.log(amplitude * np.diag(factor[0])).sum(), amplitude


def best_noise_ratio(x: Floats, y: Floats, length: float, model: Model) -> float:
    """The likeliest at this length scale, with the payoff's amplitude."""

    def loss(log_noise: float) -> float:
        return -likelihood(x, y, length, np.exp(log_noise), model, PAYOFF_AMPLITUDE)[0]

    return np.exp(optimize.minimize_scalar(loss, bounds=np.log(model.noise_ratio)).x)


def best_hyperparameters(x: Floats, y: Floats, model: Model) -> tuple[float, float]:
    """The length scale and noise ratio of highest likelihood."""

    def loss(logs: Floats) -> float:
        return -likelihood(x, y, np.exp(logs[0]), np.exp(logs[1]), model)[0]

    bounds = np.log([model.length_scale, model.noise_ratio])
    start = min(np.clip(np.log(STARTS), *bounds.T), key=loss)
    length, noise = np.exp(optimize.minimize(loss, start, bounds=bounds).x)
    return length, noise


def most_probable_prices(
    x: Floats, y: Floats, is_call: bool, length: float, noise: float, model: Model
) -> Floats:
    """Eq. 13: minimise xi' inv(Gamma) xi + |Phi xi - y|² / noise² under Eq. 8.

    CVXOPT is fastest on standardised unknowns: xi is the unconstrained mean plus `spread` z.
    """
    knots, identity = np.linspace(0, 1, model.knots), np.eye(model.knots)
    amplitude = likelihood(x, y, length, noise, model)[1]
    prior = np.linalg.cholesky(correlation(knots, length, model) + model.nugget * identity)
    hats = np.maximum(1 - np.abs(x[:, None] - knots) / knots[1], 0) / noise  # Eq. 6
    seen = hats @ prior
    factor = np.linalg.cholesky(identity + seen.T @ seen)
    spread = linalg.solve_triangular(factor, prior.T, lower=True).T
    mean = spread @ ((hats @ spread).T @ y) / amplitude / noise
    slopes = np.diff(identity, axis=0) * (-1 if is_call else 1)
    constraints = np.vstack([identity, slopes, np.diff(identity, 2, axis=0)])  # Eq. 8
    constraints /= np.linalg.norm(constraints @ prior, axis=1, keepdims=True)
    solution = cvxopt.solvers.qp(
        P=cvxopt.matrix(identity),
        q=cvxopt.matrix(np.zeros(model.knots)),
        G=cvxopt.matrix(-constraints @ spread),
        h=cvxopt.matrix(constraints @ mean),
        options=CVXOPT_OPTIONS,
    )
    # Rounding can end the last step early, which CVXOPT reports as "unknown".
    solved = solution["status"] == "optimal" or solution["relative gap"] < 1e-6
    return amplitude * (mean + spread @ np.ravel(solution["x"])) * (1 if solved else np.nan)
