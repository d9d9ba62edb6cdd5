"""What each chain's prices say without put-call parity: bounds, their scale and their order."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from optrisk.arrays import Bools, Floats, Ints
from optrisk.numerics.compiled import kernel
from optrisk.numerics.median import median
from optrisk.options.parity import matched

if TYPE_CHECKING:  # So that a change to the readers compiles no kernel again.
    from optrisk.options.quote_arrays import QuoteArrays

DEEPEST = 3  # A bound is the median over so many strikes, so that one stale quote cannot set it.
# A price moves by at most one for each unit of strike, and near the money by far more than this.
STEEPEST, FLATTEST = 1.5, 0.005
LEAST_MASS = 0.45  # Outside two adjacent strikes, where prices fade over many.
NEAR_THE_MONEY = 0.25  # Of the spot.


class Bounds(NamedTuple):
    """One value a chain; NaN where the quotes say nothing."""

    most_forward: Floats  # K + C / D, since a call is worth at least D (F - K).
    least_forward: Floats  # K - P / D
    most_spot: Floats  # K + C, if calls can be exercised now.
    forward_ceiling: Floats  # The same three, from the dearer half of the quotes.
    forward_floor: Floats
    call_ceiling: Floats
    call_floor: Floats  # C - K dC/dK, which is the spot times a delta of at most one.
    least_spot: Floats  # K D + C - P, whatever the dividends.
    zigzags: Floats  # Quotes bid above what their two neighbours are offered at,
    zigzag_share: Floats  # and their share of those with two neighbours.
    off_scale: Floats  # 1 if prices cannot be in the units of the strikes.


class Side(NamedTuple):
    """One chain's calls or puts that are bid and offered, dearest first."""

    strike: Floats
    bid: Floats
    ask: Floats


_COUNT = len(Bounds._fields)


def price_bounds(quotes: "QuoteArrays", spot: Floats, discount: Floats) -> Bounds:
    return Bounds(*_bounds(*quotes, spot, discount))


@kernel
def _side(strike: Floats, is_call: Bools, bid: Floats, ask: Floats, calls: bool) -> Side:
    side, count = np.empty((3, len(strike))), 0
    for step in range(len(strike)):
        i = step if calls else len(strike) - 1 - step
        if is_call[i] == calls and 0.0 < bid[i] <= ask[i]:
            side[0, count], side[1, count], side[2, count] = strike[i], bid[i], ask[i]
            count += 1
    return Side(side[0, :count], side[1, :count], side[2, :count])


@kernel
def _deepest(values: Floats) -> float:
    return median(values[:DEEPEST]) if len(values) > 1 else math.nan


@kernel
def _dearer_half(values: Floats) -> float:
    """For bounds that may refuse a chain by themselves: the deepest quotes go stale together."""
    return median(values[: max(len(values) // 2, DEEPEST)]) if len(values) > 1 else math.nan


@kernel
def _call_floor(strike: Floats, bid: Floats, ask: Floats) -> float:
    step = max(len(strike) // 4, 1)
    floors = np.empty(max(len(strike) - step, 0))
    for j in range(len(floors)):
        slope = (bid[j] - ask[j + step]) / (strike[j + step] - strike[j])
        floors[j] = bid[j] + strike[j] * min(slope, 1.0)
    return _dearer_half(floors)


@kernel
def _has_wrong_slope(side: Side, sign: float, spot: float) -> bool:
    """`sign` is 1 for calls and -1 for puts."""
    strike, bid, ask = side
    if len(strike) < 3:
        return False
    out_of_money = sign * (strike[0] - spot)
    other = max(len(strike) // 3, 1)
    step = abs(strike[other] - strike[0])
    fall = (bid[0] + ask[0] - bid[other] - ask[other]) / 2
    # Prices fade over a distance that does not depend on their unit.
    is_near = fall > 0.0 and out_of_money < min(step * ask[0] / fall, NEAR_THE_MONEY * spot)
    too_flat = is_near and ask[0] - bid[other] < FLATTEST * step
    least_fall = min(bid[0], bid[1]) - ask[other + 1]
    return too_flat or least_fall > STEEPEST * abs(strike[other + 1] - strike[0])


@kernel
def _most_mass(strike: Floats, bid: Floats, ask: Floats) -> float:
    """The chance of ending beyond the first strike, at most; one unless prices fade slowly."""
    if len(strike) < 4 or not bid[2] < ask[0] <= 4 * bid[2]:
        return 1.0
    return (ask[0] - bid[2]) / abs(strike[2] - strike[0])


@kernel
def _is_off_scale(calls: Side, puts: Side, spot: float) -> bool:
    if _has_wrong_slope(calls, 1.0, spot) or _has_wrong_slope(puts, -1.0, spot):
        return True
    # Where a side is empty its mass is one, so both have a first strike here.
    return _most_mass(*calls) + _most_mass(*puts) < LEAST_MASS and calls.strike[0] > puts.strike[0]


@kernel
def _least_spot(strike: Floats, is_call: Bools, bid: Floats, ask: Floats, discount: float) -> float:
    spots, count = np.empty(len(strike)), 0
    for call, put in zip(*matched(strike, is_call)):  # noqa: B905 (numba has no `strict`)
        if 0.0 < bid[call] <= ask[call] and ask[put] > 0.0:
            spots[count] = strike[call] * min(discount, 1.0) + bid[call] - ask[put]
            count += 1
    return _deepest(spots[:count])


@kernel
def _zigzags(strike: Floats, bid: Floats, ask: Floats) -> int:
    count = 0
    for j in range(1, len(strike) - 1):
        share = (strike[j] - strike[j - 1]) / (strike[j + 1] - strike[j - 1])
        count += ask[j] > bid[j] > (1 - share) * ask[j - 1] + share * ask[j + 1]
    return count


@kernel
def _bounds(
    starts: Ints,
    strike: Floats,
    is_call: Bools,
    bid: Floats,
    ask: Floats,
    spots: Floats,
    discounts: Floats,
) -> Floats:
    found = np.empty((_COUNT, len(spots)))
    for chain in range(len(spots)):
        rows, discount = slice(starts[chain], starts[chain + 1]), discounts[chain]
        quotes = strike[rows], is_call[rows], bid[rows], ask[rows]
        calls, puts = _side(*quotes, True), _side(*quotes, False)
        most_forwards = calls.strike + calls.ask / discount
        least_forwards = puts.strike - puts.ask / discount
        most_spots = calls.strike + calls.ask
        zigzags = float(_zigzags(*calls) + _zigzags(*puts))
        inner = max(len(calls.strike) - 2, 0) + max(len(puts.strike) - 2, 0)
        bounds = (  # In the order of `Bounds`.
            _deepest(most_forwards),
            _deepest(least_forwards),
            _deepest(most_spots),
            _dearer_half(most_forwards),
            _dearer_half(least_forwards),
            _dearer_half(most_spots),
            _call_floor(*calls),
            _least_spot(*quotes, discount),
            zigzags,
            zigzags / max(inner, 1),
            1.0 if _is_off_scale(calls, puts, spots[chain]) else 0.0,
        )
        for field in range(_COUNT):
            found[field, chain] = bounds[field]
    return found
