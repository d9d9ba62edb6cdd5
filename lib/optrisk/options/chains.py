"""Many chains of quotes at once, as flat arrays."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from optrisk.arrays import Bools, Floats, Ints
from optrisk.errors import InputError
from optrisk.market.tables import (
    CHAIN_KEYS,
    DAYS_PER_YEAR,
    QUOTE_ORDER,
    chain_starts,
    is_in_chain_order,
)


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
    # One value a chain.
    spot: Floats
    rate: Floats
    years: Floats
    dividend_yield: Floats  # NaN where unknown
    american: Bools
    knows_dividends: Bools  # The dividend table covers this underlying, even with none due.
    dividend_starts: Ints
    # One value a dividend that goes ex after the date and by expiry.
    dividend_times: Floats
    dividend_amounts: Floats
    # From rate and dividends alone, until `fit_chains` puts `implied_forwards` in their place.
    forward: Floats
    discount: Floats

    def __len__(self) -> int:
        return len(self.spot)

    @property
    def chain_of_quote(self) -> Ints:
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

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

        `dividends` has `underlying, ex_date, amount`, and `date` if the schedule is as known
        on each quote date.
        """
        starts = chain_starts(quotes)
        if not is_in_chain_order(quotes, starts):
            raise InputError(
                f"Chains need each contract once, sorted by {', '.join(QUOTE_ORDER)}, as "
                "read_quotes gives them."
            )
        keys = quotes[CHAIN_KEYS].iloc[starts[:-1]].reset_index(drop=True)

        def numbers(column: str) -> Floats:
            return quotes[column].to_numpy(dtype=float, copy=True)

        def per_chain(column: str) -> Floats:
            return quotes[column].to_numpy(dtype=float)[starts[:-1]]

        bid, ask = numbers("bid"), numbers("ask")
        spot, rate, dividend_yield = (per_chain(c) for c in ("spot", "rate", "dividend_yield"))
        years = _years(keys["date"], keys["expiry"])
        known, owner, times, amounts = _dividends_due(keys, dividends)
        paid = np.bincount(owner, amounts * np.exp(-rate[owner] * times), len(keys))
        return cls(
            keys=keys,
            quotes=quotes,
            starts=starts,
            strike=numbers("strike"),
            is_call=np.array(quotes["type"].array == "C"),
            bid=bid,
            ask=ask,
            mid=0.5 * (bid + ask),
            spot=spot,
            rate=rate,
            years=years,
            dividend_yield=dividend_yield,
            american=np.array(quotes["style"].array[starts[:-1]] == "A"),
            knows_dividends=known,
            dividend_starts=np.searchsorted(owner, np.arange(len(keys) + 1)),
            dividend_times=times,
            dividend_amounts=amounts,
            forward=(spot - paid) * np.exp((rate - np.nan_to_num(dividend_yield)) * years),
            discount=np.exp(-rate * years),
        )


def _years(start: pd.Series, end: pd.Series) -> Floats:
    return (end.to_numpy() - start.to_numpy()) / np.timedelta64(1, "D") / DAYS_PER_YEAR


def _dividends_due(
    keys: pd.DataFrame, dividends: pd.DataFrame | None
) -> tuple[Bools, Ints, Floats, Floats]:
    """Which chains the table covers; then the chain, time and amount of each dividend due."""
    if dividends is None or dividends.empty:
        return np.zeros(len(keys), bool), np.empty(0, np.int64), np.empty(0), np.empty(0)
    on = ["underlying", "date"] if "date" in dividends else ["underlying"]
    pairs = keys.assign(chain=np.arange(len(keys))).merge(dividends, on=on)
    due = pairs[(pairs["date"] < pairs["ex_date"]) & (pairs["ex_date"] <= pairs["expiry"])]
    due = due.sort_values(["chain", "ex_date", "amount"])
    return (
        np.isin(np.arange(len(keys)), pairs["chain"]),
        due["chain"].to_numpy(dtype=np.int64),
        _years(due["date"], due["ex_date"]),
        due["amount"].to_numpy(dtype=float, copy=True),
    )
