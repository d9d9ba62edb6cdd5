"""What each chain's prices say without put-call parity: bounds, their scale and their order."""

import math
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Bools, Floats, Ints
from optrisk.numerics.compiled import kernel
from optrisk.numerics.median import median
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
    least_spot: Floats  # K D + C - P, whatever the dividends.
    zigzags: Floats  # Quotes bid above what their two neighbours are offered at,
    zigzag_share: Floats  # and their share of those with two neighbours.
    call_floor: Floats  # C - K dC/dK, which is the spot times a delta of at most one.
    call_ceiling: Floats  # `most_spot`, from the dearer half of the calls.
    off_scale: Floats  # 1 if prices cannot be in the units of the strikes.
    forward_ceiling: Floats  # `most_forward` and `least_forward`, from the dearer half too.
    forward_floor: Floats


def price_bounds(quotes: QuoteArrays, spot: Floats, discount: Floats) -> Bounds:
    return Bounds(*_bounds(*quotes, spot, discount))


@kernel
def _is_quoted(bid: float, ask: float) -> bool:
    return 0.0 < bid <= ask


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
def _is_off_scale(
    strike: Floats, bid: Floats, ask: Floats, out_of_money: float, spot: float
) -> bool:
    """From one side's quotes, dearest first. The first is `out_of_money` by so much."""
    if len(strike) < 3:
        return False
    other = max(len(strike) // 3, 1)
    step = abs(strike[other] - strike[0])
    fall = (bid[0] + ask[0] - bid[other] - ask[other]) / 2
    # Prices fade over a distance that does not depend on their unit.
    is_near = fall > 0.0 and out_of_money < min(step * ask[0] / fall, NEAR_THE_MONEY * spot)
    too_flat = is_near and ask[0] - bid[other] < FLATTEST * step
    return too_flat or min(bid[0], bid[1]) - ask[other + 1] > STEEPEST * abs(
        strike[other + 1] - strike[0]
    )


@kernel
def _most_mass(strike: Floats, bid: Floats, ask: Floats) -> float:
    """The chance of ending beyond the first strike, at most; one unless prices fade slowly."""
    if len(strike) < 4 or 4 * bid[2] < ask[0]:
        return 1.0
    return (ask[0] - bid[2]) / abs(strike[2] - strike[0])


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
    found = np.full((11, len(spots)), np.nan)
    for chain in range(len(spots)):
        first, stop, discount = starts[chain], starts[chain + 1], discounts[chain]
        strikes, bids, asks = np.empty(stop - first), np.empty(stop - first), np.empty(stop - first)
        values = np.empty(stop - first)
        zigzags = inner = off_scale = 0
        beyond = gap = 0.0  # The most mass outside the dearest call and put, and their distance.
        for side in range(2):  # Calls by rising strike, then puts by falling strike.
            sign, count = 1 - 2 * side, 0
            for step in range(stop - first):
                i = stop - 1 - step if side else first + step
                if is_call[i] != side and _is_quoted(bid[i], ask[i]):
                    strikes[count], bids[count], asks[count] = strike[i], bid[i], ask[i]
                    values[count] = strike[i] + sign * ask[i] / discount
                    count += 1
            found[side, chain] = _deepest(values[:count])
            found[9 + side, chain] = _dearer_half(values[:count])
            zigzags += _zigzags(strikes[:count], bids[:count], asks[:count])
            inner += max(count - 2, 0)
            distance = sign * (strikes[0] - spots[chain])
            off_scale += _is_off_scale(
                strikes[:count], bids[:count], asks[:count], distance, spots[chain]
            )
            beyond += _most_mass(strikes[:count], bids[:count], asks[:count])
            gap += sign * strikes[0]
            if side == 0:
                for j in range(count):
                    values[j] = strikes[j] + asks[j]
                found[2, chain] = _deepest(values[:count])
                found[7, chain] = _dearer_half(values[:count])
                found[6, chain] = _call_floor(strikes[:count], bids[:count], asks[:count])
        count, put = 0, first
        for call in range(first, stop):
            while put < stop and (is_call[put] or strike[put] < strike[call]):
                put += 1
            is_pair = is_call[call] and put < stop and strike[put] == strike[call]
            if is_pair and _is_quoted(bid[call], ask[call]) and ask[put] > 0.0:
                values[count] = strike[call] * min(discount, 1.0) + bid[call] - ask[put]
                count += 1
        found[3, chain] = _deepest(values[:count])
        found[4, chain], found[5, chain] = zigzags, zigzags / max(inner, 1)
        found[8, chain] = off_scale > 0 or (gap > 0.0 and beyond < LEAST_MASS)
    return found
