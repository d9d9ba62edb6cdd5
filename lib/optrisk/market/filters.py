"""The density paper's filters on quotes and chains (Sec. 4, App. B)."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from optrisk.arrays import Bools, Ints
from optrisk.io.rows import Rows
from optrisk.market.settings import Filters
from optrisk.market.tables import CHAIN_KEYS, DAYS_PER_YEAR, chain_starts

UNTRADED = "zero volume and open interest"
UNTRADED_NOT_APPLIED = f"{UNTRADED} (not applied: the source lacks one of these)"


@dataclass
class Filtered:
    quotes: pd.DataFrame
    dropped: Counter[str]  # Quotes, under the first filter that each fails.
    skipped: pd.DataFrame  # The keys of each chain that is gone, and a `reason`.


def filter_quotes(quotes: pd.DataFrame, filters: Filters) -> Filtered:
    """Filter quotes that are in the order of the quotes table."""
    starts = chain_starts(quotes)
    keep, dropped, reasons = apply_filters(Rows.of(quotes), starts, filters)
    gone = np.flatnonzero(reasons != "")
    skipped = quotes[CHAIN_KEYS].iloc[starts[gone]].assign(reason=pd.array(reasons[gone], "str"))
    return Filtered(quotes[keep], dropped, skipped.reset_index(drop=True))


def apply_filters(
    rows: Rows, starts: Ints, filters: Filters
) -> tuple[Bools, Counter[str], np.ndarray]:
    """The quotes that stay, the counts of the others, and why each chain is gone, if it is."""
    chains = len(starts) - 1
    chain = np.repeat(np.arange(chains), np.diff(starts))
    strike, bid, ask, spot, rate, volume, interest = (
        np.asarray(rows[column], float)
        for column in ("strike", "bid", "ask", "spot", "rate", "volume", "open_interest")
    )
    days = (rows["expiry"] - rows["date"]) / np.timedelta64(1, "D")
    is_call = np.asarray(rows["type"] == "C")
    keep = np.ones(len(rows), dtype=bool)
    dropped: Counter[str] = Counter()

    def drop(name: str, fails: Bools) -> None:
        dropped[name] = int(np.count_nonzero(keep & fails))
        keep[fails] = False

    out_of_range = (days < filters.min_days) | (days > filters.max_days)
    range_name = f"expiry outside {filters.min_days}-{filters.max_days} days"
    drop(range_name, out_of_range)
    if filters.drop_untraded:
        lacks_column = len(rows) and (np.isnan(volume).all() or np.isnan(interest).all())
        drop(UNTRADED_NOT_APPLIED if lacks_column else UNTRADED, (volume == 0) & (interest == 0))
    drop("no bid", ~(bid > 0))
    drop("ask missing or below the bid", ~(ask >= bid))
    drop(
        "strike at or above 2 S exp(r T)", strike >= 2 * spot * np.exp(rate * days / DAYS_PER_YEAR)
    )

    calls, puts, out_calls, out_puts = (
        np.bincount(chain[keep & kind], minlength=chains)
        for kind in (is_call, ~is_call, is_call & (strike > spot), ~is_call & (strike < spot))
    )
    few = np.minimum(calls, puts) < filters.min_each_side
    few_out = np.minimum(out_calls, out_puts) < filters.min_out_of_money
    drop(f"chain has under {filters.min_each_side} calls or puts", few[chain])
    drop(
        f"chain has under {filters.min_out_of_money} out-of-the-money calls or puts", few_out[chain]
    )

    def reason(i: int) -> str:
        if days[starts[i]] == 0:
            return "expires on its quote date"
        if out_of_range[starts[i]]:
            return f"{range_name} ({days[starts[i]]:.0f})"
        if few[i]:
            usable = f"{calls[i]} calls and {puts[i]} puts have usable quotes"
            return f"{usable}; needs {filters.min_each_side} of each"
        return (
            f"{out_calls[i]} calls and {out_puts[i]} puts are out of the money with usable quotes; "
            f"needs {filters.min_out_of_money} of each"
        )

    reasons, gone = np.full(chains, "", object), np.flatnonzero(few | few_out)
    reasons[gone] = [reason(i) for i in gone.tolist()]
    return keep, dropped, reasons
