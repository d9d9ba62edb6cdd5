"""The paper's constrained Gaussian process (Sec. 2): a price curve a side, spliced at spot."""

import numpy as np

from optrisk.arrays import Floats, Ints
from optrisk.density.batch import Fits, reasons_for
from optrisk.density.methods.cgp.model import Model, Sides
from optrisk.options.chains import Chains

MIN_QUOTES, MAX_QUOTES = 3, 2_500  # On each side.
MIN_MASS = 0.01  # Rescaling less would pass off the solver's rounding as a density.
MESSAGES = {
    1: f"needs {MIN_QUOTES} calls and {MIN_QUOTES} puts quoted at strikes below 2 S exp(r tau)",
    2: f"has more than {MAX_QUOTES:,} calls or puts",
    3: "has no positive call price or no positive put price",
    4: "the quadratic programme did not converge",
    5: "the fitted prices have almost no curvature out of the money",
}


def fit(
    chains: Chains,
    *,
    solver: str,
    kernel: str,
    knots: int,
    nugget: float,
    length_scale: tuple[float, float],
    noise_ratio: tuple[float, float],
) -> Fits:
    """The options are those of `optrisk.density.methods.cgp.settings.Cgp`."""
    if solver == "reference":
        from optrisk.density.methods.cgp.reference import fit_sides
    else:
        from optrisk.density.methods.cgp.fast import fit_sides
    model = Model(kernel == "matern52", knots, nugget, length_scale, noise_ratio)
    sides, codes = split_sides(chains)
    curves = fit_sides(sides, model)

    def by_chain(values: Floats) -> Floats:
        """Rows of sides as [chain, call or put], NaN for the chains left out."""
        table = np.full((len(chains), 2, *values.shape[1:]), np.nan)
        table[codes == 0] = values.reshape(-1, *table.shape[1:])
        return table

    prices, lengths, noises = (by_chain(values) for values in curves)
    x, pdf = hybrid_density(prices[:, 0], prices[:, 1], _growth(chains))
    mass = np.trapezoid(pdf, x)
    codes = np.select(
        [codes > 0, np.isnan(prices).any(axis=(1, 2)), mass < MIN_MASS], [codes, 4, 5]
    )
    columns = {
        f"{side}_{name}": values[:, column]
        for name, values in (("length_scale", lengths), ("noise_ratio", noises))
        for column, side in enumerate(("call", "put"))
    }
    return Fits(reasons_for(codes, MESSAGES), x, pdf, _quote_prices(chains, prices), columns)


def split_sides(chains: Chains) -> tuple[Sides, Ints]:
    """The calls, then the puts, of each chain that can be fitted; and a code for every chain."""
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
    )
    return sides, codes


def hybrid_density(calls: Floats, puts: Floats, growth: Floats) -> tuple[Floats, Floats]:
    """Eq. 15: exp(r tau) times the second difference of puts up to spot, and of calls above."""
    x = 2 * growth[:, None] * np.linspace(0, 1, calls.shape[1])
    bends = np.where(x[:, 1:-1] <= 1, np.diff(puts, 2), np.diff(calls, 2))
    return x, np.pad(growth[:, None] * bends / x[:, 1:2] ** 2, ((0, 0), (1, 1)))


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
