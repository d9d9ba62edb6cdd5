"""`joint`: one arbitrage-free fit to a day's calls and puts, with bands.

See docs/joint.md for one expiry, and docs/surfaces.md for how they are fitted together.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from optrisk.arrays import Floats
from optrisk.density.batch import Fits, reasons_for
from optrisk.density.events import DaysAhead
from optrisk.density.horizon_bands import banded_curves, carried
from optrisk.density.methods.joint.chain import (
    CROSSING,
    FITTED,
    REASONS,
    UNCONVERGED,
    average,
    first_guess,
)
from optrisk.density.methods.joint.expiry import Expiry
from optrisk.density.methods.joint.grid import POINTS
from optrisk.density.methods.joint.order import Movable, put_in_order
from optrisk.density.methods.joint.screening import ChainTerms, screen
from optrisk.density.methods.joint.summary import BANDED, CURVES, banded_metrics
from optrisk.density.methods.joint.surface import pool
from optrisk.density.quantile_maps import standardise
from optrisk.options.chains import Chains

# An expiry contradicts another if putting them in order moves its prices by this many standard
# errors, in the mean square.
MOST_MOVE = 5.0
OUTLIER_WEIGHT = 1e-3  # What the quotes of one that follows no neighbour count for in that.


@dataclass
class Result:
    """One chain's, in units of its first forward."""

    curves: Floats
    bands: Floats
    prices: Floats
    code: int = FITTED
    forward: float = 1.0
    screened: int = 0
    pooled: float = 0.0

    @classmethod
    def blank(cls, quotes: int, code: int) -> "Result":
        shapes = (len(CURVES), POINTS), (2, len(BANDED)), quotes
        curves, bands, prices = (np.full(shape, np.nan) for shape in shapes)
        return cls(curves, bands, prices, code)


def fit(chains: Chains, *, tail_level: float, separate: bool, announcements: DaysAhead) -> Fits:
    """Fit each day's chains. The bands for `var` and `es` are those at `tail_level`."""
    results: list[Result] = []
    days = np.arange(len(chains) + 1) if separate else chains.day_starts
    underlyings, dates = chains.keys["underlying"].to_numpy(), chains.keys["date"].to_numpy()
    for first, stop in pairwise(days):
        found = [_alone(chains, i) for i in range(first, stop)]
        expiries = [one for one in found if isinstance(one, Expiry)]
        fitted = _together(
            sorted(expiries, key=lambda expiry: expiry.terms.years),
            announcements(underlyings[first], dates[first]),
            not chains.own_future[first],
            float(tail_level),
        )
        results += [fitted[one] if isinstance(one, Expiry) else one for one in found]
    stacked = {
        name: np.array([getattr(one, name) for one in results])
        for name in ("curves", "bands", "code", "forward", "screened", "pooled")
    }
    unit = (chains.forward / chains.spot)[:, None]
    factors = unit, 1 / unit, 1 / unit, 1 / unit, 1, 1
    curves = {name: stacked["curves"][:, row] * factors[row] for row, name in enumerate(CURVES)}
    prices = np.concatenate([one.prices for one in results])
    columns = {
        "forward": chains.forward * stacked["forward"],
        "screened": stacked["screened"],
        "pooled": stacked["pooled"].round(3),
    }
    return Fits(
        reasons_for(stacked["code"], REASONS),
        x=curves.pop("x"),
        pdf=curves.pop("pdf"),
        prices=prices * (chains.forward * chains.discount)[chains.chain_of_quote],
        columns=columns | _band_columns(stacked["bands"], unit, chains.years),
        curves=curves,
    )


def _alone(chains: Chains, i: int) -> Expiry | Result:
    """Chain i's fits by itself, or the result of having none."""
    rows, due = slice(*chains.starts[i : i + 2]), slice(*chains.dividend_starts[i : i + 2])
    terms = ChainTerms(
        chains.spot[i],
        chains.years[i],
        chains.rate[i],
        chains.forward[i],
        chains.forward_error[i],
        chains.discount[i],
        chains.american[i],
        chains.dividend_times[due],
        chains.dividend_amounts[due],
    )
    quotes = screen(
        chains.strike[rows], chains.is_call[rows], chains.bid[rows], chains.ask[rows], terms
    )
    code, *guesses = first_guess(quotes, terms)
    if code == FITTED and np.isfinite((expiry := Expiry(quotes, terms, *guesses)).evidence.max()):
        return expiry
    return Result.blank(len(quotes.row), code or UNCONVERGED)


def _together(
    expiries: list[Expiry], event_days: Sequence[int], in_order: bool, tail_level: float
) -> dict[Expiry, Result]:
    """Pool, average and order. If an expiry contradicts the others, start again without it."""
    if len(expiries) > 1:
        pool(expiries, event_days)
    results = {expiry: _averaged(expiry, tail_level) for expiry in expiries}
    fitted = {expiry: result for expiry, result in results.items() if result.code == FITTED}
    culprit = _ordered(fitted, tail_level) if in_order and len(fitted) > 1 else None
    if culprit is None:
        return results
    expiries.remove(culprit)
    for expiry in expiries:
        expiry.restart()
    refused = {culprit: Result.blank(len(culprit.quotes.row), CROSSING)}
    return _together(expiries, event_days, in_order, tail_level) | refused


def _averaged(expiry: Expiry, tail_level: float) -> Result:
    result = Result.blank(len(expiry.quotes.row), FITTED)
    outputs = result.curves, result.bands, result.prices
    result.code, result.forward, result.screened = average(
        expiry.modes, expiry.weights(), expiry.quotes, tail_level, *outputs
    )
    is_sound = np.isfinite(result.curves).all() and (np.diff(result.curves[0]) > 0).all()
    if result.code == FITTED and not is_sound:
        result.code = UNCONVERGED
    result.pooled = expiry.pooled
    return result


def _ordered(results: dict[Expiry, Result], tail_level: float) -> Expiry | None:
    """Put the results in calendar order, or else return the expiry that stands in the way."""
    densities, weights = [], [expiry.likelihood().weights for expiry in results]
    for (expiry, result), own in zip(results.items(), weights, strict=True):
        curves = carried(dict(zip(CURVES, result.curves, strict=True)))
        strikes = expiry.quotes.strikes[expiry.quotes.row] / standardise(curves[0], curves[1])
        densities.append(
            Movable(curves, strikes, own * (OUTLIER_WEIGHT if expiry.log_odds < 0 else 1))
        )
    crossing = put_in_order(densities)
    changes = [one.price_changes() if one.curves is not one.original else None for one in densities]
    moves = np.array(
        [
            0.0 if one is None else np.mean(own * one**2) ** 0.5
            for one, own in zip(changes, weights, strict=True)
        ]
    )
    if len(crossing) or moves.max() > MOST_MOVE:
        suspects = {*crossing, *(crossing + 1), *np.flatnonzero(moves > 0.25 * moves.max())}
        return min((list(results)[i] for i in sorted(suspects)), key=lambda one: one.log_odds)
    for result, density, change in zip(results.values(), densities, changes, strict=True):
        if change is not None:
            before = banded_metrics(*result.curves[:2], tail_level)
            result.curves[:] = list(
                banded_curves(density.curves, result.forward, 0.0, 0.0).values()
            )
            result.bands += banded_metrics(*result.curves[:2], tail_level) - before
            result.prices += change * result.forward
    return None


def _band_columns(bands: Floats, unit: Floats, years: Floats) -> dict[str, Floats]:
    """From the scales of `summarise` to those of the metrics; `unit` is the forward over spot."""
    with np.errstate(all="ignore"):  # An undetermined moment's band may be endless.
        ends = {
            "var": 1 - unit * np.exp(bands[:, ::-1, 0]),
            "es": 1 - unit * np.exp(bands[:, ::-1, 1]),
            "vol": unit * np.exp(bands[:, :, 2]) / np.sqrt(years)[:, None],
            "skew": np.sinh(bands[:, :, 3]),
            "kurt": np.exp(bands[:, :, 4]),
        }
    return {
        f"{name}_{end}": band[:, side]
        for name, band in ends.items()
        for side, end in enumerate(("low", "high"))
    }
