"""Many chains of quotes at once, as flat arrays."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from optrisk.arrays import Bools, Floats, Ints
from optrisk.io.rows import Rows
from optrisk.market.lazy_frames import MARKET_WORDS, Table, to_frame
from optrisk.market.tables import CHAIN_KEYS
from optrisk.options.day import MARKET_NUMBERS, with_market
from optrisk.options.quote_arrays import QuoteArrays, dividends_due, numbers


@dataclass
class Chains:
    """Chain i owns quotes `starts[i]:starts[i + 1]`: its calls, then its puts, by rising strike.

    Its dividends are `dividend_starts[i]:dividend_starts[i + 1]`, in order. Every array is
    contiguous and writable, so that each kernel compiles once. Prices are in the quotes' units.
    """

    rows: Rows  # The quotes, with every column.
    starts: Ints
    # One value a quote. A missing bid or ask is NaN.
    strike: Floats
    is_call: Bools
    bid: Floats
    ask: Floats
    mid: Floats
    # One value a chain: its underlying and date, and the day's market.
    underlying: np.ndarray
    date: np.ndarray
    spot: Floats
    rate: Floats
    years: Floats
    forward: Floats
    forward_error: Floats  # The standard error of the log forward.
    lowest_forward: Floats
    lowest_spot: Floats
    discount: Floats
    spot_gap: Floats
    own_future: Floats  # One if each expiry may be on another future, else zero.
    caution: np.ndarray
    fault: np.ndarray  # Why the chain cannot be used; empty if it can.
    american: Bools
    dividend_starts: Ints
    # One value a dividend that goes ex after the date and by expiry.
    dividend_times: Floats
    dividend_amounts: Floats

    def __len__(self) -> int:
        return len(self.spot)

    @property
    def keys(self) -> pd.DataFrame:
        return to_frame(self.rows.only(CHAIN_KEYS).take(self.starts[:-1]).renumbered())

    @property
    def quotes(self) -> pd.DataFrame:
        return to_frame(self.rows)

    @cached_property
    def chain_of_quote(self) -> Ints:
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    @property
    def day_starts(self) -> Ints:
        """The first chain of each underlying and date, then the number of chains."""
        names, dates = self.underlying, self.date
        changes = np.flatnonzero((names[1:] != names[:-1]) | (dates[1:] != dates[:-1])) + 1
        return np.array([0, *changes, len(self)] if len(self) else [0])

    def part(self, first: int, stop: int) -> "Chains":
        """Chains `first` to `stop - 1`, sharing this batch's memory."""
        if (first, stop) == (0, len(self)):
            return self
        quotes = slice(self.starts[first], self.starts[stop])
        dividends = slice(self.dividend_starts[first], self.dividend_starts[stop])
        rows = dict.fromkeys(["strike", "is_call", "bid", "ask", "mid"], quotes)
        rows |= dict.fromkeys(["dividend_times", "dividend_amounts"], dividends)
        parts = {
            name: getattr(self, name)[rows.get(name, slice(first, stop))]
            for name in (field.name for field in fields(self) if field.name != "rows")
        }
        parts["starts"] = self.starts[first : stop + 1] - quotes.start
        parts["dividend_starts"] = self.dividend_starts[first : stop + 1] - dividends.start
        return Chains(self.rows.take(quotes), **parts)

    @classmethod
    def from_frame(cls, quotes: Table, dividends: pd.DataFrame | None = None) -> "Chains":
        """Unpack quotes that have the columns and order of the quotes table; refuse another order.

        Unless they come from `with_market`, the day's market is worked out here.
        """
        rows = Rows.of(quotes)
        arrays, rows = QuoteArrays.from_frame(rows), with_market(rows, dividends)
        names = "spot", "rate", *MARKET_NUMBERS
        firsts = rows.only([*CHAIN_KEYS, *names, *MARKET_WORDS, "style"]).take(arrays.starts[:-1])
        due, _ = dividends_due(firsts.only(CHAIN_KEYS), dividends)
        fault = np.array(firsts["fault"], object)
        market: dict[str, Any] = {name: numbers(firsts, name) for name in names}
        for name in ("spot", "forward"):  # So that nothing is computed from a refused one.
            market[name][fault != ""] = np.nan
        return cls(
            rows=rows,
            **arrays._asdict(),
            mid=0.5 * (arrays.bid + arrays.ask),
            underlying=np.array(firsts["underlying"], object),
            date=firsts["date"],
            **market,
            american=np.array(firsts["style"] == "A"),
            caution=np.array(firsts["caution"], object),
            fault=fault,
            dividend_starts=due.starts,
            dividend_times=due.times,
            dividend_amounts=due.amounts,
        )
