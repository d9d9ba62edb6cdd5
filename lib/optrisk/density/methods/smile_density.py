"""From a fitted smile to a density on a grid, with the checks that a fit must pass."""

import math

import numpy as np

from optrisk.arrays import Bools, Floats, Ints
from optrisk.density.batch import Fits, reasons_for
from optrisk.density.methods.smile import MESSAGES, Smiles, Status, flag, quote_moneyness
from optrisk.numerics.compiled import kernel
from optrisk.options.chains import Chains
from optrisk.pricing.black import black_prices, norm_cdf, norm_pdf

POINTS = 301
REACH_DOWN, REACH_UP = 8.0, 5.5  # In total volatilities of the wing.
MOST_NEGATIVE_MASS = 0.25
MOST_LOST_MASS = 0.1
FARTHEST_MEAN = 0.5  # From the forward, in standard deviations.


@kernel
def smile_cdf(k: float, vol: float, slope: float) -> float:
    """P(log(S_T/F) <= k) = N(-d2) + n(d2) dv/dk, the strike derivative of the smile's put price."""
    d = k / vol + vol / 2
    return norm_cdf(d) + norm_pdf(d) * slope if vol > 0 else math.nan


def grid(smiles: Smiles) -> tuple[Floats, Floats]:
    """Each chain's grid of S_T/F, and the moneyness of its cells' edges.

    The spacing is even in asinh of standardised moneyness: fine at the centre, wide in the tails.
    """
    empty = np.diff(smiles.starts) == 0
    ends = np.where(empty, -1, [smiles.starts[:-1], smiles.starts[1:] - 1])
    k = np.append(smiles.moneyness, 0.0)[ends]
    scale = np.where(empty, 1.0, smiles.scale)
    wing = np.clip(np.append(smiles.vol, 1.0)[ends], scale, 4 * scale)
    centre = -(scale**2) / 2
    low = np.minimum(centre - REACH_DOWN * wing[0], k[0] - wing[0])
    high = np.maximum(REACH_UP * wing[1], k[1] + wing[1])
    steps = np.linspace(0.0, 1.0, POINTS)
    first, last = (np.arcsinh((end - centre) / (2 * scale))[:, None] for end in (low, high))
    x = np.exp(centre[:, None] + 2 * scale[:, None] * np.sinh(first + steps * (last - first)))
    return x, np.log(_edges(x))


def _edges(x: Floats) -> Floats:
    """Cells whose widths are the trapezium rule's weights, so that it keeps each cell's mass."""
    return np.concatenate([x[:, :1], (x[:, 1:] + x[:, :-1]) / 2, x[:, -1:]], axis=1)


def quote_prices(chains: Chains, vol: Floats) -> Floats:
    """Black's price of each quote at total volatility `vol`."""
    unit = (chains.forward * chains.discount)[chains.chain_of_quote]
    return unit * black_prices(1.0, np.exp(quote_moneyness(chains)), vol, chains.is_call)


def misses_forward(x: Floats, mass: Floats) -> Bools:
    """Whether the mean of each row's probabilities, on a grid of S_T/F, is far from one."""
    total = mass.sum(axis=1)
    with np.errstate(all="ignore"):
        mean = (mass * x).sum(axis=1) / total
        deviation = np.sqrt((mass * (x - mean[:, None]) ** 2).sum(axis=1) / total)
    return np.abs(mean - 1) > FARTHEST_MEAN * np.minimum(deviation, 0.5)


def density_fits(
    chains: Chains, x: Floats, cdf: Floats, prices: Floats, status: Ints, as_published: bool = False
) -> Fits:
    """Difference the CDF at the cells' edges into a density of S_T/S, and fail absurd ones.

    The paper keeps any that it can compute.
    """
    mass = np.diff(cdf, axis=1)
    kept = np.maximum(mass, 0.0)
    total = kept.sum(axis=1)
    flag(status, np.isnan(total), Status.ARBITRAGE)
    if not as_published:
        flag(status, total - mass.sum(axis=1) > MOST_NEGATIVE_MASS, Status.ARBITRAGE)
        flag(status, total < 1 - MOST_LOST_MASS, Status.LOST_MASS)
        flag(status, misses_forward(x, kept), Status.WRONG_MEAN)
    x = x * (chains.forward / chains.spot)[:, None]
    return Fits(reasons_for(status, MESSAGES), x, mass / np.diff(_edges(x), axis=1), prices)
