"""The density study's sample: which days, stocks and chains are fitted (Sec. 4)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from optrisk.arrays import Bools
from optrisk.atomic import PathLike
from optrisk.market import calendar
from optrisk.market.activity import DAY_KEYS, traded_days_in_year, trailing_traded_share
from optrisk.market.filters import filter_quotes
from optrisk.market.tables import (
    CHAIN_KEYS,
    SCHEMAS,
    VENDOR_GREEKS,
    chain_starts,
    stream_quotes,
    to_arrow,
)
from optrisk.settings.filters import Filters, Stocks
from optrisk.storage import parquet_writer

_QUOTE_FIELDS = [f for f in SCHEMAS["quotes"] if f.name not in ("contract_id", *VENDOR_GREEKS)]
# `fit` is false for chains that Table 1 describes but no exhibit needs a density of.
CHAINS_SCHEMA = pa.schema([*_QUOTE_FIELDS, ("fit", pa.bool_())])
READ, KEPT = "quotes read", "quotes kept"
_OTHER_DAY = "not on a day of the sample"
_OTHER_EXPIRY = "expiry not needed on that day"


def write_chains(
    quotes_file: PathLike,
    path: PathLike,
    *,
    year: int,
    activity: pd.DataFrame,
    members: pd.DataFrame | None,
    index: str | None,
    filters: Mapping[str, Any],
    stocks: Mapping[str, Any],
    as_published: bool,
    horizon_days: int,
    every_day: bool = False,
    earnings: pd.DataFrame | None = None,
    earnings_days: Sequence[int] = (),
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Write a year's sample: Wednesdays and month ends, or the days before `earnings`.

    Return how many quotes each filter dropped, and the chains that had too few left.
    """
    span = pd.Timestamp(year, 1, 1), pd.Timestamp(year, 12, 31)
    month_ends = calendar.month_ends(*span)
    days = activity.assign(active=_is_active(activity, Stocks(**stocks), as_published))
    if earnings is not None:
        days = days.merge(_days_before(earnings, earnings_days), on=DAY_KEYS)
        month_ends = month_ends[:0]
    elif not every_day:
        days = days[days["date"].isin(calendar.wednesdays(*span).union(month_ends))]

    total = pq.read_metadata(quotes_file).num_rows
    counts = Counter({READ: total, _OTHER_DAY: total})
    skipped, kept = [], 0
    columns = [field.name for field in _QUOTE_FIELDS]
    with parquet_writer(path, CHAINS_SCHEMA) as writer:
        for quotes in stream_quotes(quotes_file, columns, pd.DatetimeIndex(days["date"].unique())):
            quotes, in_sample, dropped = _sample_quotes(
                quotes, days, members, index, Stocks(**stocks)
            )
            counts[_OTHER_DAY] -= in_sample
            filtered = filter_quotes(quotes, Filters(**filters))
            fit = (
                np.full(len(filtered.quotes), True)
                if every_day
                else _brackets(filtered.quotes, horizon_days)
            )
            needed = fit | filtered.quotes["date"].isin(month_ends).to_numpy()
            for more in (dropped, filtered.dropped, {_OTHER_EXPIRY: int(np.sum(~needed))}):
                counts.update(more)
            kept += int(needed.sum())
            skipped.append(filtered.skipped)
            writer.write_table(to_arrow(filtered.quotes.assign(fit=fit)[needed], CHAINS_SCHEMA))
    return (
        pd.DataFrame([*counts.items(), (KEPT, kept)], columns=["filter", "quotes"]),
        pd.concat(skipped) if skipped else pd.DataFrame(columns=[*CHAIN_KEYS, "reason"]),
    )


def _is_active(activity: pd.DataFrame, stocks: Stocks, as_published: bool) -> Bools:
    if as_published:
        return traded_days_in_year(activity) > stocks.min_traded_days
    return trailing_traded_share(activity) >= stocks.min_traded_share


def _days_before(earnings: pd.DataFrame, offsets: Sequence[int]) -> pd.DataFrame:
    days = [earnings.assign(date=calendar.shift(earnings["date"], offset)) for offset in offsets]
    return pd.concat(days)[DAY_KEYS].drop_duplicates()


def _sample_quotes(
    quotes: pd.DataFrame,
    days: pd.DataFrame,
    members: pd.DataFrame | None,
    index: str | None,
    stocks: Stocks,
) -> tuple[pd.DataFrame, int, dict[str, int]]:
    """Apply the rules for stocks. Also count the quotes on `days`, and those each rule drops."""
    starts = chain_starts(quotes)
    sizes = np.diff(starts)
    chains = quotes.iloc[starts[:-1]].merge(days[[*DAY_KEYS, "active"]], on=DAY_KEYS, how="left")
    keep = chains["active"].notna()
    in_sample = int(sizes[keep].sum())
    rules = {"stock's options trade too rarely": chains["active"].ne(True)}
    if members is not None:
        rules["stock is not in the index"] = ~chains["underlying"].isin(members["underlying"])
    if stocks.american_only:
        rules["stock option is not American"] = chains["style"] != "A"
    dropped = {}
    for name, fails in rules.items():
        fails = keep & fails & (chains["underlying"] != index)
        dropped[name] = int(sizes[fails].sum())
        keep &= ~fails
    return quotes[np.repeat(keep.to_numpy(), sizes)], in_sample, dropped


def _brackets(quotes: pd.DataFrame, horizon_days: int) -> Bools:
    """Whether each quote's expiry is its day's nearest to the horizon, from below or above."""
    starts = chain_starts(quotes)
    chains = quotes[CHAIN_KEYS].iloc[starts[:-1]]
    beyond = (chains["expiry"] - chains["date"]).dt.days - horizon_days
    sides = beyond.abs().groupby([chains["underlying"], chains["date"], beyond > 0])
    return np.repeat((beyond.abs() == sides.transform("min")).to_numpy(), np.diff(starts))
