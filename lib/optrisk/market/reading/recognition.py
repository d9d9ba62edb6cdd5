"""Which layout a table has, and so which of its columns are ours."""

import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePath
from typing import Any

import numpy as np

from optrisk.errors import InputError
from optrisk.io import cells
from optrisk.io.source import Source
from optrisk.io.table import Column, InputTable
from optrisk.market.reading import labels
from optrisk.market.reading.layouts import COMMON, HEADING, LAYOUTS, SIDED, SIDES, SURFACE, Layout
from optrisk.market.tables import VENDOR_GREEKS

MAPPING_FIX = "If it has another name, give --column OURS=THEIRS (in a study, files.columns)."
_NO_PRICES = (
    "One price will do for both bid and ask, or else an implied volatility: name its "
    "column with --column price=HEADER or --column volatility=HEADER (in a study, files.columns)."
)
STANDARD = "standard"
# Columns of written times, best first, and the hours that they give.
TIMES = dict.fromkeys(["quote_time", "date_time", "timestamp"], "quote_hour")
TIMES["expiry_time"] = "expiry_hour"

_PREFIXES = ("", *(f"{side}_" for side in SIDES))
# No density needs these, so they never refuse a file.
_DISPENSABLE = {prefix + name for prefix in _PREFIXES for name in ("volume", "open_interest")}
_DISPENSABLE |= {"symbol", "timestamp", "premium", *VENDOR_GREEKS} - {"delta"}
_MAY_BE_IGNORED = {"style", "settlement", "spot", "rate", "dividend_yield", "expiry_hour"}

_KINDS = {
    column.name: column
    for column in (
        Column("underlying", "label", parse=labels.ticker),
        Column("symbol", "label"),
        Column("root", "label", parse=lambda cell: cells.text(cell.upper())),
        Column("date", "date"),
        Column("expiry", "date"),
        Column("quote_time", "label", parse=labels.hour),
        Column("timestamp", "label", parse=labels.timestamp),
        Column("type", "label", parse=labels.contract_type),
        Column("strike", marks="CPcp"),
        *(Column(f"{side}price", marks="s") for side in _PREFIXES),  # Barchart's settlement.
        Column("style", "label", parse=labels.exercise_style),
        Column("settlement", "label", parse=labels.settlement_time),
        *(Column(f"{side}contract_id", "text") for side in _PREFIXES),
        Column(STANDARD, "label"),
    )
}


def recognise(table: InputTable, mapping: Mapping[str, str]) -> tuple[Layout, list[Column]]:
    """The table's layout and the columns to read.

    A user's `mapping` overrides the layout's headers. An empty header leaves our column unread.
    """
    if _layout_of(table).has_headings:
        table.read_headings(HEADING)
    return _recognised(table.name, tuple(table.header), tuple(mapping.items()))


def _layout_of(table: InputTable) -> Layout:
    return next(layout for layout in LAYOUTS if all(map(table.has, layout.signature)))


@lru_cache(maxsize=16)  # A loop over chains meets the same header each time.
def _recognised(
    origin: str, header: tuple[str, ...], mapped: tuple[tuple[str, str], ...]
) -> tuple[Layout, list[Column]]:
    table, mapping = InputTable(Source(origin, header)), dict(mapped)
    layout = _layout_of(table)
    if "strike" in mapping:
        layout = replace(layout, strike_unit=1.0)
    for ours, theirs in mapping.items():
        if ours not in (*COMMON, *SURFACE, *VENDOR_GREEKS):
            names = ", ".join([*COMMON, *SURFACE])
            raise InputError(f"'{ours}' is not one of our columns: {names}.")
        if theirs and table.find(theirs) is None:
            raise table.lacks([f"'{theirs}', which was given as {ours}"])
    own = {**layout.columns, **{ours: (name,) if name else () for ours, name in mapping.items()}}
    spellings = {**COMMON, **SURFACE, **own, STANDARD: tuple(layout.standard)}
    taken = {table.find(theirs) for ours, theirs in mapping.items() if theirs}
    if "implied_vol" in mapping and "volatility" not in mapping:
        spellings["volatility"] = spellings["implied_vol"]
        taken.discard(table.find(*spellings["volatility"]))

    def is_there(name: str) -> bool:
        try:
            position = table.find(*spellings[name])
        except InputError:
            if name in _DISPENSABLE:
                return False
            raise
        return position is not None and (name in mapping or position not in taken)

    sided = [f"{side}_{name}" for side in SIDES for name in SIDED]
    is_side_by_side = all(
        any(is_there(f"{side}_{name}") for name in ("bid", "price", "volatility")) for side in SIDES
    )
    unread = {*SIDED, "type"} if is_side_by_side else set(sided)
    prefixes = _PREFIXES[1:] if is_side_by_side else _PREFIXES[:1]
    for prefix in prefixes:
        unread |= _unused_prices(table, prefix, is_there, mapping)
    is_surface = f"{prefixes[0]}volatility" not in unread
    if not is_surface:
        unread |= set(SURFACE) - set(own)
    if is_side_by_side or is_there("contract_id"):
        unread.add("symbol")
    columns = [
        replace(
            kind := _KINDS.get(name) or Column(name),
            spellings=headers,
            parse=layout.parsers.get(name, kind.parse),
            lenient=name in _DISPENSABLE or (name == "delta" and not is_surface),
            way_out=f"; or ignore it with --column {name}=" if name in _MAY_BE_IGNORED else "",
        )
        for name, headers in spellings.items()
        if name not in unread and is_there(name)
    ]
    if "type" not in unread and not is_there("type") and is_there("strike"):
        columns.append(Column("type", "label", spellings["strike"], parse=labels.type_after_strike))
    dates = [column for column in columns if column.kind == "date"]
    return layout, columns + [
        Column(f"{c.name}_time", "label", c.spellings, parse=labels.hour) for c in dates
    ]


def price_fix(table: InputTable, layout: Layout) -> str:
    """How to use the table's single prices, when its bids are of no use."""
    spellings = {**COMMON, **layout.columns}
    flags = [
        f"--column {name}={shlex.quote(table.header[at] + ''.join(found.partition('#')[1:]))}"
        for name in (f"{prefix}price" for prefix in _PREFIXES)
        if (found := next(filter(table.has, spellings[name]), ""))
        and (at := table.find(found if "#" in found else f"{found}#1")) is not None
    ]
    fix = " ".join(flags[-2:]) or "--column price=HEADER"
    return f"One price will do for both bid and ask: give {fix} (in a study, files.columns)."


def title_values(table: InputTable, layout: Layout) -> dict[str, Any]:
    """What the file's name and the lines above its header say."""
    title = "\n".join([PurePath(table.name).name, *("\t".join(row) for row in table.title)])
    values = dict(layout.values)
    for name, pattern in layout.title.items():
        if match := re.search(pattern, title, re.MULTILINE | re.IGNORECASE):
            try:
                if name in ("date", "expiry"):
                    values[name] = np.datetime64(cells.day(match[1]), "us")
                elif name in ("quote_hour", "moment", "utc", "month_first"):
                    written = match[1] + ("Z" if name == "utc" else "")
                    order: cells.DateOrder | None = "mdy" if name == "month_first" else None
                    if name != "quote_hour" and (date := cells.day(written, order)):
                        values["date"] = np.datetime64(date, "us")
                    values |= {"quote_hour": float(hour)} if (hour := labels.hour(written)) else {}
                elif name == "spot":
                    values[name] = cells.number(
                        match[1], "." if "." in match[1] and "," not in match[1] else None
                    )
                else:
                    values[name] = match[1].upper()
            except (ValueError, cells.OrderNeeded):
                continue  # Then the file lacks it, and the message for that names the flag.
    return {name: value for name, value in values.items() if value is not None}


def _unused_prices(
    table: InputTable, prefix: str, is_there: Callable[[str], bool], mapping: Mapping[str, str]
) -> set[str]:
    """Bid and ask go before a single price, and that before a volatility, unless one is mapped."""
    bid, ask, price, volatility = (prefix + name for name in ("bid", "ask", "price", "volatility"))
    for name in (price, volatility):
        if mapping.get(name) and not mapping.get(bid):
            return {bid, ask, price, volatility} - {name}
    missing = [name for name in (bid, ask) if not is_there(name)]
    if not missing:
        return {price, volatility}
    if len(missing) == 2 and (name := next(filter(is_there, (price, volatility)), "")):
        return {price, volatility} - {name}
    raise table.lacks(missing, f"{MAPPING_FIX} {_NO_PRICES}")
