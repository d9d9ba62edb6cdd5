"""Probabilities and quantiles with their bands, straight from the curves of many densities.

`curves` has a row for each density under `x` and `pdf`, and may have the CDF's band under `cdf_low`
and `cdf_high`: it is `Fitted.curves`, or a frame of stored densities. Each answer is indexed
[density, point]. It is NaN where a density, or its band, is missing.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from optrisk.arrays import Floats
from optrisk.density.metrics import cdf_at, cumulative, quantile
from optrisk.errors import InputError
from optrisk.numerics.compiled import kernel

CDF_BAND = "cdf_low", "cdf_high"
Curves = Mapping[str, Any]


class Banded(NamedTuple):
    """A number, or an array, with the ends of its 90% band."""

    value: Any
    low: Any
    high: Any


def probabilities_below(curves: Curves, returns: ArrayLike) -> Banded:
    """The probability of a return of at most each of `returns`."""
    return _of_each(curves, np.asarray(returns, dtype=float) + 1.0, _cdf, _cdf_band)


def probabilities_above(curves: Curves, returns: ArrayLike) -> Banded:
    value, low, high = probabilities_below(curves, returns)
    return Banded(1.0 - value, 1.0 - high, 1.0 - low)


def probabilities_between(curves: Curves, lower: ArrayLike, upper: ArrayLike) -> Banded:
    """The band is cautious: it lets the errors at the two ends add up."""
    start, end = probabilities_below(curves, lower), probabilities_below(curves, upper)
    return Banded(
        end.value - start.value, np.maximum(end.low - start.high, 0.0), end.high - start.low
    )


def return_quantiles(curves: Curves, levels: ArrayLike) -> Banded:
    """The band holds each return at which the CDF's band holds the level."""
    found = _of_each(curves, checked_levels(levels), _quantiles, _quantile_band)
    return Banded(*(part - 1.0 for part in found))


def checked_levels(level: ArrayLike) -> Floats:
    levels = np.asarray(level, dtype=float)
    if not np.all((levels > 0) & (levels < 1)):
        raise InputError(f"A level is a probability between 0 and 1, such as 0.1, not {level!r}.")
    return levels


def _of_each(curves: Curves, points: Floats, value: Callable, band: Callable) -> Banded:
    points = points.flatten()
    found = np.full((3, len(curves["x"]), len(points)), np.nan)
    names = ["x", "pdf", *(name for name in CDF_BAND if name in curves)]
    for row, cells in enumerate(zip(*(curves[name] for name in names), strict=True)):
        # Copies, since stored arrays are read-only, and would compile each kernel again.
        arrays = [np.array(cell, dtype=float) for cell in cells if hasattr(cell, "__len__")]
        if len(arrays) >= 2:
            found[0, row] = value(*arrays[:2], points)
        if len(arrays) == 4:
            found[1:, row] = band(arrays[0], *arrays[2:], points)
    # Between grid points the CDF is quadratic and its band linear, so the two can just cross.
    return Banded(found[0], np.minimum(found[1], found[0]), np.maximum(found[2], found[0]))


@kernel
def _cdf(x: Floats, pdf: Floats, points: Floats) -> Floats:
    cdf, values = cumulative(x, pdf), np.empty(len(points))
    for i in range(len(points)):
        value = cdf_at(x, pdf, cdf, points[i])
        values[i] = 1.0 if value > 1.0 else value
    return values


@kernel
def _quantiles(x: Floats, pdf: Floats, levels: Floats) -> Floats:
    cdf, values = cumulative(x, pdf), np.empty(len(levels))
    for i in range(len(levels)):
        values[i] = quantile(x, pdf, cdf, levels[i])
    return values


def _cdf_band(x: Floats, low: Floats, high: Floats, points: Floats) -> tuple[Floats, Floats]:
    return np.interp(points, x, low, left=0.0), np.interp(points, x, high, right=1.0)


def _quantile_band(x: Floats, low: Floats, high: Floats, levels: Floats) -> tuple[Floats, Floats]:
    """Where the CDF's band holds a level at an end of the grid, that side is left open."""
    return np.interp(levels, high, x, left=0.0), np.interp(levels, low, x, right=np.inf)
