"""The density study's sample: which days, stocks and chains are fitted (Sec. 4)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from optrisk.arrays import Bools
from optrisk.market import calendar
from optrisk.market.activity import DAY_KEYS, traded_days_in_year, trailing_traded_share
from optrisk.market.dividends import expected_dividends
from optrisk.market.filters import filter_quotes
from optrisk.market.settings import Filters, Stocks
from optrisk.market.tables import CHAIN_KEYS, HOURS, SCHEMAS, VENDOR_GREEKS, chain_starts
from optrisk.options.day import MARKET_NUMBERS, MARKET_WORDS, with_market

QUOTE_FIELDS = [f for f in SCHEMAS["quotes"] if f.name not in ("contract_id", *VENDOR_GREEKS)]
# `fit` is false for chains that Table 1 describes but no exhibit needs a density of.
CHAINS_SCHEMA = pa.schema(
    [
        *QUOTE_FIELDS[: -len(HOURS)],
        ("fit", pa.bool_()),
        *((name, pa.float64()) for name in MARKET_NUMBERS),
        *((name, pa.string()) for name in MARKET_WORDS),
    ]
)
READ, KEPT = "quotes read", "quotes kept"
_OTHER_DAY = "not on a day of the sample"
_REFUSED = "chain expires that day, or contradicts its spot, rate or units"
_OTHER_EXPIRY = "expiry not needed on that day"


class YearSample:
    """A year's sample: Wednesdays and month ends, or the days before `earnings`.

    Pass it the quotes of its `dates` piece by piece; it keeps count of what it leaves out.
    """

    def __init__(
        self,
        year: int,
        activity: pd.DataFrame,
        members: pd.DataFrame | None,
        earnings: pd.DataFrame | None,
        paid: pd.DataFrame | None,
        *,
        index: str | None,
        filters: Mapping[str, Any],
        stocks: Mapping[str, Any],
        as_published: bool,
        futures: bool,
        horizon_days: int = 30,
        every_day: bool = False,
        earnings_days: Sequence[int] = (),
    ) -> None:
        self._filters, self._stocks = Filters(**filters), Stocks(**stocks)
        self._members, self._index, self._paid, self._futures = members, index, paid, futures
        self._horizon_days, self._every_day = horizon_days, every_day
        span = pd.Timestamp(year, 1, 1), pd.Timestamp(year, 12, 31)
        self._month_ends = calendar.month_ends(*span)
        days = activity.assign(active=_is_active(activity, self._stocks, as_published))
        if earnings is not None:
            days = days.merge(_days_before(earnings, earnings_days), on=DAY_KEYS)
            self._month_ends = self._month_ends[:0]
        elif not every_day:
            days = days[days["date"].isin(calendar.wednesdays(*span).union(self._month_ends))]
        self._days, self.dates = days, pd.DatetimeIndex(days["date"].unique())
        self._dropped, self._kept = Counter[str](), 0
        self._skipped: list[pd.DataFrame] = []

    def select(self, quotes: pd.DataFrame) -> pd.DataFrame:
        """The quotes of the sample, with the day's market and the column `fit`."""
        quotes, dropped = _sample_quotes(
            quotes, self._days, self._members, self._index, self._stocks
        )
        dividends = None if self._paid is None else expected_dividends(self._paid, quotes)
        quotes = with_market(quotes, dividends, futures=self._futures)
        refused = quotes.loc[quotes["fault"] != "", [*CHAIN_KEYS, "fault"]]
        dropped[_REFUSED] = len(refused)
        self._skipped.append(refused.drop_duplicates().rename(columns={"fault": "reason"}))
        filtered = filter_quotes(quotes[quotes["fault"] == ""], self._filters)
        fit = brackets(filtered.quotes, self._horizon_days) | self._every_day
        needed = fit | filtered.quotes["date"].isin(self._month_ends).to_numpy()
        for more in (dropped, filtered.dropped, {_OTHER_EXPIRY: int(np.sum(~needed))}):
            self._dropped.update(more)
        self._kept += int(needed.sum())
        self._skipped.append(filtered.skipped)
        return filtered.quotes.assign(fit=fit)[needed]

    def counts(self, total: int) -> pd.DataFrame:
        """How many of the year's `total` quotes each filter dropped."""
        other_days = total - self._kept - self._dropped.total()
        counts = {READ: total, _OTHER_DAY: other_days, **self._dropped, KEPT: self._kept}
        return pd.DataFrame(counts.items(), columns=["filter", "quotes"])

    def skipped(self) -> pd.DataFrame:
        """The chains that were refused, or had too few quotes left."""
        return pd.concat(self._skipped or [pd.DataFrame(columns=[*CHAIN_KEYS, "reason"])])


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
) -> tuple[pd.DataFrame, dict[str, int]]:
    """The quotes on `days` that pass the rules for stocks, and how many each rule drops."""
    starts = chain_starts(quotes)
    sizes = np.diff(starts)
    chains = quotes.iloc[starts[:-1]].merge(days[[*DAY_KEYS, "active"]], on=DAY_KEYS, how="left")
    keep = chains["active"].notna()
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
    return quotes[np.repeat(keep.to_numpy(), sizes)], dropped


def brackets(quotes: pd.DataFrame, horizon_days: int) -> Bools:
    """Whether each quote's expiry is its day's nearest to the horizon, from below or above."""
    starts = chain_starts(quotes)
    chains = quotes[CHAIN_KEYS].iloc[starts[:-1]]
    beyond = (chains["expiry"] - chains["date"]).dt.days - horizon_days
    sides = beyond.abs().groupby([chains["underlying"], chains["date"], beyond > 0])
    return np.repeat((beyond.abs() == sides.transform("min")).to_numpy(), np.diff(starts))
