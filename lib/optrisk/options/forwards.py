"""Each chain's forward and discount factor, from put-call parity: C - P = D (F - K).

Rate and dividends give a first value of each. Parity replaces it as far as the quotes contradict
it, so a borrow cost, an unknown dividend or a stale spot is picked up and noise is not.
"""

import math

import numpy as np

from optrisk.arrays import Bools, Floats, Ints
from optrisk.numerics.compiled import kernel
from optrisk.numerics.median import median
from optrisk.options.chains import Chains
from optrisk.pricing.american import dividends_value, early_exercise_premia
from optrisk.pricing.black import implied_total_vol

NEAR_PAIRS = 7  # The strikes nearest the money, where early exercise matters least.
PAIRS_FOR_DISCOUNT = 6
TRUST_IN_INPUTS = 0.85  # The prior chance that a given rate or dividend is exactly right.
SPOT_ERROR = 0.002  # Otherwise, the typical error of the spot,
YIELD_ERROR = 0.02  # of the yield,
RATE_ERROR = 0.01  # and of the rate.
PREMIUM_ERROR = 0.1  # The share of an early-exercise premium that depends on the model.
LEAST_YIELD, MOST_YIELD = -0.02, 1.0


def implied_forwards(chains: Chains) -> tuple[Floats, Floats]:
    """The forward and the discount factor of each chain."""
    forward, discount, _ = forwards_with_errors(chains)
    return forward, discount


def forwards_with_errors(chains: Chains) -> tuple[Floats, Floats, Floats]:
    """The forward, the discount factor, and the standard error of the log forward."""
    return _forwards(
        chains.starts,
        chains.strike,
        chains.is_call,
        chains.bid,
        chains.ask,
        chains.spot,
        chains.rate,
        chains.years,
        np.nan_to_num(chains.dividend_yield),
        np.isfinite(chains.dividend_yield) | chains.knows_dividends,
        chains.american,
        chains.dividend_starts,
        chains.dividend_times,
        chains.dividend_amounts,
    )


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
def _pairs(
    strike: Floats, is_call: Bools, bid: Floats, ask: Floats, spot: float
) -> tuple[Floats, Floats, Floats, Floats]:
    """Strike, call mid, put mid and half-spread of C - P, where both are quoted on both sides."""
    size = len(strike)
    strikes, calls, puts, widths = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    count = put = 0
    for call in range(size):
        while put < size and (is_call[put] or strike[put] < strike[call]):
            put += 1
        if put == size or not is_call[call]:
            break
        quoted = _is_priced(bid[call], ask[call]) and _is_priced(bid[put], ask[put])
        if quoted and strike[put] == strike[call]:
            strikes[count] = strike[call]
            calls[count], puts[count] = (bid[call] + ask[call]) / 2, (bid[put] + ask[put]) / 2
            widths[count] = math.hypot(ask[call] - bid[call], ask[put] - bid[put]) / 2
            count += 1
    if count:  # A locked market is no more exact than its neighbours.
        least = max(0.25 * median(widths[:count]), 1e-6 * spot)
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
def _revision(
    gap: float, error: float, pairs: int, prior_error: float, trust: float
) -> tuple[float, float]:
    """Posterior mean and deviation of an input's error, measured as `gap` with standard `error`.

    With prior chance `trust` the input is right; else its error is Cauchy, of scale `prior_error`.
    """
    freedom = pairs + 1.0
    if_right = 0.39 / error * (1 + (gap / error) ** 2 / freedom) ** (-0.5 * (freedom + 1))
    scale = prior_error + error
    if_wrong = scale / (math.pi * (scale**2 + gap**2))
    wrong = (1 - trust) * if_wrong / ((1 - trust) * if_wrong + trust * if_right)
    shrink = 1 / (1 + error**2 / (prior_error**2 + gap**2))
    variance = wrong * shrink * error**2 + wrong * (1 - wrong) * (shrink * gap) ** 2
    return wrong * shrink * gap, math.sqrt(variance)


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


@kernel
def _european_parity(
    strikes: Floats, gaps: Floats, widths: Floats, guess: float, discount: float, years: float
) -> tuple[float, float, float]:
    """Forward, its standard error, and the discount factor."""
    forward, error, _, _ = _parity(strikes, gaps, widths, guess, discount, 1e-9)
    if len(strikes) >= PAIRS_FOR_DISCOUNT:
        prior_error = RATE_ERROR * years
        _, _, slope, slope_error = _parity(
            strikes, gaps, widths, forward, discount, 10 * prior_error
        )
        if slope_error < prior_error and abs(slope) < 10 * prior_error:
            discount += _revision(slope, slope_error, len(strikes), prior_error, TRUST_IN_INPUTS)[0]
            forward, error, _, _ = _parity(strikes, gaps, widths, forward, discount, 1e-9)
    return forward, error, discount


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
        if not forward > 0.0 or abs(forward - previous) < error:
            break
    return forward, error


@kernel
def _forwards(
    starts: Ints,
    strike: Floats,
    is_call: Bools,
    bid: Floats,
    ask: Floats,
    spots: Floats,
    rates: Floats,
    years: Floats,
    yields: Floats,
    knows_dividends: Bools,
    american: Bools,
    dividend_starts: Ints,
    dividend_times: Floats,
    dividend_amounts: Floats,
) -> tuple[Floats, Floats, Floats]:
    forwards, discounts, errors = np.empty(len(spots)), np.empty(len(spots)), np.empty(len(spots))
    for i in range(len(spots)):
        rows, due = (
            slice(starts[i], starts[i + 1]),
            slice(dividend_starts[i], dividend_starts[i + 1]),
        )
        times, amounts = dividend_times[due], dividend_amounts[due]
        spot, rate, term = spots[i], rates[i], years[i]
        stock = spot - dividends_value(times, amounts, 0.0, term, rate)
        given, discount = stock * math.exp((rate - yields[i]) * term), math.exp(-rate * term)
        prior_error = SPOT_ERROR + YIELD_ERROR * term
        trust = TRUST_IN_INPUTS if knows_dividends[i] else 0.0
        forwards[i], discounts[i], errors[i] = given, discount, (1 - trust) * prior_error

        pairs = _pairs(strike[rows], is_call[rows], bid[rows], ask[rows], spot)
        strikes, calls, puts, widths = pairs
        if len(strikes) == 0 or not (term > 0.0 and given > 0.0):
            continue
        if american[i]:
            forward, error = _american_parity(pairs, given, (spot, term, rate), times, amounts)
            count = min(len(strikes), NEAR_PAIRS)
        else:
            forward, error, discount = _european_parity(
                strikes, calls - puts, widths, given, discount, term
            )
            count = len(strikes)
        gap = math.log(forward / given)
        # Nothing vouches for a lone pair that is far from the inputs.
        if math.isfinite(gap) and (count > 1 or abs(gap) < 5 * prior_error):
            change, errors[i] = _revision(gap, error / forward, count, prior_error, trust)
            forwards[i], discounts[i] = given * math.exp(change), discount
    return forwards, discounts, errors
