"""One day's expiries, from their own fits to densities that are pooled and in calendar order."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from optrisk.arrays import Bools, Floats
from optrisk.density.bands import banded_curves, carried
from optrisk.density.columns import CURVES
from optrisk.density.events import Announcements
from optrisk.density.methods.joint.chain import CROSSING, FITTED, average
from optrisk.density.methods.joint.expiry import Expiry
from optrisk.density.methods.joint.grid import POINTS
from optrisk.density.methods.joint.order import Movable, put_in_order
from optrisk.density.methods.joint.summary import BANDED, banded_metrics
from optrisk.density.methods.joint.surface import pool
from optrisk.density.quantile_maps import standardise

LEAST_POOLED = 0.2  # An expiry that follows its neighbours with a smaller chance is fitted alone.
# Expiries contradict each other if putting them in order moves one's prices by this many standard
# errors, in the mean square.
MOST_MOVE = 4.0
OUTLIER_WEIGHT = 0.05  # What the quotes of an outlier count for in that, so that it gives way.
NEIGHBOURS, VOL_SCATTER = 4, 0.03  # How far a sound log volatility may lie from so many others.
_NO_CURVES, _NO_BANDS = np.full((len(CURVES), POINTS), np.nan), np.full((2, len(BANDED)), np.nan)


@dataclass
class Result:
    """One chain's, in units of its first forward."""

    curves: Floats
    bands: Floats
    prices: Floats
    screened: Bools
    code: int
    forward: float = 1.0
    pooled: float = 0.0

    @classmethod
    def blank(cls, quotes: int, code: int) -> "Result":
        prices = np.empty(quotes)
        prices.fill(np.nan)
        return cls(_NO_CURVES.copy(), _NO_BANDS.copy(), prices, np.zeros(quotes, bool), code)


def fit_day(
    expiries: Sequence[Expiry],
    announcements: Callable[[], Announcements],
    in_order: bool,
    tail_level: float,
) -> dict[Expiry, Result]:
    """Pool, average and order. If an expiry contradicts the others, start again without it."""
    if len(expiries) == 1:
        return {expiries[0]: _averaged(expiries[0], tail_level)}
    kept = sorted(expiries, key=lambda expiry: expiry.terms.years)
    refused = dict[Expiry, Result]()
    while True:
        with suppress(np.linalg.LinAlgError):  # Each then stays alone, and is still put in order.
            pool(kept, announcements())
        results = {expiry: _averaged(expiry, tail_level) for expiry in kept}
        fitted = {expiry: result for expiry, result in results.items() if result.code == FITTED}
        # A cash offer stays put while the forward grows, so it has no such order.
        is_ordered = in_order and len(fitted) > max(1, 2 * sum(one.has_offer for one in fitted))
        culprit = _put_in_order(fitted, tail_level) if is_ordered else None
        if culprit is None:
            return results | refused
        kept.remove(culprit)
        refused[culprit] = Result.blank(len(culprit.quotes.row), CROSSING)


def _averaged(expiry: Expiry, tail_level: float) -> Result:
    if expiry.pooled < LEAST_POOLED and (expiry := expiry.alone()).code != FITTED:
        return Result.blank(len(expiry.quotes.row), expiry.code)
    result = Result.blank(len(expiry.quotes.row), FITTED)
    outputs = result.curves, result.bands, result.prices, result.screened
    given = expiry.modes, expiry.evidence, expiry.latest, expiry.quotes, tail_level, expiry.pooled
    result.code, result.forward = average(*given, *outputs)
    result.pooled = expiry.pooled
    return result


def _put_in_order(results: dict[Expiry, Result], tail_level: float) -> Expiry | None:
    """Change the results in place, or else return the expiry that stands in the way."""
    densities = []
    for expiry, result in results.items():
        curves = carried(dict(zip(CURVES, result.curves, strict=True)))
        strikes = expiry.quotes.strikes[expiry.quotes.row] / standardise(curves[0], curves[1])
        firmness = OUTLIER_WEIGHT if expiry.log_odds < 0 else 1.0
        densities.append(Movable(curves, strikes, expiry.precisions, firmness))
    crossing, moves = put_in_order(densities), np.array([one.move() for one in densities])
    if len(crossing):
        return _least_credible(list(results), [*crossing, *(crossing + 1)])
    if moves.max() > MOST_MOVE:
        around = np.abs(np.arange(len(moves)) - moves.argmax()) <= 1
        return _least_credible(list(results), np.flatnonzero(around & (moves > 0)))
    for result, density in zip(results.values(), densities, strict=True):
        if density.has_moved:
            result.bands -= banded_metrics(result.curves[0], result.curves[1], tail_level)
            result.curves[:] = list(banded_curves(density.curves, result.forward).values())
            result.bands += banded_metrics(result.curves[0], result.curves[1], tail_level)
            result.prices += result.forward * density.price_changes()
    return None


def _least_credible(expiries: list[Expiry], suspects: Iterable[int]) -> Expiry:
    """One gross error spoils every prediction, so each is also held to the median volatility."""
    vols = np.log([expiry.total_vol / np.sqrt(expiry.terms.years) for expiry in expiries])

    def credit(i: int) -> float:
        nearest = np.argsort(np.abs(np.arange(len(vols)) - i), kind="stable")[: 1 + NEIGHBOURS]
        distance = (vols[i] - np.median(vols[nearest])) / VOL_SCATTER
        return min(expiries[i].log_odds, 0) - distance**2

    return expiries[min(suspects, key=credit)]
