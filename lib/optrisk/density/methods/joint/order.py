"""Remove what is left of calendar arbitrage between a day's densities, at the least cost.

On S_T/F, no option on an earlier expiry is dearer than that on a later one if and only if the
integral L of the quantile function is nowhere higher at the later one. Each density is stretched by
a smooth factor over the score, which costs most where it moves the prices of tight quotes.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from optrisk.arrays import Floats, Ints
from optrisk.density.methods.joint.prior import process
from optrisk.density.quantile_maps import crossing, log_odds, log_odds_of, masses, stretched

TOLERANCE, MARGIN = 5e-6, 0.002  # Of the forward; and the share of a price by which to part two.
SCORES = np.arange(-5.0, 5.1, 0.5)
KNOTS = log_odds_of(SCORES)
STRETCH_PRECISION = np.linalg.inv(0.3**2 * process(SCORES, 1.0) + 0.05**2 * np.eye(len(SCORES)))
LARGEST_STEP, MOST_STEPS = 0.7, 30
LONGEST_RUN = 12  # Of expiries that move in one step, which bounds its cost.
THINNING = 8  # Of the points near a crossing, every so many are constrained, and the worst.


class Movable:
    """A density with a mean of one. Moving its puts at `strikes` costs their `precisions` times
    its `firmness`; few densities move, so those are asked for only then."""

    def __init__(
        self, curves: Floats, strikes: Floats, precisions: Callable[[], Floats], firmness: float
    ) -> None:
        self.curves = self._original = curves
        self._strikes, self._precisions, self._firmness = strikes, cache(precisions), firmness

    @property
    def has_moved(self) -> bool:
        return self.curves is not self._original

    def linearise(self) -> None:
        """The CDF and L at each point, and L's gradient in stretches that cost their squares."""
        x, pdf = self.curves[:2]
        mass, places = masses(x, pdf), np.interp(log_odds(x, pdf), KNOTS, np.arange(len(KNOTS)))
        hats = np.maximum(1 - np.abs(places[:, None] - np.arange(len(KNOTS))), 0.0)
        steps = 0.5 * (hats[1:] + hats[:-1]) * np.diff(np.log(x))[:, None]
        moves = np.vstack([np.zeros(len(KNOTS)), steps.cumsum(axis=0)])
        self.cdf, self.integral = mass.cumsum(), (mass * x).cumsum()
        gradients = ((mass * x)[:, None] * (moves - (mass * x) @ moves)).cumsum(axis=0)
        of_puts = gradients[np.maximum(np.searchsorted(x, self._strikes) - 1, 0)]
        weighted = self._firmness * of_puts.T * self._precisions()
        root = np.linalg.inv(np.linalg.cholesky(STRETCH_PRECISION + weighted @ of_puts)).T
        self.gradients, self.stretches = gradients @ root, hats @ root
        # Steps start from the stretch that takes back what earlier ones did to the quoted prices.
        self.start = root.T @ weighted @ self.price_changes() if self.has_moved else 0 * KNOTS

    def price_changes(self) -> Floats:
        return _puts(self.curves, self._strikes) - _puts(self._original, self._strikes)

    def move(self) -> float:
        """The root mean square of the price changes, in standard errors."""
        if not self.has_moved:
            return 0.0
        return np.sqrt(np.mean(self._precisions() * self.price_changes() ** 2))


def _puts(curves: Floats, strikes: Floats) -> Floats:
    return np.maximum(strikes[:, None] - curves[0], 0.0) @ masses(curves[0], curves[1])


def put_in_order(densities: Sequence[Movable]) -> Ints:
    """Move `densities`, by rising maturity, until none crosses the next. Return any that does."""
    involved = np.zeros(len(densities) - 1, bool)
    for step in range(MOST_STEPS + 1):
        crosses = np.array(
            [crossing(a.curves, b.curves) > TOLERANCE for a, b in pairwise(densities)]
        )
        if step == MOST_STEPS or not crosses.any():
            break
        involved |= crosses
        edges = np.flatnonzero(np.diff(involved, prepend=False, append=False))
        for start, stop in edges.reshape(-1, 2):
            # Long runs are cut at other places in each step.
            cuts = range(start + LONGEST_RUN + step % 2 * LONGEST_RUN // 2, stop, LONGEST_RUN)
            for first, last in pairwise([start, *cuts, stop]):
                if crosses[first:last].any():
                    _step(densities[first : last + 1])
    return np.flatnonzero(crosses)


def _step(run: Sequence[Movable]) -> None:
    """The cheapest stretches that would part each from the next, were L linear in them."""
    for density in run:
        density.linearise()
    blocks, excesses = [], []
    for position, (earlier, later) in enumerate(pairwise(run)):
        excess, of_earlier, of_later = _constraints(earlier, later)
        block = np.zeros((len(excess), len(run), len(KNOTS)))
        block[:, position], block[:, position + 1] = of_earlier, -of_later
        blocks.append(block.reshape(-1, len(run) * len(KNOTS)))
        excesses.append(excess)
    rows, excess = np.vstack(blocks), np.concatenate(excesses)
    # The shortest v with rows @ v >= excess, by Lawson and Hanson's least-distance programme.
    table = np.column_stack([rows, excess]) / np.linalg.norm(rows, axis=1, keepdims=True)
    if not (table[:, -1] > 0).any() or not np.isfinite(table).all():
        return
    from scipy.optimize import nnls  # It loads slowly, and one expiry does not need it.

    scale = table[:, -1].max()
    table[:, -1] /= scale
    target = np.eye(table.shape[1])[-1]
    try:
        residual = table.T @ nnls(table.T, target, maxiter=50 * len(table))[0] - target
    except RuntimeError:  # They go on crossing, and one of them is then refused.
        return
    solution = (-scale * residual[:-1] / min(residual[-1], -1e-12)).reshape(len(run), -1)
    factors = [
        density.stretches @ (density.start + own)
        for density, own in zip(run, solution, strict=True)
    ]
    length = LARGEST_STEP / max(LARGEST_STEP, *(np.abs(own).max() for own in factors))
    for density, own in zip(run, factors, strict=True):
        density.curves = stretched(density.curves, length * own)


def _constraints(earlier: Movable, later: Movable) -> tuple[Floats, Floats, Floats]:
    """Where two come closest: how far L is out of order, and its gradient in each."""
    cdf, integral = earlier.cdf, earlier.integral
    places = np.interp(cdf, later.cdf, np.arange(len(later.cdf)))
    x = earlier.curves[0]
    price = np.maximum(x * cdf - integral - np.maximum(x - 1, 0.0), 0.0)  # Out of the money.
    excess = np.interp(cdf, later.cdf, later.integral) - integral
    is_near = (excess > -0.2 * price) & (np.maximum(price, excess) > 0.2 * TOLERANCE)
    is_peak = (excess >= np.roll(excess, 1)) & (excess >= np.roll(excess, -1))
    chosen = is_near & (is_peak | (np.arange(len(x)) % THINNING == 0))
    below = np.minimum(places[chosen].astype(int), len(later.cdf) - 2)
    share = (places[chosen] - below)[:, None]
    of_later = (1 - share) * later.gradients[below] + share * later.gradients[below + 1]
    of_earlier = earlier.gradients[chosen]
    started = of_later @ later.start - of_earlier @ earlier.start
    return (excess + MARGIN * price)[chosen] + started, of_earlier, of_later
