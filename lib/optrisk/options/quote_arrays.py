"""Quotes and dividends as the flat arrays that kernels take."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from optrisk.arrays import Bools, Floats, Ints
from optrisk.errors import InputError
from optrisk.io.rows import array_of
from optrisk.market.lazy_frames import Table, to_frame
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
    on = ["underlying", "date"] if "date" in dividends else ["underlying"]
    pairs = to_frame(keys).assign(chain=np.arange(len(keys))).merge(dividends, on=on)
    due = pairs[(pairs["date"] < pairs["ex_date"]) & (pairs["ex_date"] <= pairs["expiry"])]
    due = due.sort_values(["chain", "ex_date", "amount"])
    starts = np.searchsorted(due["chain"].to_numpy(dtype=np.int64), np.arange(len(keys) + 1))
    arrays = DividendArrays(
        starts, years_between(due["date"], due["ex_date"]), numbers(due, "amount")
    )
    return arrays, np.isin(np.arange(len(keys)), pairs["chain"])
