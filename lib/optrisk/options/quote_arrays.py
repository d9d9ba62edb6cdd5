"""Quotes and dividends as the flat arrays that kernels take."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from optrisk.arrays import Bools, Floats, Ints
from optrisk.errors import InputError
from optrisk.io.rows import array_of
from optrisk.market.lazy_frames import Table
from optrisk.market.tables import DAYS_PER_YEAR, QUOTE_ORDER, chain_starts, is_in_chain_order


class QuoteArrays(NamedTuple):
    """Chain i owns quotes `starts[i]:starts[i + 1]`: its calls, then its puts, by rising strike."""

    starts: Ints
    strike: Floats
    is_call: Bools
    bid: Floats  # NaN where missing, as is the ask.
    ask: Floats

    @classmethod
    def from_frame(cls, quotes: Table) -> "QuoteArrays":
        starts = chain_starts(quotes)
        if not is_in_chain_order(quotes, starts):
            raise InputError(
                f"Chains need each contract once, sorted by {', '.join(QUOTE_ORDER)}, as "
                "read_quotes gives them."
            )
        strike, bid, ask = (numbers(quotes, name) for name in ("strike", "bid", "ask"))
        return cls(starts, strike, np.array(array_of(quotes["type"]) == "C"), bid, ask)


class DividendArrays(NamedTuple):
    """Chain i owns `starts[i]:starts[i + 1]`: those that go ex after its date and by expiry."""

    starts: Ints
    times: Floats
    amounts: Floats

    def present_values(self, rate: Floats) -> Floats:
        owner = np.repeat(np.arange(len(rate)), np.diff(self.starts))
        values = self.amounts * np.exp(-rate[owner] * self.times)
        return np.bincount(owner, values, len(rate)).astype(float)


def numbers(quotes: Table, column: str) -> Floats:
    """A contiguous, writable copy, so that each kernel compiles once. NaN if there is no column."""
    if column not in quotes:
        return np.full(len(quotes), np.nan)
    return np.array(quotes[column], float)


def years_between(start: ArrayLike, end: ArrayLike) -> Floats:
    return (np.asarray(end) - np.asarray(start)) / np.timedelta64(1, "D") / DAYS_PER_YEAR


def dividends_due(keys: Table, dividends: pd.DataFrame | None) -> tuple[DividendArrays, Bools]:
    """Each chain's dividends, and whether the table covers its underlying, even with none due.

    `dividends` has `underlying, ex_date, amount`, and `date` if the schedule is as known on each
    quote date.
    """
    if dividends is None or dividends.empty:
        none = DividendArrays(np.zeros(len(keys) + 1, np.int64), np.empty(0), np.empty(0))
        return none, np.zeros(len(keys), bool)
    own, listed = _schedule_numbers(keys, dividends)
    ex_dates, amounts = np.asarray(dividends["ex_date"]), numbers(dividends, "amount")
    order = np.flatnonzero(listed >= 0)
    order = order[np.lexsort((amounts[order], ex_dates[order], listed[order]))]
    first, stop = (np.searchsorted(listed[order], own, side) for side in ("left", "right"))
    # Each chain beside each row of its schedule.
    chain = np.repeat(np.arange(len(keys)), stop - first)
    row = order[np.arange(len(chain)) + (stop - np.cumsum(stop - first))[chain]]
    dates, expiries = (np.asarray(keys[name])[chain] for name in ("date", "expiry"))
    is_due = (dates < ex_dates[row]) & (ex_dates[row] <= expiries)
    starts, row = np.searchsorted(chain[is_due], np.arange(len(keys) + 1)), row[is_due]
    times = years_between(dates[is_due], ex_dates[row])
    return DividendArrays(starts, times, amounts[row]), stop > first


def _schedule_numbers(keys: Table, dividends: pd.DataFrame) -> tuple[Ints, Ints]:
    """Of each chain and each dividend. They match where the dividend is in the chain's schedule."""
    own, listed = np.zeros(len(keys), np.int64), np.zeros(len(dividends), np.int64)
    for name in ["underlying", "date"] if "date" in dividends else ["underlying"]:
        codes, distinct = pd.factorize(np.asarray(keys[name]))
        found = pd.Index(distinct).get_indexer(dividends[name])
        own = own * len(distinct) + codes
        listed = np.where((listed < 0) | (found < 0), -1, listed * len(distinct) + found)
    return own, listed
