"""Refuse arguments that are in the wrong units, such as a price that was given for a return."""

import numpy as np
from numpy.typing import ArrayLike

from optrisk.arrays import Floats
from optrisk.density.chances import return_quantiles
from optrisk.density.horizons import checked_horizons
from optrisk.errors import InputError

RARE, UNUSUAL = 0.001, 0.01  # Tail probabilities.
DOUBLING = 1.0  # A return up to this is never refused for its size.
LONGEST_AXIS = 10.0
SMALL = 2.0  # A price under this may be a return, or a share of the spot such as 1.1.
LEAST_PRICE, FAR_PRICE = 0.01, 0.25  # Of the spot.
_WAY_OUT = (
    "A return is a decimal: write ret=-0.2 for a fall of 20%. For a price, use price= in "
    "prob_below, prob_above or prob_between."
)


def checked_returns(given: ArrayLike, x: Floats, pdf: Floats, spot: float | None = None) -> Floats:
    """`given` as returns. With `spot`, also refuse any that makes more sense as a price."""
    returns = _numbers(given, "A return")
    finite = returns[np.isfinite(returns)]
    _refuse(finite[finite < -1], "is a loss of more than everything")
    levels = [RARE, 1 - UNUSUAL, 1 - RARE]
    least, unusual, most = return_quantiles({"x": [x], "pdf": [pdf]}, levels).value[0]
    # Negative values above -1 are neither prices nor percentages, so these are an axis of returns.
    is_axis = (finite < 0).any()
    limit = max(LONGEST_AXIS, x[-1]) if is_axis else max(DOUBLING, most)
    _refuse(finite[finite > limit], "is far beyond this density, as a price or a percentage is")
    if spot is not None and not is_axis:
        as_price = finite / spot - 1
        is_price = (finite > unusual) & (least < as_price) & (as_price < most)
        _refuse(finite[is_price], f"looks like a price, as the spot is {spot:g}")
    return returns


def checked_prices(given: ArrayLike, x: Floats, pdf: Floats, spot: float) -> Floats:
    """Refuse small numbers that lie far below the density."""
    least = 1 + return_quantiles({"x": [x], "pdf": [pdf]}, RARE).value.item()
    return _prices(given, spot, spot * min(max(least, LEAST_PRICE), FAR_PRICE))


def checked_strikes(given: ArrayLike, spot: float, listed: ArrayLike) -> Floats:
    """Exchanges list strikes far below the density, so these may go lower than prices."""
    return _prices(given, spot, np.min(listed, initial=LEAST_PRICE * spot))


def one_horizon(days: float) -> float:
    if np.ndim(days):
        raise InputError(f"days is one horizon, such as 30, not {days!r}. Ask for each in turn.")
    return checked_horizons([days])[0]


def _prices(given: ArrayLike, spot: float, least: float) -> Floats:
    prices = _numbers(given, "A price")
    is_tiny = (prices > 0) & (prices < min(SMALL, least))
    if (prices < 0).any() or (prices.size and is_tiny.all()):
        raise InputError(
            f"A price of {np.nanmin(prices):g} looks like a return or a share of the spot, which "
            f"is {spot:g}. Give prices and strikes in the quotes' units. For the chance of a "
            "return, use ret=."
        )
    return prices


def _numbers(given: ArrayLike, what: str) -> Floats:
    try:
        return np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{what} is a number or an array of numbers, not {given!r}.") from None


def _refuse(returns: Floats, problem: str) -> None:
    if len(returns):
        raise InputError(f"A return of {returns[0]:g} ({returns[0]:+,.0%}) {problem}. {_WAY_OUT}")
