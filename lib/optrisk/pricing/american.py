"""What the right to exercise early adds to an option's Black-Scholes value.

The stock, less the present value of its cash dividends to expiry, is lognormal (the escrowed
model), so the European value is Black's formula at the same volatility. The American value comes
from a trinomial lattice in units of standard deviations, which all quotes of a chain share.
"""

import math

import numpy as np

from optrisk.arrays import Bools, Floats
from optrisk.numerics.compiled import kernel
from optrisk.pricing.black import black_price

LATTICE_HALF_WIDTH = 4.0  # standard deviations at expiry
SMALLEST_TOTAL_VOL = 1e-6
FAST = {"contract", "nnan", "nsz"}
MOVE, DISCOUNT, DRIFT, ESCROW, DIVIDEND = range(5)


@kernel
def dividends_value(
    times: Floats, amounts: Floats, start: float, end: float, carry: float
) -> float:
    """Value at `start` of the dividends that go ex in (start, end]: Σ D exp(-carry (t - start))."""
    value = 0.0
    for i in range(len(times)):
        if start < times[i] <= end:
            value += amounts[i] * math.exp(-carry * (times[i] - start))
    return value


@kernel
def _time_grid(years: float, steps: int, dividend_times: Floats) -> Floats:
    """Times from 0 to expiry, about years / steps apart, that include every ex-date."""
    times = np.zeros(steps + 2 * len(dividend_times) + 2)
    last = 0
    while times[last] < years:
        start, end = times[last], years
        for time in dividend_times:
            if start < time < end:
                end = time
        count = max(1, round(steps * (end - start) / years))
        for step in range(1, count):
            times[last + step] = start + (end - start) * step / count
        last += count
        times[last] = end
    return times[: last + 1]


@kernel(fastmath=FAST)
def _exercise_once(value: Floats, growth: Floats, slope: float, level: float) -> None:
    """Replace `value` by max(value, slope * growth + level) on a date when the two cross.

    A sum over nodes misses the integral of a kink at a fraction θ of a cell, across which the gap
    changes by g, by g (θ² - θ + 1/6) / 2. The two nodes beside the kink make that up.
    """
    previous = 0.0
    for node in range(len(value)):
        gap = slope * growth[node] + level - value[node]
        value[node] += max(gap, 0.0)
        if gap * previous < 0.0 or (gap == 0.0 and node > 0):
            change = abs(gap - previous)
            theta = abs(previous) / max(change, 1e-300)
            missed = 0.5 * change * (theta * theta - theta + 1 / 6)
            value[node - 1] += missed * (1 - theta)
            value[node] += missed * theta
        previous = gap


@kernel
def lattice_size(years: float, rate: float, dividend_yield: float, has_dividends: bool) -> int:
    """Nodes across the lattice. Its error grows with the carry, so short options need fewer."""
    carry = years * max(abs(rate), abs(dividend_yield))
    if carry > 0.07:
        return 98 if carry > 0.14 else 66
    return 50 if carry > 0.01 or has_dividends else 34


@kernel(fastmath=FAST)
def american_value(
    stock: float,
    strike: float,
    sign: float,
    total_vol: float,
    steps: Floats,
    value: Floats,
    growth: Floats,
) -> float:
    """Roll one option back through the `steps` of `lattice_steps`; `sign` is 1 for a call.

    The holder may also exercise between steps. Beside the boundary the value above exercise is a
    parabola whose curvature is set by the carry that exercise earns in one step. On this lattice
    that lifts it from hold - exercise to about 0.85 (hold - exercise) + 0.26 carry.
    """
    nodes = value.shape[1]
    ratio = math.exp(total_vol * 2 * LATTICE_HALF_WIDTH / nodes)
    inverse = 1 / ratio
    convexity = ratio + inverse - 2
    growth[0] = inverse ** (nodes // 2)
    for node in range(1, nodes):
        growth[node] = growth[node - 1] * ratio
    # Exercise pays slope * growth + level. Dividing by the lattice's own mean growth keeps the
    # forward exact.
    slope = sign * stock
    for step in range(len(steps)):
        slope *= steps[step, DRIFT] / (1 + steps[step, MOVE] * convexity)
    now = 0
    value[now, :] = 0.0
    _exercise_once(value[now], growth, slope, -sign * strike)

    for step in range(len(steps) - 1, -1, -1):
        move, discount, drift = steps[step, MOVE], steps[step, DISCOUNT], steps[step, DRIFT]
        escrow = steps[step, ESCROW]
        if steps[step, DIVIDEND] > 0.0 and sign > 0.0:
            _exercise_once(value[now], growth, slope, escrow * drift - strike)
        slope *= (1 + move * convexity) / drift
        level = sign * (escrow - strike)
        payout = 1 - discount * drift
        lift_slope = (0.15 + 0.26 * payout) * slope
        lift_level = 0.15 * level + 0.26 * sign * (escrow * payout - strike * (1 - discount))
        side, middle = discount * move, discount * (1 - 2 * move)
        later, now = now, 1 - now
        for node in range(nodes - 2):
            hold = side * (value[later, node] + value[later, node + 2])
            hold += middle * value[later, node + 1]
            exercise = slope * growth[node + 1] + level
            between = 0.85 * hold + lift_slope * growth[node + 1] + lift_level
            value[now, node + 1] = max(max(hold, exercise), between)
        # Far from the money the value is linear in the stock.
        value[now, 0] = value[now, 1] - (value[now, 2] - value[now, 1]) * inverse
        value[now, -1] = value[now, -2] + (value[now, -2] - value[now, -3]) * ratio
    return value[now, nodes // 2]


@kernel
def lattice_steps(
    nodes: int, years: float, rate: float, carry: float, dividend_times: Floats, amounts: Floats
) -> Floats:
    """A row per step: the chance of each move, discount, drift, dividends ahead, dividend paid.

    Moves have a chance near 1/6, at which the lattice matches the normal's fourth moment.
    """
    spacing = 2 * LATTICE_HALF_WIDTH / nodes
    times = _time_grid(years, round(3 / spacing**2), dividend_times)
    steps = np.empty((len(times) - 1, 5))
    escrow, length, discount, drift = 0.0, 0.0, 1.0, 1.0
    for step in range(len(steps) - 1, -1, -1):
        if abs(times[step + 1] - times[step] - length) > 1e-13:
            length = times[step + 1] - times[step]
            discount, drift = math.exp(-rate * length), math.exp(carry * length)
        dividend = dividends_value(dividend_times, amounts, times[step], times[step + 1], 0.0)
        escrow = (escrow + dividend) / drift
        steps[step, MOVE] = length / years / (2 * spacing**2)
        steps[step, DISCOUNT] = discount
        steps[step, DRIFT] = drift
        steps[step, ESCROW] = escrow
        steps[step, DIVIDEND] = dividend
    return steps


@kernel
def early_exercise_premia(
    spot: float,
    strikes: Floats,
    is_call: Bools,
    vols: Floats,
    years: float,
    rate: float,
    dividend_yield: float,
    dividend_times: Floats,
    dividend_amounts: Floats,
) -> Floats:
    """American less European value of each option of one chain, in today's money.

    `vols` are annual Black volatilities, one per option; a missing one gives NaN.
    `dividend_yield` includes any borrow cost. Cash dividends count if their time, in years from
    now, is in (0, years].
    """
    premia = np.zeros(len(strikes))
    if years <= 0.0:
        return premia
    carry = rate - dividend_yield
    escrow = dividends_value(dividend_times, dividend_amounts, 0.0, years, carry)
    stock = spot - escrow
    forward, discount = stock * math.exp(carry * years), math.exp(-rate * years)
    payout, interest = -math.expm1(-dividend_yield * years), 1 - discount
    nodes = lattice_size(years, rate, dividend_yield, escrow > 0.0)
    steps = lattice_steps(nodes, years, rate, carry, dividend_times, dividend_amounts)
    value, growth = np.empty((2, nodes)), np.empty(nodes)
    for i in range(len(strikes)):
        # Exercise can gain no more than the income on what it delivers.
        if is_call[i]:
            most = escrow + stock * max(payout, 0.0) + strikes[i] * max(-interest, 0.0)
        else:
            most = strikes[i] * max(interest, 0.0) + stock * max(-payout, 0.0)
        if most == 0.0:
            continue
        if not (math.isfinite(vols[i] + strikes[i] + forward) and stock > 0.0):
            premia[i] = np.nan
            continue
        total_vol = max(vols[i] * math.sqrt(years), SMALLEST_TOTAL_VOL)
        sign = 1.0 if is_call[i] else -1.0
        american = american_value(stock, strikes[i], sign, total_vol, steps, value, growth)
        european = discount * black_price(forward, strikes[i], total_vol, is_call[i])
        premia[i] = min(max(american - european, 0.0), most)
    return premia
