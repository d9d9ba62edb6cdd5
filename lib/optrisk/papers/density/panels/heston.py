"""The density paper's simulation (Sec. 3): how far each method lands from Heston's density."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from optrisk.arrays import Floats
from optrisk.density.fit import fit_chains
from optrisk.density.method import Method
from optrisk.density.metrics import DECILES, cdf_at, cumulative, normalise, quantile
from optrisk.market.tables import DAYS_PER_YEAR, SCHEMAS, to_arrow
from optrisk.numerics.compiled import kernel
from optrisk.options.day import with_market
from optrisk.pricing.heston import HestonModel

DATE = pd.Timestamp("2000-01-03")  # Any date serves.
CELLS = 1000
DENSITY_FLOOR = 1e-10  # Keeps the Kullback-Leibler divergence finite where a fit is zero.
DIVERGENCES = ["l2", "kl", "js", "wasserstein", "hellinger"]


def heston_losses(
    method: Method,
    options: Mapping[str, Any],
    *,
    seed: int,
    spot: float,
    days: int,
    strikes: int,
    lowest_strike: float,
    highest_strike: float,
    sizes: Sequence[float],
    noises: Sequence[float],
    draws: int,
    **dynamics: float,
) -> pd.DataFrame:
    """A row for each size, noise and draw: its losses, or the `reason` why it has none."""
    model = HestonModel(years=days / DAYS_PER_YEAR, **dynamics)
    exact = exact_chain(model, spot, np.linspace(lowest_strike, highest_strike, strikes), days)
    grid, truth = true_density(model)
    cdf = cumulative(grid, truth)
    true_deciles = [quantile(grid, truth, cdf, level / 10) - 1 for level in range(1, 10)]
    true_mass = cell_masses(grid, truth, grid)
    cells = []
    for size, noise in itertools.product(sizes, noises):
        quotes = noisy_samples(exact, size, noise, draws, seed)
        # The design's spot is exact, and its noise is no fault of the quotes.
        quotes = with_market(quotes, checks=False)
        fitted = fit_chains(quotes, method, filters=None, **options)
        losses = (fitted.metrics[DECILES] - true_deciles).abs()
        curves = zip(fitted.curves.get("x", []), fitted.curves.get("pdf", []), strict=True)
        masses = np.reshape([cell_masses(x, pdf, grid) for x, pdf in curves], (-1, CELLS))
        losses = losses.assign(**divergences(true_mass, masses, np.diff(grid)))
        losses.index = fitted.metrics["underlying"].astype(int)
        reasons = fitted.skipped["reason"].set_axis(fitted.skipped["underlying"].astype(int))
        cell = pd.DataFrame(
            {"method": method.name, "size": size, "noise": noise, "draw": range(draws)}
        )
        cells.append(cell.join(losses).assign(reason=reasons))
    return pd.concat(cells, ignore_index=True)


def exact_chain(model: HestonModel, spot: float, strikes: Floats, days: int) -> pd.DataFrame:
    """The model's calls, then its puts, with a `price` for bid and ask."""
    return pd.DataFrame(
        {
            "date": DATE,
            "expiry": DATE + pd.Timedelta(days=days),
            "settlement": "PM",
            "type": np.repeat(["C", "P"], len(strikes)),
            "strike": np.tile(strikes, 2),
            "price": np.concatenate(model.prices(spot, strikes)),
            "spot": spot,
            "rate": model.rate,
            "dividend_yield": 0.0,
            "style": "E",
        }
    )


def noisy_samples(
    exact: pd.DataFrame, size: float, noise: float, draws: int, seed: int
) -> pd.DataFrame:
    """A quotes table whose underlyings are the draws' numbers. Prices may be negative.

    A draw has the same strikes and standardised errors for every method and noise level.
    """
    strikes = len(exact) // 2
    count = round(size * strikes)
    random = np.random.default_rng([seed, count])
    rows, errors = [], []
    for _ in range(draws):
        chosen = np.sort(random.choice(strikes, count, replace=False))
        rows += [chosen, strikes + chosen]
        errors.append(random.standard_normal(2 * count))
    quotes = exact.iloc[np.concatenate(rows)]
    prices = quotes["price"].to_numpy() + noise * np.concatenate(errors)
    names = np.repeat([f"{draw:05d}" for draw in range(draws)], 2 * count)
    quotes = quotes.assign(underlying=names, bid=prices, ask=prices)
    return to_arrow(quotes, SCHEMAS["quotes"]).to_pandas()


def true_density(model: HestonModel) -> tuple[Floats, Floats]:
    """The common grid of S_T/S, from zero and finest at the forward, and the density on it."""
    width = model.total_vol
    low, high = np.arcsinh(np.array([-1, max(np.expm1(10 * width), 1)]) / width)
    steps = np.linspace(low, high, CELLS + 1)
    grid = np.exp(model.rate * model.years) * (1 + width * np.sinh(steps))
    grid[0] = 0.0
    return grid, normalise(grid, np.append(0.0, model.density(grid[1:])))[0]


@kernel
def cell_masses(x: Floats, pdf: Floats, grid: Floats) -> Floats:
    """The probability of each cell of `grid`; the last takes all that lies beyond."""
    cdf, masses, below = cumulative(x, pdf), np.empty(len(grid) - 1), 0.0
    for cell in range(len(masses)):
        up_to = cdf_at(x, pdf, cdf, grid[cell + 1]) if cell < len(masses) - 1 else 1.0
        masses[cell], below = max(up_to - below, 0.0), up_to
    return masses


def divergences(true: Floats, fitted: Floats, widths: Floats) -> dict[str, Floats]:
    """The `DIVERGENCES` of each row of `fitted` from `true`, both probabilities of cells."""
    middle, gap = (true + fitted) / 2, fitted - true
    values = (
        np.sqrt((gap**2 / widths).sum(axis=-1)),
        rel_entr(true, np.maximum(fitted, DENSITY_FLOOR * widths)).sum(axis=-1),
        (rel_entr(true, middle) + rel_entr(fitted, middle)).sum(axis=-1) / 2,
        (np.abs(gap.cumsum(axis=-1) - gap / 2) * widths).sum(axis=-1),
        np.sqrt(((np.sqrt(true) - np.sqrt(fitted)) ** 2).sum(axis=-1) / 2),
    )
    return dict(zip(DIVERGENCES, values, strict=True))
