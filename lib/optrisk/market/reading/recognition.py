"""Which layout a table has, and so which of its columns are ours."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np

from optrisk.errors import InputError
from optrisk.io import cells
from optrisk.io.table import Column, InputTable
from optrisk.market.reading import labels
from optrisk.market.reading.layouts import COMMON, LAYOUTS, OPTIONMETRICS, SIDED, SIDES, Layout
from optrisk.market.tables import VENDOR_GREEKS

MAPPING_FIX = "If it has another name, give --column OURS=THEIRS (in a study, files.columns)."
STANDARD = "standard"
# Columns of written times, best first, and the hours that they give.
TIMES = dict.fromkeys(["quote_time", "date_time", "timestamp"], "quote_hour")
TIMES["expiry_time"] = "expiry_hour"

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
        Column("type", "label", parse=labels.option_type),
        Column("style", "label", parse=labels.exercise_style),
        Column("settlement", "label", parse=labels.settlement_time),
        *(Column(f"{side}contract_id", "text") for side in ("", "call_", "put_")),
    )
}


def recognise(table: InputTable, mapping: Mapping[str, str]) -> tuple[Layout, list[Column]]:
    """The table's layout and the columns to read. A user's `mapping` overrides the layout's."""
    layout = next(layout for layout in LAYOUTS if all(map(table.has, layout.signature)))
    if layout is OPTIONMETRICS and "strike" not in mapping:
        raise InputError(
            f"{table.name} is an OptionMetrics export: its strikes are times 1000, and prices and "
            "rates come in other tables. Put it in a folder with the exports of those, and name "
            "the folder as files.wrds_exports in a study (see docs/wrds.md)."
        )
    for ours, theirs in mapping.items():
        if ours not in COMMON and ours not in VENDOR_GREEKS:
            raise InputError(f"'{ours}' is not one of our columns: {', '.join(COMMON)}.")
        if table.find(theirs) is None:
            raise table.lacks([f"'{theirs}', which was given as {ours}"])
    spellings = {**COMMON, **layout.columns, **{ours: (name,) for ours, name in mapping.items()}}
    spellings |= {STANDARD: tuple(layout.standard)}
    taken = {table.find(theirs) for theirs in mapping.values()}

    def is_there(name: str) -> bool:
        position = table.find(*spellings[name])
        return position is not None and (name in mapping or position not in taken)

    sided = [f"{side}_{name}" for side in SIDES for name in SIDED]
    is_side_by_side = all(
        any(is_there(f"{side}_{name}") for name in ("bid", "price")) for side in SIDES
    )
    unread = {*SIDED, "type"} if is_side_by_side else set(sided)
    for prefix in [f"{side}_" for side in SIDES] if is_side_by_side else [""]:
        unread |= _unused_prices(table, prefix, is_there, mapping)
    if is_side_by_side or is_there("contract_id"):
        unread.add("symbol")
    kinds = {**_KINDS, STANDARD: Column(STANDARD, "label")}
    columns = [
        replace(kinds.get(name) or Column(name), spellings=headers)
        for name, headers in spellings.items()
        if name not in unread and is_there(name)
    ]
    dates = [column for column in columns if column.kind == "date"]
    return layout, columns + [
        Column(f"{c.name}_time", "label", c.spellings, parse=labels.hour) for c in dates
    ]


def title_values(table: InputTable, layout: Layout) -> dict[str, Any]:
    """What the file's name and the lines above its header say."""
    title = "\n".join([PurePath(table.name).name, *("\t".join(row) for row in table.title)])
    values: dict[str, Any] = {"quote_hour": layout.hour} if layout.hour else {}
    for name, pattern in layout.title.items():
        if match := re.search(pattern, title, re.MULTILINE | re.IGNORECASE):
            try:
                if name == "date":
                    values[name] = np.datetime64(cells.day(match[1]), "us")
                elif name == "quote_hour":
                    values |= {name: float(hour)} if (hour := labels.hour(match[1])) else {}
                elif name == "spot":
                    values[name] = cells.number(match[1], None)
                else:
                    values[name] = match[1].upper()
            except ValueError:
                continue  # Then the file lacks it, and the message for that names the flag.
    return values


def _unused_prices(
    table: InputTable, prefix: str, is_there: Callable[[str], bool], mapping: Mapping[str, str]
) -> set[str]:
    """Bid and ask go before a single price, unless the user mapped that."""
    bid, ask, price = (prefix + name for name in ("bid", "ask", "price"))
    if price in mapping and bid not in mapping:
        return {bid, ask}
    missing = [name for name in (bid, ask) if not is_there(name)]
    if not missing:
        return {price}
    if len(missing) == 1 or not is_there(price):
        raise table.lacks(missing, MAPPING_FIX)
    return set()
