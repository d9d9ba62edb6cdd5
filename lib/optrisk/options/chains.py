"""Many chains of quotes at once, as flat arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from optrisk.arrays import Bools, Floats, Ints
from optrisk.market.tables import CHAIN_KEYS
from optrisk.options.day import MARKET_NUMBERS, with_market
from optrisk.options.quote_arrays import QuoteArrays, dividends_due, numbers


@dataclass
class Chains:
    """Chain i owns quotes `starts[i]:starts[i + 1]`: its calls, then its puts, by rising strike.

    Its dividends are `dividend_starts[i]:dividend_starts[i + 1]`, in order. Every array is
    contiguous and writable, so that each kernel compiles once. Prices are in the quotes' units.
    """

    keys: pd.DataFrame
    quotes: pd.DataFrame
    starts: Ints
    # One value a quote. A missing bid or ask is NaN.
    strike: Floats
    is_call: Bools
    bid: Floats
    ask: Floats
    mid: Floats
    # One value a chain: the day's market.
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
    def chain_of_quote(self) -> Ints:
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    @property
    def day_starts(self) -> Ints:
        """The first chain of each underlying and date, then the number of chains."""
        names, dates = self.keys["underlying"].to_numpy(), self.keys["date"].to_numpy()
        changes = np.flatnonzero((names[1:] != names[:-1]) | (dates[1:] != dates[:-1])) + 1
        return np.unique([0, *changes, len(self)])

    def part(self, first: int, stop: int) -> "Chains":
        """Chains `first` to `stop - 1`, sharing this batch's memory."""
        quotes = slice(self.starts[first], self.starts[stop])
        dividends = slice(self.dividend_starts[first], self.dividend_starts[stop])
        rows = dict.fromkeys(["quotes", "strike", "is_call", "bid", "ask", "mid"], quotes)
        rows |= dict.fromkeys(["dividend_times", "dividend_amounts"], dividends)
        parts = {
            name: all_[rows.get(name, slice(first, stop))] for name, all_ in vars(self).items()
        }
        parts["starts"] = self.starts[first : stop + 1] - quotes.start
        parts["dividend_starts"] = self.dividend_starts[first : stop + 1] - dividends.start
        return Chains(**parts)

    @classmethod
    def from_frame(cls, quotes: pd.DataFrame, dividends: pd.DataFrame | None = None) -> "Chains":
        """Unpack quotes that have the columns and order of the quotes table; refuse another order.

        Unless they come from `with_market`, the day's market is worked out here.
        """
        arrays, quotes = QuoteArrays.from_frame(quotes), with_market(quotes, dividends)
        firsts = quotes.iloc[arrays.starts[:-1]]
        keys = firsts[CHAIN_KEYS].reset_index(drop=True)
        due, _ = dividends_due(keys, dividends)
        fault = firsts["fault"].to_numpy(dtype=object)
        names = "spot", "rate", *MARKET_NUMBERS
        market: dict[str, Any] = {name: numbers(firsts, name) for name in names}
        for name in ("spot", "forward"):  # So that nothing is computed from a refused one.
            market[name][fault != ""] = np.nan
        return cls(
            keys=keys,
            quotes=quotes,
            **arrays._asdict(),
            mid=0.5 * (arrays.bid + arrays.ask),
            **market,
            american=np.array(firsts["style"].array == "A"),
            caution=firsts["caution"].to_numpy(dtype=object),
            fault=fault,
            dividend_starts=due.starts,
            dividend_times=due.times,
            dividend_amounts=due.amounts,
        )
