"""`read_quotes` for users: files or a frame in, a checked frame out."""

import datetime
import os
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import pandas as pd

from optrisk.errors import InputError
from optrisk.io.atomic import PathLike
from optrisk.io.cells import DateOrder
from optrisk.market.reading import quotes as reader
from optrisk.market.reading.given import Given, PremiumUnit
from optrisk.market.reading.selection import Selection, selected
from optrisk.market.tables import CHAIN_KEYS

QuoteSource: TypeAlias = pd.DataFrame | PathLike | Iterable[PathLike]
NOTES = "optrisk_notes"  # In a frame's `attrs`.


def read_quotes(
    source: QuoteSource,
    *,
    spot: float | None = None,
    rate: float | None = None,
    date: str | datetime.date | None = None,
    expiry: str | datetime.date | None = None,
    time: str | None = None,
    type: str | None = None,
    style: str | None = None,
    dividend_yield: float | None = None,
    underlying: str | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    premium_in: PremiumUnit | None = None,
    encoding: str | None = None,
    select: Selection | None = None,
) -> pd.DataFrame:
    """The quotes of a file, several files or a frame, in any layout of docs/data.md.

    The result has a row for each contract and day, and may be filtered, edited or reordered.
    `attrs["optrisk_notes"]` says what was recognised, assumed or left out.

    Args:
        spot, rate, date, expiry, time, type, style, dividend_yield, underlying: Values for what the
            source lacks.
        columns: The source's headers for any of our columns, such as `{"strike": "Basispreis"}`.
        date_order: `dmy`, `mdy` or `ymd`, for dates such as 01/02/24.
        premium_in: `underlying` if prices are in units of the underlying, such as coins.
        encoding: That of text files which are not UTF-8, such as `cp1252`.
        select: Keep only these, such as `{"underlying": ["AAPL", "MSFT"], "date": "2025-05-12"}`.

    Raises:
        InputError: The source is wrong. The message names the place and the cause.
    """
    given = Given(
        spot=spot,
        rate=rate,
        date=date,
        expiry=expiry,
        time=time,
        type=type,
        style=style,
        dividend_yield=dividend_yield,
        underlying=underlying,
        columns=columns or {},
        date_order=date_order,
        premium_in=premium_in,
        encoding=encoding,
    )
    read = quotes_from(source, given, select)
    read.quotes.attrs[NOTES] = read.notes
    return read.quotes


def quotes_from(source: QuoteSource, given: Given, select: Selection | None) -> reader.QuoteFile:
    """A frame is always checked again, since it may have been edited."""
    if isinstance(source, pd.DataFrame):
        levels = [name for name in source.index.names if name is not None and name not in source]
        read = reader.tidy_quotes(source.reset_index(levels) if levels else source, given)
        read.notes = list(dict.fromkeys([*source.attrs.get(NOTES, ()), *read.notes]))
    else:
        is_many = isinstance(source, Iterable) and not isinstance(source, str)
        paths: list = list(source) if is_many else [source]  # type: ignore[arg-type]
        if not all(isinstance(path, str | os.PathLike) for path in paths):
            raise InputError("Give the quotes as a pandas frame, a path or a list of paths.")
        read = reader.read_quotes(paths, given)
    if select:
        read.quotes = selected(read.quotes, select, CHAIN_KEYS).reset_index(drop=True)
    return read
