"""Black's formula and its inverse, in undiscounted prices and total volatility."""

import math

import numpy as np
from numpy.typing import ArrayLike

from optrisk.arrays import Bools, Floats
from optrisk.numerics.compiled import kernel

MAX_TOTAL_VOL = 12.0


@kernel
def norm_cdf(z: float) -> float:
    return 0.5 * math.erfc(-z / math.sqrt(2.0))


@kernel
def norm_pdf(z: float) -> float:
    return math.exp(-0.5 * z * z) / math.sqrt(2.0 * math.pi)


@kernel
def black_price(forward: float, strike: float, total_vol: float, is_call: bool) -> float:
    """F N(d1) - K N(d2) for a call, with d1 = ln(F/K)/v + v/2 and v = sigma sqrt(T)."""
    sign = 1.0 if is_call else -1.0
    if total_vol <= 0.0 or strike <= 0.0:
        return max(sign * (forward - strike), 0.0)
    d1 = math.log(forward / strike) / total_vol + 0.5 * total_vol
    return sign * (forward * norm_cdf(sign * d1) - strike * norm_cdf(sign * (d1 - total_vol)))


@kernel
def implied_total_vol(price: float, forward: float, strike: float, is_call: bool) -> float:
    """The v at which `black_price` equals `price`, or NaN outside the no-arbitrage bounds.

    Halley's method on the log of the time value, kept inside a shrinking bracket.
    """
    time_value = price - max(forward - strike if is_call else strike - forward, 0.0)
    # Less than this is rounding left over from subtracting the intrinsic value.
    if not 1e-13 * price < time_value < min(forward, strike) or price <= 0.0:
        return math.nan
    distance = abs(math.log(forward / strike))
    target = time_value / math.sqrt(forward * strike)
    half = math.exp(0.5 * distance)
    low, high = 0.0, MAX_TOTAL_VOL
    vol = min(max(2.5 * target, distance / math.sqrt(-2.0 * math.log(target))), 0.5 * high)
    for _ in range(100):
        d1 = 0.5 * vol - distance / vol
        value = norm_cdf(d1) / half - norm_cdf(d1 - vol) * half
        if value > target:
            high = vol
        else:
            low = vol
        slope = norm_pdf(d1) / half / value
        newton = math.log(value / target) / slope
        step = newton / max(1.0 - 0.5 * newton * (d1 * (d1 - vol) / vol - slope), 0.5)
        if abs(step) < 1e-6 * vol:  # Convergence is cubic, so this last step is exact.
            return vol - step
        vol = vol - step if low < vol - step < high else 0.5 * (low + high)
    return math.nan


@kernel
def _prices(forward: Floats, strike: Floats, total_vol: Floats, is_call: Bools) -> Floats:
    prices = np.empty(len(strike))
    for i in range(len(strike)):
        prices[i] = black_price(forward[i], strike[i], total_vol[i], is_call[i])
    return prices


@kernel
def _total_vols(price: Floats, forward: Floats, strike: Floats, is_call: Bools) -> Floats:
    vols = np.empty(len(strike))
    for i in range(len(strike)):
        vols[i] = implied_total_vol(price[i], forward[i], strike[i], is_call[i])
    return vols


def black_prices(
    forward: ArrayLike, strike: ArrayLike, total_vol: ArrayLike, is_call: ArrayLike
) -> Floats:
    """`black_price` over arrays that broadcast together."""
    shape, arguments = _flatten(forward, strike, total_vol, is_call=is_call)
    return _prices(*arguments).reshape(shape)


def implied_total_vols(
    price: ArrayLike, forward: ArrayLike, strike: ArrayLike, is_call: ArrayLike
) -> Floats:
    """`implied_total_vol` over arrays that broadcast together."""
    shape, arguments = _flatten(price, forward, strike, is_call=is_call)
    return _total_vols(*arguments).reshape(shape)


def _flatten(*numbers: ArrayLike, is_call: ArrayLike) -> tuple[tuple[int, ...], list[np.ndarray]]:
    arrays = np.broadcast_arrays(
        *(np.asarray(values, dtype=float) for values in numbers), np.asarray(is_call, dtype=bool)
    )
    return arrays[0].shape, [array.flatten() for array in arrays]
