"""What each chain's put-call pairs say by themselves: C - P = D (F - K).

`day.py` weighs these measurements against each other, and against the inputs.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from optrisk.arrays import Bools, Floats, Ints
from optrisk.numerics.compiled import kernel
from optrisk.numerics.median import median
from optrisk.pricing.american import dividends_value, early_exercise_premia
from optrisk.pricing.black import implied_total_vol

if TYPE_CHECKING:  # So that a change to the readers compiles no kernel again.
    from optrisk.options.quote_arrays import QuoteArrays

NEAR_PAIRS = 7  # The strikes nearest the money, where early exercise matters least.
PREMIUM_ERROR = 0.1  # The share of an early-exercise premium that depends on the model.
LEAST_YIELD, MOST_YIELD = -0.02, 1.0
# Neighbouring mids err alike, which tilts the line by this share of a half-spread from end to end.
SHARED_ERROR = 0.5
CENTRAL_PAIRS = 12  # Deep in the money most quotes may be stale, but not among these.
STRAY_WIDTHS, STRAY_SHARE = 3.0, 0.02  # A pair is astray beyond both: half-spreads, and of F.
WIDEST_STEP = 0.1  # Between a put's strike and a call's that stand in for a pair, as a share of F.
# Its errors: of the CDF between them, as a share of its rise, and of the put, for early exercise.
CDF_ERROR, EXERCISE_ERROR = 0.1, 0.02


class Slopes(NamedTuple):
    """For each chain, from the line of C - P against K. NaN without two pairs."""

    pairs: Floats
    discount: Floats  # Minus the slope. Early exercise moves it towards one.
    error: Floats
    central_discount: Floats  # The same from the `CENTRAL_PAIRS`,
    central_error: Floats
    stray: Floats  # and how many of those are far from their line.


def parity_slopes(quotes: "QuoteArrays") -> Slopes:
    return Slopes(*_slopes(*quotes))


@kernel
def premia_at_forward(
    forward: float,
    strikes: Floats,
    is_call: Bools,
    total_vols: Floats,
    terms: tuple[float, float, float],
    times: Floats,
    amounts: Floats,
) -> Floats:
    """Early-exercise premia at the yield that carries the spot to `forward`.

    `terms` are spot, years and rate. What no plausible yield explains is put down to a stale spot.
    """
    spot, years, rate = terms
    stock = max(spot - dividends_value(times, amounts, 0.0, years, rate), 1e-6 * spot)
    implied_yield = min(max(rate - math.log(forward / stock) / years, LEAST_YIELD), MOST_YIELD)
    if abs(implied_yield) < 1e-9:
        implied_yield = 0.0
    carry = rate - implied_yield
    spot = forward * math.exp(-carry * years) + dividends_value(times, amounts, 0.0, years, carry)
    vols = total_vols / math.sqrt(years)
    return early_exercise_premia(
        spot, strikes, is_call, vols, years, rate, implied_yield, times, amounts
    )


@kernel
def _is_priced(bid: float, ask: float) -> bool:
    """Bid and offered, or a lone price, which noise may have made negative."""
    return 0 < bid <= ask or bid == ask < 0


@kernel
def matched(strike: Floats, is_call: Bools) -> tuple[Ints, Ints]:
    """The rows of one chain's calls and puts that share a strike, by rising strike."""
    calls, puts = np.empty(len(strike), np.int64), np.empty(len(strike), np.int64)
    count = put = 0
    for call in range(len(strike)):
        while put < len(strike) and (is_call[put] or strike[put] < strike[call]):
            put += 1
        if is_call[call] and put < len(strike) and strike[put] == strike[call]:
            calls[count], puts[count] = call, put
            count += 1
    return calls[:count], puts[:count]


@kernel
def _pairs(
    strike: Floats, is_call: Bools, bid: Floats, ask: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Strike, call mid, put mid and half-spread of C - P, where both are quoted on both sides."""
    size = len(strike)
    strikes, calls, puts, widths = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    count = 0
    for call, put in zip(*matched(strike, is_call)):  # noqa: B905 (numba has no `strict`)
        if _is_priced(bid[call], ask[call]) and _is_priced(bid[put], ask[put]):
            strikes[count] = strike[call]
            calls[count], puts[count] = (bid[call] + ask[call]) / 2, (bid[put] + ask[put]) / 2
            widths[count] = math.hypot(ask[call] - bid[call], ask[put] - bid[put]) / 2
            count += 1
    if count:  # A locked market is no more exact than its neighbours.
        least = max(0.25 * median(widths[:count]), 1e-6 * strikes[count // 2])
        for i in range(count):
            widths[i] = max(widths[i], least)
    return strikes[:count], calls[:count], puts[:count], widths[:count]


@kernel
def _nearest(strikes: Floats, level: float) -> tuple[int, int]:
    """The range of the `NEAR_PAIRS` rising strikes nearest to `level`."""
    first, last = 0, len(strikes)
    while last - first > NEAR_PAIRS:
        if level - strikes[first] > strikes[last - 1] - level:
            first += 1
        else:
            last -= 1
    return first, last


@kernel
def _robust_line(
    x: Floats, y: Floats, widths: Floats, level: float, slope_variance: float
) -> tuple[float, float, float, float]:
    """Fit y = level + slope x with Student-t errors in proportion to `widths`.

    The slope has prior N(0, slope_variance). Returns level, slope and their standard errors.
    """
    misses = np.empty(len(x))
    for i in range(len(x)):
        misses[i] = abs(y[i] - level) / widths[i]
    variance = (1.5 * median(misses)) ** 2 + 0.01
    slope = level_error = slope_error = 0.0
    for _ in range(8):
        total = sum_x = sum_y = sum_xy = squares = 0.0
        sum_xx = variance / slope_variance
        for i in range(len(x)):
            square = ((y[i] - level - slope * x[i]) / widths[i]) ** 2
            trust = 5 / (4 + square / variance)
            weight = trust / widths[i] ** 2
            squares += trust * square
            total += weight
            sum_x += weight * x[i]
            sum_y += weight * y[i]
            sum_xx += weight * x[i] * x[i]
            sum_xy += weight * x[i] * y[i]
        determinant = total * sum_xx - sum_x * sum_x
        level = (sum_xx * sum_y - sum_x * sum_xy) / determinant
        slope = (total * sum_xy - sum_x * sum_y) / determinant
        # Two imaginary pairs, each off by 0.4 of its half-spread, steady the noise of few.
        variance = (squares + 2 * 0.4**2) / (len(x) + 1)
        level_error = math.sqrt(1.2 * variance * sum_xx / determinant)
        slope_error = math.sqrt(1.2 * variance * total / determinant)
    return level, slope, level_error, slope_error


@kernel
def _parity(
    strikes: Floats,
    gaps: Floats,
    widths: Floats,
    guess: float,
    discount: float,
    slope_deviation: float,
) -> tuple[float, float, float, float]:
    """The forward and the error of `discount`, each with its standard error, from gaps C - P."""
    distance, forwards = np.empty(len(strikes)), np.empty(len(strikes))
    for i in range(len(strikes)):
        distance[i], forwards[i] = guess - strikes[i], discount * strikes[i] + gaps[i]
    first, last = _nearest(strikes, guess)
    level, slope, level_error, slope_error = _robust_line(
        distance, forwards, widths, median(forwards[first:last]), slope_deviation**2
    )
    return level / discount, level_error / discount, slope, slope_error


@kernel(inline="always")
def _american_parity(
    pairs: tuple[Floats, Floats, Floats, Floats],
    forward: float,
    terms: tuple[float, float, float],
    times: Floats,
    amounts: Floats,
) -> tuple[float, float]:
    """Forward and standard error from the pairs near the money, less their premia.

    The premia depend on the forward and on the volatility net of them, so this iterates.
    """
    strikes, calls, puts, widths = pairs
    discount = math.exp(-terms[1] * terms[2])
    first, last = _nearest(strikes, forward)
    size = last - first
    both, is_call = np.empty(2 * size), np.empty(2 * size, np.bool_)
    vols, premia = np.empty(2 * size), np.zeros(2 * size)
    gaps, errors = np.empty(size), np.empty(size)
    error = math.inf
    for _ in range(8):
        for i in range(size):
            strike, use_call = strikes[first + i], strikes[first + i] > forward
            price = calls[first + i] - premia[i] if use_call else puts[first + i] - premia[size + i]
            vol = implied_total_vol(price / discount, forward, strike, use_call)
            vols[i] = vols[size + i] = vol if vol > 0.0 else 0.0
            both[i] = both[size + i] = strike
            is_call[i], is_call[size + i] = True, False
        premia = premia_at_forward(forward, both, is_call, vols, terms, times, amounts)
        for i in range(size):
            net = premia[i] - premia[size + i]
            gaps[i] = calls[first + i] - puts[first + i] - net
            errors[i] = math.hypot(widths[first + i], PREMIUM_ERROR * net)
        previous = forward
        forward, error, _, _ = _parity(both[:size], gaps, errors, forward, discount, 1e-9)
        # Premia move by a fraction of the forward's change.
        if not forward > 0.0 or abs(forward - previous) < 0.5 * error:
            break
    return forward, error


@kernel
def _central(calls: Floats, puts: Floats, size: int) -> slice:
    """The `size` pairs around the cheapest straddle, which no lone stale one can be."""
    straddles, best, least = calls + puts, 0, math.inf
    for i in range(len(calls)):
        cost = straddles[i] + 2 * median(straddles[max(i - 2, 0) : i + 3])
        if cost < least:
            best, least = i, cost
    first = max(min(best - size // 2, len(calls) - size), 0)
    return slice(first, first + size)


@kernel
def _first_guess(strikes: Floats, gaps: Floats, discount: float) -> float:
    forwards = np.empty(len(strikes))
    for i in range(len(strikes)):
        forwards[i] = strikes[i] + gaps[i] / discount
    return median(forwards)


@kernel
def _line(
    strikes: Floats, gaps: Floats, widths: Floats, guess: float, discount: float
) -> tuple[float, float, int]:
    """The discount factor and its error, from a first value; and how many pairs are astray."""
    forward, _, tilt, error = _parity(strikes, gaps, widths, guess, discount, 10 * discount)
    stray = 0
    for j in range(len(strikes)):
        miss = abs(gaps[j] - discount * (forward - strikes[j]) - tilt * (guess - strikes[j]))
        stray += miss > max(STRAY_WIDTHS * widths[j], STRAY_SHARE * abs(discount * forward))
    shared = SHARED_ERROR * median(widths) / (strikes[-1] - strikes[0])
    return discount + tilt, math.hypot(error, shared), stray


@kernel
def _slopes(starts: Ints, strike: Floats, is_call: Bools, bid: Floats, ask: Floats) -> Floats:
    found = np.full((6, len(starts) - 1), np.nan)
    for i in range(len(starts) - 1):
        rows = slice(starts[i], starts[i + 1])
        strikes, calls, puts, widths = _pairs(strike[rows], is_call[rows], bid[rows], ask[rows])
        found[0, i] = len(strikes)
        if len(strikes) < 2:
            continue
        gaps, central = calls - puts, _central(calls, puts, CENTRAL_PAIRS)
        x, y = strikes[central], gaps[central]
        step = (len(x) + 1) // 2
        chords = np.empty(len(x) - step)
        for j in range(len(chords)):
            chords[j] = (y[j] - y[j + step]) / (x[j + step] - x[j])
        discount = max(median(chords), 1e-9)
        guess = _first_guess(x, y, discount)
        found[1, i], found[2, i], _ = _line(strikes, gaps, widths, guess, discount)
        found[3, i], found[4, i], found[5, i] = _line(x, y, widths[central], guess, discount)
    return found


@kernel
def _across_the_money(
    strike: Floats, is_call: Bools, bid: Floats, ask: Floats, discount: float
) -> tuple[float, float]:
    """The forward and its error from the highest put and the lowest call above it.

    C(Kc) - P(Kp) = D (F - Kc) + D (Kc - Kp) p, where p is the mean CDF between their strikes. It
    is interpolated between the slopes of the last puts and of the first calls.
    """
    priced = np.array([i for i in range(len(strike)) if _is_priced(bid[i], ask[i])])
    if len(priced) < 2 or not is_call[priced[0]] or is_call[priced[-1]]:
        return math.nan, math.nan
    call, put, mid = priced[0], priced[-1], (bid + ask) / (2 * discount)
    step = strike[call] - strike[put]
    if not 0.0 < step < WIDEST_STEP * strike[call]:
        return math.nan, math.nan
    width = math.hypot(ask[call] - bid[call], ask[put] - bid[put]) / 2
    cdf, error = 0.5, step / math.sqrt(12)
    above, below = priced[1], priced[-2]
    if is_call[above] and not is_call[below]:
        left, right = strike[put] - strike[below], strike[above] - strike[call]
        low, high = (mid[put] - mid[below]) / left, 1 - (mid[call] - mid[above]) / right
        cdf = low + (high - low) * (left + step) / (left + right + 2 * step)
        noise = 0.4 * width * step / min(left, right)
        error = math.hypot(CDF_ERROR * step * (high - low), noise + EXERCISE_ERROR * mid[put])
    forward = strike[call] + mid[call] - mid[put] - step * min(max(cdf, 0.0), 1.0)
    return forward, math.hypot(error, 0.4 * width)


@kernel
def parity_forwards(
    starts: Ints,
    strike: Floats,
    is_call: Bools,
    bid: Floats,
    ask: Floats,
    dividend_starts: Ints,
    dividend_times: Floats,
    dividend_amounts: Floats,
    spots: Floats,
    rates: Floats,
    years: Floats,
    american: Bools,
    wanted: Bools,
) -> Floats:
    """Rows of each `wanted` chain's forward and the standard error of its log, or else NaN.

    The spot only sets the yield behind early-exercise premia. Without one, there is no yield.
    """
    found = np.full((2, len(spots)), np.nan)
    for i in range(len(spots)):
        if not wanted[i]:
            continue
        rows, due = (
            slice(starts[i], starts[i + 1]),
            slice(dividend_starts[i], dividend_starts[i + 1]),
        )
        discount = math.exp(-rates[i] * years[i])
        pairs = _pairs(strike[rows], is_call[rows], bid[rows], ask[rows])
        strikes, calls, puts, widths = pairs
        if len(strikes) == 0:
            forward, error = _across_the_money(
                strike[rows], is_call[rows], bid[rows], ask[rows], discount
            )
        else:
            gaps, central = calls - puts, _central(calls, puts, NEAR_PAIRS)
            guess = _first_guess(strikes[central], gaps[central], discount)
            forward, error, _, _ = _parity(strikes, gaps, widths, guess, discount, 1e-9)
            if american[i] and guess > 0.0:
                terms = spots[i] if spots[i] > 0.0 else guess * discount, years[i], rates[i]
                forward, error = _american_parity(
                    pairs, guess, terms, dividend_times[due], dividend_amounts[due]
                )
        if forward > 0.0:
            found[0, i], found[1, i] = forward, error / forward
    return found
