"""The spot that a day's quotes imply: the limit of their forwards at zero maturity.

Dividends and borrow costs only lower a stock's forward, and build up with maturity or at a date. A
wrong spot shifts every expiry alike, and can raise it. All gaps here are logarithms of a price
over the given spot.
"""

from typing import NamedTuple

import numpy as np

from optrisk.arrays import Bools, Floats, Ints
from optrisk.market.tables import DAYS_PER_YEAR
from optrisk.numerics.median import medians

NEAREST = 4  # The expiries that judge the spot.
LARGEST_ERROR = 0.015  # Of a forward that has a say.
ERRORS = 3.0  # Standard errors by which quotes must contradict an input,
LEAST_GAP = 0.001  # and the gap that they must leave after that.
SHORTEST_SPAN = 3 / DAYS_PER_YEAR  # Between two expiries that give a yield.
SLOPE_ROOM = 1.5  # Borrow costs are dearest at the front, so the yield there may be this multiple.
MOST_CONTANGO = 0.15  # The yearly rise of the forward, beyond the rate, that is believed.
FURTHER_YIELD = 0.02  # What may lower the forward besides the yield that the expiries show.
EXERCISE_SLACK = 0.003  # How far American calls may be offered under their exercise value.
# Deep American calls vouch for a spot that they come this near to; the second figure holds if they
# are worth more than the forward explains.
SUPPORT, LOOSE_SUPPORT = 0.01, 0.05
_PAIRS = np.triu_indices(NEAREST, 1)


class Evidence(NamedTuple):
    """One value a chain."""

    gap: Floats  # Of the spot that the chain's forward implies, with the given rate and dividends.
    error: Floats
    years: Floats
    dividend: Floats  # The largest unknown dividend that is ordinary,
    usual_yield: Floats  # The yield that a lone expiry may show without raising a doubt,
    lone_yield: Floats  # the largest that is ordinary,
    most_yield: Floats  # and the largest that does not contradict the spot.
    rate_slack: Floats  # How far the given carry may be too low.
    most_spot: Floats  # The gaps of American calls' bounds; NaN for European ones.
    least_spot: Floats


class Verdict(NamedTuple):
    """The day's values, repeated for each of its chains. NaN where no chain has a say."""

    gap: Floats  # Of the spot that the quotes imply.
    is_contradicted: Bools
    is_plain: Bools  # No dividend could explain the contradiction.
    is_doubtful: Bools  # Only an early dividend or a high yield explains the gap.
    is_vouched: Bools  # American calls show that a low forward comes from carry.
    carry: Floats  # How fast the gap rises with maturity; NaN with one expiry.
    first_years: Floats


def judge_spot(day: Ints, evidence: Evidence) -> Verdict:
    nearest = _without_stray_first(_nearest_expiries(day, evidence))
    gap, error, years, carry = nearest.gap, nearest.error, nearest.years, _carry(nearest)
    known = np.nan_to_num(carry)
    is_steady = nearest.dividend < SUPPORT  # Then the expiries' yield holds before the first, too.
    rise = nearest.rate_slack + np.where(known > 0, SLOPE_ROOM, is_steady / SLOPE_ROOM) * known
    fall = FURTHER_YIELD * ~is_steady - SLOPE_ROOM * np.minimum(known, 0)
    fall = np.where(np.isnan(carry), nearest.lone_yield, fall)
    lowest = -_second_lowest(ERRORS * error + rise * years - gap)
    ceiling = gap + ERRORS * error + fall * years
    highest = _second_lowest(ceiling)
    dividend, least_spot = nearest.dividend[:, 0], _row_medians(nearest.least_spot)
    too_low = (lowest > LEAST_GAP) & (gap[:, 0] > ERRORS * error[:, 0])
    # Whatever the dividends, nobody sells an American call for less than exercise pays.
    undersold = (_second_lowest(nearest.most_spot) < -EXERCISE_SLACK) & (highest < 0)
    shows_carry = (least_spot > gap[:, 0] + SUPPORT / 2) & (least_spot > -LOOSE_SUPPORT)
    is_vouched = (least_spot > -SUPPORT) | shows_carry
    # A fall that clearly spares the first expiry is a dividend after it.
    level = _second_lowest(gap + ERRORS * error)
    falls_later = (ceiling[:, 0] > 0) & (gap[:, 0] - ERRORS * error[:, 0] > level / 2)
    is_open = ~is_vouched & ~falls_later
    borrow = np.where(np.isnan(carry), (nearest.most_yield - nearest.lone_yield) * years, 0.0)
    too_high = is_open & (highest + dividend + borrow[:, 0] < -LEAST_GAP)
    usual_fall = np.where(np.isnan(carry), nearest.usual_yield, fall)
    verdict: tuple[np.ndarray, ...] = (
        np.fmax(_row_medians((gap - known * years)[:, :-1]), least_spot),
        too_low | undersold | too_high,
        too_low | undersold | is_steady[:, 0],
        is_open & (_second_lowest(gap + error + usual_fall * years) < -SUPPORT / 2),
        is_vouched,
        carry[:, 0],
        years[:, 0],
    )
    return Verdict(*(values[day] for values in verdict))


def _carry(nearest: Evidence) -> Floats:
    """A column: the median rise of the gap with maturity."""
    first, second = _PAIRS
    spans, rises = (table[:, second] - table[:, first] for table in (nearest.years, nearest.gap))
    chords = np.where(spans >= SHORTEST_SPAN, rises / spans, np.nan)
    return np.minimum(_row_medians(chords), MOST_CONTANGO)[:, None]


def _without_stray_first(tables: Floats) -> Evidence:
    """The first expiry has the most say. It has none where three later ones agree on a spot that
    is nearer the given one, by more than a dividend explains."""
    if np.isnan(Evidence(*tables).years[:, 3]).all():  # No day has three later ones.
        return Evidence(*tables[:, :, :-1])
    first, later = Evidence(*tables[:, :, 0]), Evidence(*tables[:, :, 1:])
    spots = later.gap - _carry(later) * later.years
    spot = _row_medians(spots)
    room = first.dividend + SUPPORT / 2 + ERRORS * first.error
    agree = (np.abs(spots - spot[:, None]) < room[:, None] / 2).sum(axis=1) >= 3
    is_stray = agree & (np.abs(first.gap) > np.abs(spot) + room)
    return Evidence(*np.where(is_stray[:, None], tables[:, :, 1:], tables[:, :, :-1]))


def _nearest_expiries(day: Ints, evidence: Evidence) -> Floats:
    """Each field as a table of days by their `NEAREST` well-measured expiries, and one more."""
    rows = np.flatnonzero((evidence.error < LARGEST_ERROR) & np.isfinite(evidence.gap))
    rows = rows[np.lexsort((evidence.years[rows], day[rows]))]
    rank = np.arange(len(rows)) - np.searchsorted(day[rows], day[rows])
    rows, rank = rows[rank <= NEAREST], rank[rank <= NEAREST]
    tables = np.full((len(evidence), day.max(initial=-1) + 1, NEAREST + 1), np.nan)
    tables[:, day[rows], rank] = np.array(evidence)[:, rows]
    return tables


def _row_medians(table: Floats) -> Floats:
    return medians(np.arange(len(table) + 1) * table.shape[1], table.flatten())


def _second_lowest(table: Floats) -> Floats:
    """Of each row, so that no lone stale chain decides; or its only value."""
    ranked = np.sort(table, axis=1)
    return np.fmax(ranked[:, 0], ranked[:, 1])
