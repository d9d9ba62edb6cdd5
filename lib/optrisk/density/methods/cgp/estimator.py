"""The paper's constrained Gaussian process (Sec. 2): a price curve a side, spliced at spot."""

import numpy as np
from scipy.special import ndtr

from optrisk.arrays import Floats, Ints
from optrisk.density.batch import Fits, reasons_for
from optrisk.density.methods.cgp.model import Model, Sides
from optrisk.density.methods.smile import MESSAGES as SMILE_MESSAGES
from optrisk.density.methods.smile import Status, level_at_the_money
from optrisk.density.methods.smile_density import misses_forward
from optrisk.options.chains import Chains

MIN_QUOTES, MAX_QUOTES = 3, 2_500  # On each side.
MIN_MASS = 0.01  # Rescaling less would pass off the solver's rounding as a density.
# Too long a length scale needs the larger nugget, to bend at all where the quotes end.
NUGGET, LIKELIHOOD_NUGGET = 1e-8, 1e-6
# Of the tail beyond the last knot, in its own scale. A narrower chain has only noise there.
TAIL, LEAST_DEVIATION_FOR_TAIL = np.arange(1, 25) ** 2 / 48, 0.18
MESSAGES = {
    1: f"needs {MIN_QUOTES} calls and {MIN_QUOTES} puts quoted at strikes below 2 S exp(r tau)",
    2: f"has more than {MAX_QUOTES:,} calls or puts",
    3: "has no positive call price or no positive put price",
    4: "the quadratic programme did not converge",
    5: "the fitted prices have almost no curvature out of the money",
    6: "no out-of-the-money price has an implied volatility",
    7: SMILE_MESSAGES[Status.WRONG_MEAN],
}


def fit(
    chains: Chains,
    *,
    solver: str,
    kernel: str,
    knots: int,
    nugget: float | None,
    length_scale: tuple[float, float],
    noise_ratio: tuple[float, float],
    as_published: bool = False,
) -> Fits:
    """The other options are those of `optrisk.density.methods.cgp.settings.Cgp`."""
    if solver == "reference":
        from optrisk.density.methods.cgp.reference import fit_sides
    else:
        from optrisk.density.methods.cgp.fast import fit_sides
    matern = kernel == "matern52"
    by_likelihood = as_published or matern
    nugget = nugget or (LIKELIHOOD_NUGGET if by_likelihood else NUGGET)
    model = Model(matern, knots, nugget, length_scale, noise_ratio)
    deviation = None if as_published else implied_deviation(chains)
    sides, codes = split_sides(chains, None if by_likelihood else deviation, length_scale)
    curves = fit_sides(sides, model)

    def by_chain(values: Floats) -> Floats:
        """Rows of sides as [chain, call or put], NaN for the chains left out."""
        table = np.full((len(chains), 2, *values.shape[1:]), np.nan)
        table[codes == 0] = values.reshape(-1, *table.shape[1:])
        return table

    prices, lengths, noises = (by_chain(values) for values in curves)
    x, pdf = hybrid_density(prices[:, 0], prices[:, 1], _growth(chains))
    mass = np.trapezoid(np.maximum(pdf, 0.0), x)
    if deviation is not None:
        x, pdf = density_from_slopes(prices[:, 0], prices[:, 1], _growth(chains), deviation)
        codes[(codes == 0) & np.isnan(deviation)] = 6
    codes = np.select(
        [codes > 0, np.isnan(prices).any(axis=(1, 2)), mass < MIN_MASS], [codes, 4, 5]
    )
    if deviation is not None:
        codes[
            (codes == 0)
            & misses_forward(
                x / (chains.forward / chains.spot)[:, None], pdf * np.gradient(x, axis=1)
            )
        ] = 7
    columns = {
        f"{side}_{name}": values[:, column]
        for name, values in (("length_scale", lengths), ("noise_ratio", noises))
        for column, side in enumerate(("call", "put"))
    }
    columns["raw_mass"] = mass
    return Fits(reasons_for(codes, MESSAGES), x, pdf, _quote_prices(chains, prices), columns)


def implied_deviation(chains: Chains) -> Floats:
    """Of S_T/S, by the implied volatility at the money."""
    return level_at_the_money(chains) * chains.forward / chains.spot


def split_sides(
    chains: Chains, deviation: Floats | None, bounds: tuple[float, float]
) -> tuple[Sides, Ints]:
    """The calls, then the puts, of each chain that can be fitted; and a code for every chain.

    The prior is white noise smoothed by a normal whose deviation is the length scale over root two,
    and it cannot bend more sharply than that. So the length is root two times any `deviation`.
    """
    lengths = np.full(len(chains), np.nan)
    if deviation is not None:
        lengths = np.clip(np.sqrt(2) * deviation / (2 * _growth(chains)), *bounds).round(7)
    chain = chains.chain_of_quote
    # The problem is ill-conditioned, so drop the last bits, which depend on the price unit.
    position, price = _positions(chains).round(10), (chains.mid / chains.spot[chain]).round(10)
    usable = np.isfinite(price) & (position <= 1)
    side = 2 * chain + ~chains.is_call
    counts = np.bincount(side[usable], minlength=2 * len(chains)).reshape(-1, 2)
    positive = np.bincount(side[usable & (price > 0)], minlength=counts.size).reshape(-1, 2)
    faults = [counts < MIN_QUOTES, counts > MAX_QUOTES, positive == 0]
    codes = np.select([fault.any(axis=1) for fault in faults], [1, 2, 3])
    kept, sizes = usable & (codes == 0)[chain], counts[codes == 0].ravel()
    sides = Sides(
        starts=np.concatenate([[0], np.cumsum(sizes)]),
        is_call=np.arange(len(sizes)) % 2 == 0,
        position=position[kept],
        price=price[kept],
        length_scale=np.repeat(lengths[codes == 0], 2),
    )
    return sides, codes


def hybrid_density(calls: Floats, puts: Floats, growth: Floats) -> tuple[Floats, Floats]:
    """Eq. 15: exp(r tau) times the second difference of puts up to spot, and of calls above."""
    x = 2 * growth[:, None] * np.linspace(0, 1, calls.shape[1])
    bends = np.where(x[:, 1:-1] <= 1, np.diff(puts, 2), np.diff(calls, 2))
    return x, np.pad(growth[:, None] * bends / x[:, 1:2] ** 2, ((0, 0), (1, 1)))


def density_from_slopes(
    calls: Floats, puts: Floats, growth: Floats, deviation: Floats
) -> tuple[Floats, Floats]:
    """Sec. 2.2: the CDF is the puts' slope below spot, and one plus the calls' slope above it.

    It passes from one to the other within a deviation of spot. Unlike rescaling Eq. 15, this keeps
    their disagreement out of the tails. What it leaves beyond the last knot gets an exponential
    tail that prices the last call.
    """
    growth, deviation = growth[:, None], deviation[:, None]
    step = 2 * growth / (calls.shape[1] - 1)
    knots = step * np.arange(calls.shape[1])
    middles = knots[:, 1:] - step / 2
    below, above = (growth * np.diff(prices) / step for prices in (puts, calls))
    cdf = below + ndtr(2 * (middles - 1) / deviation) * (1 + above - below)
    cdf = np.maximum.accumulate(np.clip(cdf, 0.0, 1.0), axis=1)
    beyond = (1 - cdf[:, -1:]) * (deviation > LEAST_DEVIATION_FOR_TAIL)
    scale = np.fmax(growth * calls[:, -1:] / np.fmax(beyond, 1e-12), step)
    scale = np.fmin(scale, np.fmax(3 * deviation, step))
    tail = np.append(0.0, TAIL)
    pdf = [np.zeros_like(step), np.diff(cdf) / step, beyond / scale * np.exp(-tail)]
    return np.hstack([knots, knots[:, -1:] + scale * TAIL]), np.hstack(pdf)


def _growth(chains: Chains) -> Floats:
    return np.exp(chains.rate * chains.years)


def _positions(chains: Chains) -> Floats:
    """Footnote 3: strikes over twice the spot grown at the rate."""
    return chains.strike / (2 * chains.spot * _growth(chains))[chains.chain_of_quote]


def _quote_prices(chains: Chains, knot_prices: Floats) -> Floats:
    """Eq. 14 at each quote's strike; NaN beyond the last knot."""
    chain, side, cells = chains.chain_of_quote, 1 - chains.is_call, knot_prices.shape[2] - 1
    place = _positions(chains) * cells
    cell = np.minimum(place, cells - 1).astype(int)
    left, right = knot_prices[chain, side, cell], knot_prices[chain, side, cell + 1]
    prices = chains.spot[chain] * (left + (place - cell) * (right - left))
    return np.where(place <= cells, prices, np.nan)
