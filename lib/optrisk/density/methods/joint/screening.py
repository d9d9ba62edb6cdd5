"""One chain as the fit sees it: screened, undiscounted, and in units of the first forward."""

import math
from typing import NamedTuple

import numpy as np

from optrisk.arrays import Bools, Floats, Ints
from optrisk.density.methods.joint.compiling import vectorised
from optrisk.numerics.median import median
from optrisk.options.parity import premia_at_forward

# What a quote says about the price.
NOTHING, PRICE, UPPER_BOUND, CORRUPT = range(4)
# How far an ask may lie below the intrinsic value: standard errors of the forward, a share of the
# forward, and a share of the intrinsic value.
FORWARD_ERRORS, FORWARD_SLACK, INTRINSIC_SLACK = 3, 0.002, 0.01
# Under a takeover, a premium's error is this multiple of it, or of that at the money if less. It
# is over one because the errors all lean one way, and the fit takes them to be independent.
PREMIUM_DOUBT = 1.5
NEIGHBOURS = 3  # On each side of a locked quote, whose spreads it takes.


class ChainTerms(NamedTuple):
    spot: float
    years: float
    rate: float
    forward: float
    forward_error: float  # The standard error of the log forward.
    discount: float
    american: bool
    dividend_times: Floats
    dividend_amounts: Floats


class Quotes(NamedTuple):
    strikes: Floats  # Each once, rising.
    log_strikes: Floats
    # One value a quote.
    row: Ints  # Its place in `strikes`.
    is_call: Bools
    kind: Ints
    mid: Floats
    half_spread: Floats
    premium: Floats  # For early exercise. It is revised in place as the volatilities settle.
    doubt: Floats  # An error of the premium beyond the usual share of it.
    flatness: Floats  # From 0 for a normal error to 1 for one that is nearly uniform.
    has_spreads: bool
    forward_error: float


@vectorised
def _distinct(strike: Floats, is_call: Bools) -> tuple[Floats, Ints]:
    """Merge the calls' rising strikes with the puts'. Also return the place of each quote."""
    size, calls = len(strike), 0
    for i in range(size):
        calls += is_call[i]
    strikes, row = np.empty(size), np.empty(size, np.int64)
    call, put, count = 0, calls, 0
    for _ in range(size):
        if put == size or (call < calls and strike[call] <= strike[put]):
            i, call = call, call + 1
        else:
            i, put = put, put + 1
        if count == 0 or strike[i] > strikes[count - 1]:
            strikes[count] = strike[i]
            count += 1
        row[i] = count - 1
    return strikes[:count], row


@vectorised
def _is_impossible(strike: float, is_call: bool, bid: float, ask: float, terms: ChainTerms) -> bool:
    """Crossed, offered below what exercise pays, or bid above what the option can ever pay."""
    gain = terms.discount * (terms.forward - strike if is_call else strike - terms.forward)
    slack = (FORWARD_ERRORS * terms.forward_error + FORWARD_SLACK) * terms.forward
    slack += INTRINSIC_SLACK * abs(gain)
    most = max(terms.spot, terms.forward) if is_call else strike * max(terms.discount, 1.0)
    return bid > ask or bid < 0.0 or ask < gain - slack or bid > most


@vectorised
def screen(strike: Floats, is_call: Bools, bid: Floats, ask: Floats, terms: ChainTerms) -> Quotes:
    """Sort the quotes into kinds. Where most have no spread, any price may be a noisy one."""
    size, unit = len(strike), terms.forward * terms.discount
    spreads = 0
    for i in range(size):
        if bid[i] != 0.0:
            spreads += int(bid[i] < ask[i]) - int(bid[i] == ask[i])
    kind, mid, half_spread = np.empty(size, np.int64), np.zeros(size), np.zeros(size)
    for i in range(size):
        low = bid[i] if math.isfinite(bid[i]) else 0.0
        if ask[i] == 0.0 or not math.isfinite(ask[i]):
            kind[i] = NOTHING
            continue
        mid[i], half_spread[i] = (ask[i] + low) / (2 * unit), (ask[i] - low) / (2 * unit)
        if spreads < 0 and low == ask[i]:
            kind[i] = PRICE
        elif _is_impossible(strike[i], is_call[i], low, ask[i], terms):
            kind[i] = CORRUPT
        else:
            kind[i] = PRICE if low > 0.0 else UPPER_BOUND
    if spreads >= 0:
        _widen_locked(half_spread, kind)
    strikes, row = _distinct(strike, is_call)
    log_strikes = np.empty(len(strikes))
    for k in range(len(strikes)):
        strikes[k] /= terms.forward
        log_strikes[k] = math.log(strikes[k])
    error = max(terms.forward_error, 1e-8)
    return Quotes(
        strikes,
        log_strikes,
        row,
        is_call,
        kind,
        mid,
        half_spread,
        np.zeros(size),
        np.zeros(size),
        np.zeros(size),
        spreads >= 0,
        error,
    )


@vectorised
def _widen_locked(half_spread: Floats, kind: Ints) -> None:
    """A locked quote is no more exact than the others: give it the middle spread of those near."""
    near = np.empty(len(kind))
    for i in range(len(kind)):
        reach = NEIGHBOURS
        while kind[i] == PRICE and half_spread[i] == 0.0 and reach < 2 * NEIGHBOURS * len(kind):
            count = 0
            for j in range(max(i - reach, 0), min(i + reach + 1, len(kind))):
                if kind[j] != CORRUPT and half_spread[j] > 0.0:
                    near[count] = half_spread[j]
                    count += 1
            half_spread[i] = median(near[:count]) if count else 0.0
            reach *= 2


@vectorised
def priced_range(quotes: Quotes) -> tuple[int, float, float]:
    """How many quotes give a price, and their lowest and highest strike."""
    count, lowest, highest = 0, math.inf, 0.0
    for i in range(len(quotes.row)):
        if quotes.kind[i] == PRICE:
            strike = quotes.strikes[quotes.row[i]]
            count, lowest, highest = count + 1, min(lowest, strike), max(highest, strike)
    return count, lowest, highest


@vectorised
def time_value(quotes: Quotes, i: int) -> float:
    """The price of the European out-of-the-money option that quote i implies."""
    gain = 1 - quotes.strikes[quotes.row[i]]
    return quotes.mid[i] - quotes.premium[i] - max(gain if quotes.is_call[i] else -gain, 0.0)


@vectorised
def with_doubtful_premia(quotes: Quotes) -> Quotes:
    """The premia are those of a diffusion. A price that waits for one piece of news may have next
    to none near the money, and the forward, which parity gave net of them, is then off too."""
    at_money, doubt = 0.0, np.empty(len(quotes.row))
    for i in range(len(doubt)):
        if quotes.is_call[i] == (quotes.strikes[quotes.row[i]] > 1.0):
            at_money = max(at_money, quotes.premium[i])
    for i in range(len(doubt)):
        doubt[i] = PREMIUM_DOUBT * min(quotes.premium[i], at_money)
    return Quotes(
        quotes.strikes,
        quotes.log_strikes,
        quotes.row,
        quotes.is_call,
        quotes.kind,
        quotes.mid,
        quotes.half_spread,
        quotes.premium,
        doubt,
        quotes.flatness,
        quotes.has_spreads,
        math.hypot(quotes.forward_error, PREMIUM_DOUBT * at_money),
    )


@vectorised
def revise_premia(quotes: Quotes, total_vols: Floats, terms: ChainTerms, spacing: float) -> None:
    """Set each quote's early-exercise premium, given a volatility for each strike.

    The lattice runs on strikes up to `spacing` deviations apart; the premium's square root, which
    is nearly straight, is interpolated between them.
    """
    size, row, is_call = len(quotes.row), quotes.row, quotes.is_call
    picks, strikes, vols = np.empty(size, np.int64), np.empty(size), np.empty(size)
    sides, count = np.empty(size, np.bool_), 0
    for i in range(size):
        if 0 < i < size - 1 and is_call[i - 1] == is_call[i + 1]:
            since = quotes.log_strikes[row[picks[count - 1]]]
            gap = (quotes.log_strikes[row[i + 1]] - since) / total_vols[row[i]]
            if gap < spacing * max(1.0, 0.5 * abs(since) / total_vols[row[i]]):
                continue
        picks[count], sides[count] = i, is_call[i]
        strikes[count], vols[count] = quotes.strikes[row[i]] * terms.forward, total_vols[row[i]]
        count += 1
    premia = premia_at_forward(
        terms.forward,
        strikes[:count],
        sides[:count],
        vols[:count],
        (terms.spot, terms.years, terms.rate),
        terms.dividend_times,
        terms.dividend_amounts,
    )
    pick = 0
    for i in range(size):
        if i == picks[pick]:
            premium = premia[pick]
            pick += 1
        else:
            before, strike = strikes[pick - 1], quotes.strikes[row[i]] * terms.forward
            share = (strike - before) / (strikes[pick] - before)
            premium = ((1 - share) * premia[pick - 1] ** 0.5 + share * premia[pick] ** 0.5) ** 2
        quotes.premium[i] = premium / (terms.forward * terms.discount)
