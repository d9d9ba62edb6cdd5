"""Refuse a price, a percentage or a return that was given for one of the others."""

import numpy as np
from numpy.typing import ArrayLike

from optrisk.arrays import Floats
from optrisk.density.chances import return_quantiles
from optrisk.errors import InputError

RARE, UNUSUAL = 0.001, 0.01  # Tail probabilities.
DOUBLING = 1.0  # A return up to this is never refused for its size.
LONGEST_AXIS = 10.0
LEAST_PRICE = 0.01  # Of the spot, for a price that is also under one.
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


def checked_prices(given: ArrayLike, spot: float) -> Floats:
    prices = _numbers(given, "A price")
    is_tiny = (prices > 0) & (prices < min(1.0, LEAST_PRICE * spot))
    if (prices < 0).any() or (prices.size and is_tiny.all()):
        raise InputError(
            f"A price of {np.nanmin(prices):g} looks like a return, as the spot is {spot:g}. Give "
            "prices and strikes in the quotes' units. For the chance of a return, use ret=."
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
