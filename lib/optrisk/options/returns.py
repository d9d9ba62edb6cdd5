"""`hedged_returns` for users: quotes of any underlyings in, a frame of returns out."""

import datetime
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import fields
from typing import Any, TypeAlias, get_args

import numpy as np
import pandas as pd

from optrisk.errors import InputError
from optrisk.io.atomic import PathLike
from optrisk.market import calendar
from optrisk.market.conventions import INDICES, VOLATILITY_INDICES
from optrisk.market.reading.frames import NOTES, QuoteSource
from optrisk.market.reading.given import Given, Notes
from optrisk.market.reading.selection import Selection, selected
from optrisk.market.reading.stock_tables import side_table
from optrisk.market.tables import SCHEMAS
from optrisk.options.by_underlying import shelved
from optrisk.options.holding import Frequency, Holdings, Scale, Strategy
from optrisk.options.underlying import Asset

Table: TypeAlias = pd.DataFrame | PathLike | None
Day: TypeAlias = str | datetime.date | None
# Quotes further than these from the purchases play no part.
EARLIER, LATER = pd.Timedelta(days=21), pd.Timedelta(days=60)


class NothingBought(InputError):
    """No quote meets the strategy's terms."""


class NothingLeft(InputError):
    """The only underlyings that might have returns were refused."""

    def __init__(self, refusals: list[str]) -> None:
        super().__init__(refusals)
        self.refusals = refusals

    def __str__(self) -> str:
        more = f" Left out {len(self.refusals) - 3:,} more." * (len(self.refusals) > 3)
        return " ".join(["No option has a return.", *self.refusals[:3]]) + more


def hedged_returns(
    quotes: QuoteSource,
    frequency: Frequency = "daily",
    *,
    prices: Table = None,
    dividends: Table = None,
    settlements: Table = None,
    scale: Scale = "spot",
    spread_share: float = 1.0,
    start: Day = None,
    end: Day = None,
    moneyness: tuple[float, float] | None = None,
    days: tuple[float, float] | None = None,
    standard: bool = False,
    select: Selection | None = None,
    expect_dividends: bool = False,
    vendor_greeks: bool = False,
    max_bidless_ask: float = 0.005,
    grace_days: int = 7,
    jobs: int | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """The return of each option that is bought at its midpoint and delta-hedged at every close.

    There is a row for every purchase, whatever happens later. `ret` is missing where `defect` or
    `closed_at` says why. docs/hedged-returns.md describes the columns, and
    `attrs["optrisk_notes"]` says what was assumed or inferred, and names each underlying that was
    left out, with the reason.

    Args:
        quotes: A frame, a file or several files, in any order and any layout of docs/data.md.
        frequency: `daily`, or `monthly` from the day after a monthly expiry to the next one.
        prices, dividends, settlements: Tables of docs/data.md, as frames or files. Without them,
            splits and dividends are inferred from the quotes.
        scale: Divide the profit by the `spot`, the option's `price` or the `capital` |delta S - C|.
        spread_share: The share of the way from midpoint to ask or bid that each trade pays.
        start, end: The first and last day of purchase.
        moneyness: Buy only these strikes over spot, such as `(0.9, 1.1)`.
        days: Buy only these calendar days to expiry, such as `(20, 60)`.
        standard: Use only standard monthly contracts.
        select: Use only some underlyings, such as `{"underlying": ["AAPL", "MSFT"]}`.
        expect_dividends: Compute greeks from dividends that repeat the past ones, not from the
            table's later rows.
        vendor_greeks: Use the source's volatilities and greeks on the days that have any.
        max_bidless_ask: A zero bid under an ask above this share of the spot is no quote.
        grace_days: How late a month may start, and how long before the data's end an underlying
            must stop to count as delisted.
        jobs: Threads. The default is all cores.
        reading: Arguments of `read_quotes`, such as `rate` and `columns`.

    Raises:
        InputError: An input is wrong, or nothing is bought. The message names the cause.
    """
    strategy = Strategy(
        scale=scale,
        spread_share=spread_share,
        **purchase_days(start, end),
        moneyness=moneyness,
        days=days,
        standard=standard,
        expect_dividends=expect_dividends,
        vendor_greeks=vendor_greeks,
        max_bidless_ask=max_bidless_ask,
        grace_days=grace_days,
    )
    if unknown := reading.keys() - {field.name for field in fields(Given)}:
        raise InputError(f"hedged_returns has no argument {min(unknown)}.")
    tables, notes = {"prices": prices, "dividends": dividends, "settlements": settlements}, Notes()
    parts = return_parts(quotes, frequency, strategy, tables, Given(**reading), notes, select, jobs)
    returns = pd.concat(parts, ignore_index=True)
    returns.attrs[NOTES] = notes.sentences()
    return returns


def count_returns(returns: pd.DataFrame) -> pd.Series:
    """How many of the rows of `hedged_returns` met each event."""
    usable = returns["defect"].isna()
    events = {
        "Held over a dividend": returns["dividends"] > 0,
        "Held over a split": returns["splits"] > 0,
        "Held over a dividend or split that was inferred": returns["inferred"],
        "Marked at a carried volatility": returns["imputed_marks"] > 0,
        "Held over days without a close": returns["missed_days"] > 0,
    }
    has_return = returns["ret"].notna()
    closings = returns["closed_at"][usable].value_counts(sort=False)
    counts = {
        "Quotes bought": len(returns),
        "With a return": has_return.sum(),
        **returns["defect"].value_counts(sort=False).add_prefix("Unusable: "),
        **closings.rename(lambda how: how.capitalize() if ":" in how else f"Closed at {how}"),
        **{event: (met & has_return).sum() for event, met in events.items()},
    }
    return pd.Series(counts, name="count").rename_axis("event")


def purchase_days(start: Day, end: Day) -> dict[str, Any]:
    days = {"start": start or calendar.FIRST_DAY, "end": end or calendar.LAST_DAY}
    try:
        return {
            name: pd.Timestamp(datetime.datetime.fromisoformat(str(day)))
            for name, day in days.items()
        }
    except ValueError:
        raise InputError(f"Write start and end as YYYY-MM-DD, not {start} and {end}.") from None


def return_parts(
    quotes: QuoteSource,
    frequency: Frequency,
    strategy: Strategy,
    tables: Mapping[str, Table],
    given: Given,
    notes: Notes,
    select: Selection | None = None,
    jobs: int | None = None,
) -> Iterator[pd.DataFrame]:
    """The returns of one underlying after another, with only a few in memory at once."""
    from joblib import cpu_count  # Heeds a container's or scheduler's limit.

    if frequency not in get_args(Frequency):
        raise InputError(f"The frequency is daily or monthly, not {frequency!r}.")
    if jobs is not None and not (isinstance(jobs, int | np.integer) and jobs > 0):
        raise InputError(f"jobs is a number of threads, such as 4, not {jobs!r}.")
    threads, bought, refusals = jobs or cpu_count(), 0, list[str]()
    with (
        shelved(quotes, given, notes, strategy.start - EARLIER, strategy.end + LATER) as shelf,
        ThreadPoolExecutor(threads) as pool,
    ):
        names = _chosen(shelf.names, select, notes)
        rows_of = _tables_by_underlying(tables, shelf.names, given) if names else {}
        others_pay = any(len(rows["dividends"]) for rows in rows_of.values())

        def hold(name: str, own: Notes) -> pd.DataFrame:
            underlying = Asset(name, name in INDICES, others_pay=others_pay, **rows_of[name])
            holdings = Holdings(shelf.quotes(name, own), underlying, strategy, shelf.last_day)
            returns = holdings.returns(frequency)
            holdings.report(own)
            return returns

        waiting, running = deque(names), deque[tuple[str, Notes, Future]]()
        while waiting or running:
            while waiting and len(running) <= threads:
                name, own = waiting.popleft(), Notes()
                running.append((name, own, pool.submit(hold, name, own)))
            name, own, future = running.popleft()
            try:
                returns = future.result()
            except InputError as error:
                refusals.append(f"Left out {name}: {error}")
                notes.say(refusals[-1])
                continue
            notes.add(own)
            bought += len(returns)
            if len(returns):
                yield returns
    if refusals and not bought:
        raise NothingLeft(refusals)
    if not bought:
        raise NothingBought(
            "No option is bought. Check start, end, moneyness, days and standard. Monthly returns "
            "need quotes in the week after a monthly expiry. " + " ".join(notes.sentences())
        )


def _chosen(names: list[str], select: Selection | None, notes: Notes) -> list[str]:
    if select and names:
        chosen = selected(pd.DataFrame({"underlying": names}), select, ["underlying"])
        names = chosen["underlying"].tolist()
    for name in sorted(VOLATILITY_INDICES.intersection(names)):
        notes.say(f"Left out {name}, whose options cannot be hedged with its spot.")
    return [name for name in names if name not in VOLATILITY_INDICES]


def _tables_by_underlying(
    tables: Mapping[str, Table], names: list[str], given: Given
) -> dict[str, dict[str, pd.DataFrame]]:
    rows_of: dict[str, dict[str, pd.DataFrame]] = {name: {} for name in names}
    for table, source in tables.items():
        rows = side_table(table, source, names, given.date_order)
        rows = SCHEMAS[table].empty_table().to_pandas() if rows is None else rows
        places = rows.groupby("underlying").indices
        for name in names:
            rows_of[name][table] = rows.take(places.get(name, []))
    return rows_of
