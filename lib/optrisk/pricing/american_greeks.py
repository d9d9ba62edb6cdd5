"""American implied volatilities, and what early exercise adds to price, delta and gamma."""

import math

import numpy as np

from optrisk.arrays import Bools, Floats, Ints
from optrisk.numerics.compiled import kernel
from optrisk.pricing.american import (
    american_value,
    dividends_value,
    lattice_size,
    lattice_steps,
)
from optrisk.pricing.black import black_price, implied_total_vol, norm_cdf, norm_pdf

VOL, PREMIUM, DELTA, GAMMA, EXERCISED = range(5)
LEAST_YIELD = -0.02  # Below it, a forward's excess is put down to a stale spot.
NEGLIGIBLE = 2e-4  # A premium under this share of the stock's deviation moves no delta.
CLEARANCE = 1000.0  # In the money, it must also be so many times less than the time value.
LEAST_TIME_VALUE = 1e-5  # Of the stock. With less, any low volatility fits the price.
MOST_NODES = 130


@kernel
def _nodes(years: float, rate: float, dividend_yield: float, dividend_times: Floats) -> int:
    """An ex-date bends a call's value within the little variance before it, which needs nodes."""
    nodes = lattice_size(years, rate, dividend_yield, len(dividend_times) > 0)
    if len(dividend_times):
        nodes = max(nodes, min(2 + 16 * int(math.sqrt(years / dividend_times[0])), MOST_NODES))
    return nodes


@kernel
def _slopes(excess: Floats, growth: Floats, least: float) -> tuple[float, float]:
    """First and second derivative of the `excess` over exercise, at the middle node's growth of 1.

    Beside the boundary the excess is a parabola that ends between nodes, so its root is linear.
    """
    middle, step = len(growth) // 2, math.log(growth[len(growth) // 2 + 1])
    far_down, down, here, up, far_up = excess[middle - 2 : middle + 3]
    if here <= least:
        return 0.0, 0.0
    if min(down, up) <= least:
        side, near, far = (1, up, far_up) if up > down else (-1, down, far_down)
        roots = math.sqrt(here), math.sqrt(near), math.sqrt(max(far, 0.0))
        rise = side * (4 * roots[1] - 3 * roots[0] - roots[2]) / (2 * step)
        first, second = 2 * roots[0] * rise, 2 * rise * rise
    elif min(far_down, far_up) <= least:
        first, second = (up - down) / (2 * step), (up - 2 * here + down) / step**2
    else:
        first = (8 * (up - down) - (far_up - far_down)) / (12 * step)
        second = (16 * (up + down) - 30 * here - (far_up + far_down)) / (12 * step**2)
    return first, second - first


@kernel
def _add_exercise(
    found: Floats,
    price: float,
    strike: float,
    is_call: bool,
    terms: tuple[float, float, float, float, float, float],
    steps: Floats,
    value: Floats,
    growth: Floats,
) -> None:
    """Fill one option's row, whose `VOL` is the total volatility to start from.

    `terms` are the stock less its dividends, their value, forward, discount, the most that
    exercise can gain, and how far into the money it starts to gain, in logs. With a `price`, secant
    steps within a bracket find its volatility.
    """
    stock, escrow, forward, discount, most, depth = terms
    sign, vol = 1.0 if is_call else -1.0, found[VOL]
    exercise, least = sign * (stock + escrow - strike), 1e-9 * stock
    low, high = 0.0, vol
    previous_vol = previous = math.nan
    for attempt in range(20):
        d1 = math.log(forward / strike) / vol + 0.5 * vol
        european = discount * black_price(forward, strike, vol, is_call)
        if attempt == 0 and not abs(european - price) < 1e-10 * price:
            high = implied_total_vol(price / discount, forward, strike, is_call)
        bound = 2 * most * norm_cdf(sign * d1 + vol - depth / vol)
        floor = exercise + CLEARANCE * bound + LEAST_TIME_VALUE * stock
        is_clear = exercise < 0 or (european > floor and not (price <= floor or high > 1.2 * vol))
        if bound < NEGLIGIBLE * vol * stock and is_clear:
            found[VOL] = vol if math.isnan(price) else high
            return
        american = american_value(stock, strike, sign, vol, steps, value, growth)
        excess = value[len(steps) % 2]
        for node in range(len(growth) // 2 - 2, len(growth) // 2 + 3):
            excess[node] -= exercise + sign * stock * (growth[node] - 1)
        first, second = _slopes(excess, growth, least)
        prepaid, is_exercised = discount * forward / stock, american - exercise <= least
        found[PREMIUM] = american - european
        found[DELTA] = sign + first / stock - sign * prepaid * norm_cdf(sign * d1)
        found[GAMMA] = (second / stock - prepaid * norm_pdf(d1) / vol) / stock
        if attempt == 0:
            found[EXERCISED] = is_exercised
        if math.isnan(price):
            return
        if not (price > exercise + LEAST_TIME_VALUE * stock and high > 0):
            break
        low, high = (vol, high) if american < price else (low, vol)
        vega = discount * forward * norm_pdf(d1)
        if math.isfinite(previous):
            vega = (american - previous) / (vol - previous_vol)
        step = (price - american) / vega
        tolerance = vol * min(max(2e-4 / abs(found[DELTA]), 0.001), 0.03)
        if not is_exercised and (abs(step) < tolerance or high - low < tolerance):
            found[VOL] = min(max(vol + step, low), high)
            return
        previous_vol, previous = vol, math.nan if is_exercised else american
        vol = vol + step if low < vol + step < high and not is_exercised else 0.5 * (low + high)
    found[VOL] = math.nan


@kernel
def exercise_terms(
    chain: Ints,
    strike: Floats,
    is_call: Bools,
    price: Floats,
    vol: Floats,
    spot: Floats,
    years: Floats,
    rate: Floats,
    dividend_yield: Floats,
    dividend_starts: Ints,
    dividend_times: Floats,
    dividend_amounts: Floats,
) -> Floats:
    """A row for each American option: `VOL`, the `PREMIUM`, `DELTA` and `GAMMA` that early exercise
    adds to Black's, and one if it is `EXERCISED` at once at the given `vol`.

    The arrays from `spot` on are by `chain`, whose options lie together. `VOL` is the given `vol`
    where `price` is missing. Elsewhere it is implied, and `vol` is the first guess.
    """
    found = np.zeros((len(chain), 5))
    starts = np.flatnonzero(np.diff(np.concatenate((np.array([-1]), chain, np.array([-1])))))
    for run in range(len(starts) - 1):
        c = chain[starts[run]]
        due = slice(dividend_starts[c], dividend_starts[c + 1])
        times, amounts = dividend_times[due], dividend_amounts[due]
        life, root = years[c], math.sqrt(years[c])
        escrow = dividends_value(times, amounts, 0.0, life, rate[c])
        paid, discount = max(dividend_yield[c], LEAST_YIELD), math.exp(-rate[c] * life)
        forward = (spot[c] - escrow) * math.exp((rate[c] - dividend_yield[c]) * life)
        if not (forward > 0 and life > 0):
            found[starts[run] : starts[run + 1], VOL] = np.nan
            continue
        stock = forward * math.exp((paid - rate[c]) * life)
        escrow = dividends_value(times, amounts, 0.0, life, rate[c] - paid)
        payout, interest = stock * -math.expm1(-paid * life), 1 - discount
        # Exercise gains only where the yield received exceeds the interest forgone, or the reverse.
        depth = math.log(rate[c] / paid) if min(rate[c], paid) > 0 and escrow == 0 else 0.0
        nodes = _nodes(life, rate[c], paid, times)
        steps = lattice_steps(nodes, life, rate[c], rate[c] - paid, times, amounts)
        value, growth = np.empty((2, nodes)), np.empty(nodes)
        for i in range(starts[run], starts[run + 1]):
            gain = payout - strike[i] * interest if is_call[i] else strike[i] * interest - payout
            most = max(gain, payout if is_call[i] else strike[i] * interest, 0.0)
            most += escrow * is_call[i]
            found[i, VOL] = vol[i] * root
            if most > 0 and vol[i] > 0:
                start = max(depth if is_call[i] else -depth, 0.0)
                terms = stock, escrow, forward, discount, most, start
                _add_exercise(
                    found[i], price[i], strike[i], is_call[i], terms, steps, value, growth
                )
            elif not math.isnan(price[i]):
                found[i, VOL] = implied_total_vol(
                    price[i] / discount, forward, strike[i], is_call[i]
                )
            found[i, VOL] /= root
    return found
