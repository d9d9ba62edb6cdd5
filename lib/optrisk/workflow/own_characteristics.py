"""The file of the setting stock_options.characteristics."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from optrisk.errors import InputError
from optrisk.io.atomic import PathLike
from optrisk.io.cells import DateOrder
from optrisk.io.table import read_table
from optrisk.market.activity import DAY_KEYS
from optrisk.market.reading.stock_tables import COLUMNS, unique_rows


def read_characteristics(
    path: PathLike, underlyings: Collection[str], date_order: DateOrder | None = None
) -> pd.DataFrame:
    """`underlying, date` and every other column as a number. Some must be of `underlyings`."""
    keys = [column for column in COLUMNS["prices"] if column.name in DAY_KEYS]
    rows = read_table(path, keys, "number", date_order)
    names = rows.columns.drop(DAY_KEYS)
    if names.empty:
        raise InputError(f"{path} has no characteristic. Add a column beside underlying and date.")
    for name in names:
        if np.isinf(rows[name]).any():
            raise InputError(f"{path}: {name} has an infinite value. Leave such a cell empty.")
    if len(underlyings) and not rows["underlying"].isin(underlyings).any():
        raise InputError(
            f"{path} has none of the study's stocks, such as {min(underlyings)}, but others, such "
            f"as {rows['underlying'].iloc[0]}. Use the tickers of the quotes."
        )
    return unique_rows(rows, DAY_KEYS, str(path))
