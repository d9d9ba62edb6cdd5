"""The rows that have given keys, as `--select` and its keywords name them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from optrisk.errors import InputError
from optrisk.io import cells
from optrisk.market.reading.labels import ticker

Selection = Mapping[str, Any]
_VALUES_NAMED = 6


def selected(rows: pd.DataFrame, selection: Selection, keys: Sequence[str]) -> pd.DataFrame:
    """Each of `keys` may have a value or a list of them. Dates may be a range, FIRST..LAST."""
    if not isinstance(selection, Mapping):
        raise InputError(f"Select by keys, as in {{'underlying': 'SPX'}}, not by {selection!r}.")
    for key, wanted in selection.items():
        if key not in keys:
            raise InputError(f"{key!r} is not a key. Select by {', '.join(keys)}.")
        if wanted is None:
            continue
        values = list(wanted) if pd.api.types.is_list_like(wanted) else [wanted]
        column, is_chosen = rows[key], np.zeros(len(rows), dtype=bool)
        for value in values:
            is_chosen |= (found := _matches(column, key, value).to_numpy())
            # A list of dates may well hold a holiday, but an unknown name is a slip.
            if column.dtype.kind != "M" and not found.any():
                raise _absent(column, key, value)
        if not is_chosen.any():
            raise _absent(column, key, values[0] if values else "among none")
        rows = rows[is_chosen]
    return rows


def listed(column: pd.Series) -> str:
    """The distinct values, or the first few and the last."""
    distinct = column.drop_duplicates().sort_values()
    names = (distinct.map("{:g}".format) if distinct.dtype.kind == "f" else distinct).astype(str)
    shown = names.tolist()
    if len(shown) > _VALUES_NAMED:
        shown[_VALUES_NAMED - 1 : -1] = ["..."]
    return ", ".join(shown)


def _matches(column: pd.Series, key: str, value: Any) -> pd.Series:
    text = str(value)
    try:
        if column.dtype.kind == "M":
            first, dots, last = text.partition("..")
            start = pd.Timestamp(cells.day(first) or "1700")
            return column.between(start, pd.Timestamp(cells.day(last) or "2200") if dots else start)
        if column.dtype.kind == "f":
            return column == float(text)
    except (ValueError, cells.OrderNeeded):
        form = "YYYY-MM-DD, or FIRST..LAST" if column.dtype.kind == "M" else "a number"
        raise InputError(f"Cannot select the {key} '{text}'. Write it as {form}.") from None
    if (is_exact := column == text).any():
        return is_exact
    name = ((ticker(text) or text) if key == "underlying" else text).upper()
    return column.isin([each for each in column.dropna().unique() if each.upper() == name])


def _absent(column: pd.Series, key: str, value: Any) -> InputError:
    return InputError(f"Nothing has the {key} {value}. Choose from {listed(column)}.")
