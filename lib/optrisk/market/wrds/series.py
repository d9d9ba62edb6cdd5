"""The factors and VIX, from WRDS's copies of them."""

import pandas as pd

from optrisk.errors import InputError
from optrisk.market.tables import SERIES_COLUMNS
from optrisk.market.wrds.catalogue import NEEDS
from optrisk.market.wrds.dropped import Dropped
from optrisk.market.wrds.raw import RawTables

MAX_DAILY_RETURN = 0.5


def series_table(name: str, raw: RawTables, years: list[int], dropped: Dropped) -> pd.DataFrame:
    (table,), columns = NEEDS[name], SERIES_COLUMNS[name]
    rows = raw.read(table, *years)[["date", *columns]]
    rows = dropped.unless((rows[columns] > -99).all(axis=1), rows, "no value")
    rows = dropped.repeats(rows, ["date"])
    if rows.empty or rows["date"].diff().median() > pd.Timedelta(days=4):
        raise InputError(f"{table} has no daily rows for {min(years)} to {max(years)}.")
    if name != "vix" and rows[columns].abs().max().max() > MAX_DAILY_RETURN:
        raise InputError(
            f"{table} seems to be in percent, but WRDS's copy should hold decimals. "
            "Export it as WRDS has it, or add factors and momentum to wrds.without."
        )
    return rows
