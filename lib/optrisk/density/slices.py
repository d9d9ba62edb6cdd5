"""One expiry's density, prepared for horizons, and the density between two or beyond one."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from optrisk.arrays import Floats
from optrisk.density import quantile_maps as maps
from optrisk.density.metrics import cumulative

# A density's smile gives, at each of these normal scores, the total volatility of the lognormal
# that has the same mean below the quantile there. Quotes pin it, as they do implied volatilities.
SCORES = np.arange(-3.5, 3.6, 0.5)
_LEVELS = np.append(maps.log_odds_of(SCORES), np.inf)
_CELLS = np.diff(ndtr(SCORES), prepend=0, append=1)
_CENTRAL = np.exp(-0.5 * SCORES**2) * (np.abs(SCORES) <= 2)
_CENTRAL /= _CENTRAL.sum()
_FADE = np.clip(2.5 - np.abs(SCORES), 0.0, 1.0)
MOST_STRETCH = 0.5
DEFAULT_BELOW, VALLEY = 0.1, 0.5  # A hump below this share of the mean, and a valley this deep.
SLACK = 2e-5  # Of the forward: a crossing that is no more than rounding.


class Slice(NamedTuple):
    """A density of S_T/F. Its curves are the rows x and pdf, and any others that go with them."""

    whole: Floats
    body: Floats  # Without a default. Both have a mass and a mean of one.
    default: Floats  # The part that is one; it may have no points.
    hazard: float  # Minus the log of the chance of no default.
    smile: Floats  # The body's.

    @classmethod
    def of(cls, curves: Floats) -> "Slice":
        held = np.flatnonzero(curves[1])
        whole = curves[:, max(held[0] - 1, 0) : held[-1] + 2].copy()
        if whole[0, 0] <= 0:
            whole = whole[:, np.searchsorted(whole[0], 0.0, "right") - 1 :].copy()
            whole[0, 0] = 0.01 * whole[0, 1]
        maps.standardise(whole[0], whole[1])
        cut = _default_end(whole[0], whole[1]) if whole[0, 0] < DEFAULT_BELOW else 0
        if not cut:
            return cls(whole, whole, whole[:, :0], 0.0, _smile_of(whole))
        body, chance = whole[:, cut:].copy(), cumulative(whole[0], whole[1])[cut]
        maps.standardise(body[0], body[1])
        return cls(whole, body, whole[:, : cut + 1], -np.log1p(-chance), _smile_of(body))

    @property
    def lognormal_means(self) -> Floats:
        return _cell_means(np.sqrt(central_variance(self.smile)))


def central_variance(smile: Floats) -> float:
    """The total variance near the money, where most quotes are."""
    return _CENTRAL @ smile**2


def between(first: Slice, second: Slice, weight: float, smile: Floats, hazard: float) -> Floats:
    """A density with about this `smile` and `hazard` that crosses neither of the two.

    It is made from the blend of their quantiles, in which the second has this `weight`.
    """
    blend = _blend(first.body, second.body, weight)
    model = max(first, second, key=lambda one: one.hazard)
    plain = _blend(first.whole, second.whole, weight) if model.hazard else blend

    def crossing(curves: Floats) -> float:
        return max(maps.crossing(first.whole, curves), maps.crossing(curves, second.whole))

    as_lognormals = (1 - weight) * first.lognormal_means + weight * second.lognormal_means
    slack, (level, shape) = SLACK + crossing(plain), _stretches(blend, smile, as_lognormals)
    for stretch in (level + shape, level + 0.5 * shape, level + 0 * shape):
        curves = _with_default(maps.stretched(blend, stretch), model, hazard)
        if crossing(curves) <= slack:
            return curves
    return plain


def beyond(nearest: Slice, smile: Floats, hazard: float) -> Floats:
    """A density with about this `smile` and `hazard` that does not cross the `nearest`."""
    level, shape = _stretches(nearest.body, smile, nearest.lognormal_means)
    for stretch in (level + shape, level + 0.5 * shape, level + 0 * shape):
        curves = _with_default(maps.stretched(nearest.body, stretch), nearest, hazard)
        pair = (nearest.whole, curves) if level > 0 else (curves, nearest.whole)
        if maps.crossing(*pair) <= SLACK:
            break
    return curves


def _default_end(x: Floats, pdf: Floats) -> int:
    """The bottom of the valley that parts a default from the rest; zero if there is none."""
    height = (x * pdf)[: np.searchsorted(x, 1.0)]
    peak = height[x[: len(height)] < DEFAULT_BELOW].argmax()
    valley = peak + height[peak:].argmin()
    is_deep = height[valley] < VALLEY * min(height[peak], height[valley:].max())
    return int(valley) if is_deep and height[: valley + 1].argmax() == peak else 0


def _smile_of(curves: Floats) -> Floats:
    means = maps.means_below(curves[0], curves[1], _LEVELS)
    return np.maximum(SCORES - ndtri(np.minimum(means[:-1] / means[-1], 1 - 1e-12)), 1e-6)


def _cell_means(smile: Floats | float) -> Floats:
    """The mean price between each score and the next."""
    below = np.concatenate([[0.0], ndtr(SCORES - smile), [1.0]])
    return (below[1:] - below[:-1]) / _CELLS


def _log_factors(means: Floats, wanted: Floats) -> Floats:
    """At each score, by how much the step in log price must grow from `means` to `wanted`."""
    logs = np.log(np.maximum([means, wanted], 1e-300))
    steps = np.maximum(logs[:, 1:] - logs[:, :-1], 1e-9)
    return np.log(steps[1] / steps[0])


def _blend(first: Floats, second: Floats, weight: float) -> Floats:
    blend = maps.blended(first, second, weight)
    maps.standardise(blend[0], blend[1])
    return blend


def _stretches(curves: Floats, smile: Floats, as_lognormals: Floats) -> tuple[float, Floats]:
    """The log factor that gives `curves` the level of `smile`, and those that give it its shape.

    Smiles are noisy in the far tails. Those are stretched as they would be if `curves` had been
    made from lognormals, with the cell means `as_lognormals`.
    """
    own, variance = _smile_of(curves), central_variance(smile)
    level = 0.5 * np.log(variance / central_variance(own))
    shape = _FADE * _log_factors(_cell_means(own), _cell_means(smile))
    shape += (1 - _FADE) * _log_factors(as_lognormals, _cell_means(np.sqrt(variance)))
    shape = np.clip(shape - level, -MOST_STRETCH, MOST_STRETCH)
    return level, np.interp(maps.log_odds(curves[0], curves[1]), _LEVELS[:-1], shape)


def _with_default(body: Floats, model: Slice, hazard: float) -> Floats:
    """Put back a default like `model`'s."""
    if not hazard:
        return body
    default, survival = model.default.copy(), np.exp(-hazard)
    body[0] /= survival
    body[1] *= survival**2
    default[1] *= np.expm1(-hazard) / np.expm1(-model.hazard)
    is_above = body[0] > default[0, -1] * (1 + maps.CLOSEST)
    curves = np.ascontiguousarray(np.concatenate([default, body[:, is_above]], axis=1))
    maps.standardise(curves[0], curves[1])
    return curves
