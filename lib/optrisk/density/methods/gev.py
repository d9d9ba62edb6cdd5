"""`gev`: the spline's body with Hamidieh's (2017) tails, fitted to the options that it reprices.

The paper calls them GEV; they are generalised Pareto. At a distance d beyond the join, with
z = 1 + shape d / scale, an out-of-the-money option is worth P0 z^(1 - 1/shape), and the probability
of ending there is H0 z^(-1/shape), where H0 = P0 (1 - shape) / scale. Strikes and prices are
undiscounted and in units of the forward.
"""

import math
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Floats, Ints
from optrisk.density.batch import Fits
from optrisk.density.methods.smile import Status, flag, quote_moneyness
from optrisk.density.methods.smile_density import density_fits, grid, quote_prices, smile_cdf
from optrisk.density.methods.smoothing import evaluate
from optrisk.density.methods.spline import SHARP, Splines, fit_splines, smile_at, smile_on_rows
from optrisk.numerics.compiled import kernel
from optrisk.options.chains import Chains
from optrisk.pricing.black import black_price

JOIN_PROBABILITY = 0.05
LEAST_SPAN = 0.03  # Of probability, between the join and the outermost quote.
LEAST_PROBABILITY = 0.001  # Quotes farther out are a tick or two, and say little of the shape.
REPRICED_OPTIONS = 10
LOWEST_SHAPE, HIGHEST_SHAPE = -1.0, 0.45  # A bounded density and a finite variance.


class Tail(NamedTuple):
    """One value a chain, or a point."""

    join: Floats
    price: Floats
    probability: Floats
    shape: Floats

    def beyond(self, distance: Floats) -> tuple[Floats, Floats]:
        """The option's price and the tail's probability at a distance beyond the join."""
        scale = self.price * (1 - self.shape) / self.probability
        z = np.maximum(1 + self.shape * np.maximum(distance, 0.0) / scale, 0.0)
        decay = z ** (-1 / self.shape)
        return self.price * decay * z, self.probability * decay


def fit(chains: Chains, as_published: bool = False) -> Fits:
    smiles, splines, status = fit_splines(chains, as_published)
    x, edges = grid(smiles)
    owner = chains.chain_of_quote
    with np.errstate(all="ignore"):
        k = quote_moneyness(chains)
        # The tails replace the spline's corners, so rounding them would only bend the body.
        _, cdf = smile_on_rows(splines, edges, SHARP)
        prices = quote_prices(chains, smile_at(splines, chains.starts, k, SHARP)[0])
        unit, strike = (chains.forward * chains.discount)[owner], np.exp(k)
        intrinsic = np.maximum(np.where(chains.is_call, 1 - strike, strike - 1), 0.0)
        tails = {side: _tails(splines, side) for side in (-1.0, 1.0)}
        for side, tail in tails.items():
            distance = side * (np.exp(edges) - tail.join[:, None])
            _, probability = Tail(*(values[:, None] for values in tail)).beyond(distance)
            cdf = np.where(distance > 0, probability if side < 0 else 1 - probability, cdf)
            distance = side * (strike - tail.join[owner])
            time_value, _ = Tail(*(values[owner] for values in tail)).beyond(distance)
            prices = np.where(distance > 0, unit * (time_value + intrinsic), prices)
        flag(status, ~(tails[-1.0].join < tails[1.0].join), Status.NO_TAIL)
        return density_fits(chains, x, cdf, prices, status, as_published)


def _tails(splines: Splines, side: float) -> Tail:
    """Each chain's left (side -1) or right (side 1) tail; NaN where there is none."""
    tails = np.full((len(splines.starts) - 1, 4), np.nan)
    _fit_all(*splines, side, tails)
    return Tail(*tails.T)


@kernel
def _loss(shape: float, distance: Floats, ratio: Floats) -> float:
    """Hamidieh's sum of (1 - model price / market price)^2; arguments as in `fit_shape`."""
    total = 0.0
    for i in range(len(distance)):
        z = max(1 + shape * distance[i] / (1 - shape), 0.0)
        total += (1 - z ** (1 - 1 / shape) / ratio[i]) ** 2
    return total


@kernel
def fit_shape(distance: Floats, ratio: Floats) -> float:
    """The shape that best fits prices P/P0 = `ratio` at distances d H0/P0 = `distance`.

    The scale is tied to P0 (1 - shape) / H0, so that the tail holds just the probability that the
    body leaves for it. A scan finds the basin, and ever finer scans its bottom.
    """
    low, high, best = LOWEST_SHAPE, HIGHEST_SHAPE, LOWEST_SHAPE
    for level in range(12):
        steps, least = 16 if level == 0 else 6, math.inf
        step = (high - low) / steps
        for j in range(steps + 1):
            shape = low + j * step
            loss = _loss(shape, distance, ratio) if abs(shape) > 1e-7 else math.inf
            if loss < least:
                least, best = loss, shape
        low, high = max(best - step, LOWEST_SHAPE), min(best + step, HIGHEST_SHAPE)
    return best


@kernel
def _body(k: Floats, value: Floats, bend: Floats, side: float, at: float) -> tuple[float, float]:
    """The spline's price of the option that pays beyond moneyness `at`, and the chance it does."""
    vol, slope = evaluate(k, value, bend, at)
    cdf = smile_cdf(at, vol, slope)
    return black_price(1.0, math.exp(at), vol, side > 0), 1 - cdf if side > 0 else cdf


@kernel
def _locate(k: Floats, value: Floats, bend: Floats, side: float, probability: float) -> float:
    """The moneyness with `probability` beyond it, or the nearest quoted one, by bisection."""
    inner, outer = (k[0], k[-1]) if side > 0 else (k[-1], k[0])
    for _ in range(36):
        middle = (inner + outer) / 2
        if _body(k, value, bend, side, middle)[1] > probability:
            inner = middle
        else:
            outer = middle
    return inner


@kernel
def _fit_all(
    starts: Ints, knots: Floats, values: Floats, curvature: Floats, side: float, out: Floats
) -> None:
    distance, ratio = np.empty(REPRICED_OPTIONS), np.empty(REPRICED_OPTIONS)
    for chain in range(len(out)):
        a, b = starts[chain], starts[chain + 1]
        if b == a:
            continue
        k, value, bend = knots[a:b], values[a:b], curvature[a:b]
        last = _locate(k, value, bend, side, LEAST_PROBABILITY)
        wanted = max(_body(k, value, bend, side, last)[1] + LEAST_SPAN, JOIN_PROBABILITY)
        at = _locate(k, value, bend, side, wanted)
        join, (price, probability) = math.exp(at), _body(k, value, bend, side, at)
        if not (side * (last - at) > 0 and price > 0 and 0 < probability < 1):
            continue
        for i in range(REPRICED_OPTIONS):
            strike = join + (math.exp(last) - join) * (i + 1) / REPRICED_OPTIONS
            distance[i] = abs(strike - join) * probability / price
            ratio[i] = _body(k, value, bend, side, math.log(strike))[0] / price
        out[chain, 0], out[chain, 1], out[chain, 2] = join, price, probability
        out[chain, 3] = fit_shape(distance, ratio)
