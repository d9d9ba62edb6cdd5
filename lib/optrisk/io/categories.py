"""Columns as codes into their few distinct values, so that Python sees each value once.

The code -1 is an empty cell.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa


def distinct(array: pa.Array) -> tuple[np.ndarray, list[str]]:
    """Each cell's code, and the text of each code."""
    if pa.types.is_nested(array.type):
        array = pa.array([str(cell) for cell in array.to_pylist()])
    encoded = array.dictionary_encode()
    codes = encoded.indices.cast(pa.int32())
    if codes.null_count:
        codes = codes.fill_null(-1)
    return codes.to_numpy(), [_text(cell) for cell in encoded.dictionary.to_pylist()]


def spread(values: Sequence[Any], codes: np.ndarray, dtype: str) -> np.ndarray:
    """`values[codes]`."""
    return np.array([*values, None], dtype=dtype)[codes]


def labels(values: Sequence[str | None], codes: np.ndarray) -> pd.Categorical:
    """`values[codes]` as a categorical whose categories are sorted."""
    names = sorted({value for value in values if value is not None})
    rank: dict[str | None, int] = {name: position for position, name in enumerate(names)}
    ranks = [rank.get(value, -1) for value in (*values, None)]
    narrow = np.array(ranks, dtype=np.min_scalar_type(-len(ranks) - 1))
    return pd.Categorical.from_codes(
        narrow[codes], dtype=_categorical(tuple(names)), validate=False
    )


def constant(label: str | None, rows: int) -> pd.Categorical:
    return labels([label], np.zeros(rows, dtype=np.int8))


def mapped(column: pd.Categorical, function: Callable[[str], str]) -> pd.Categorical:
    return labels(list(map(function, names_of(column))), column.codes)


def names_of(column: pd.Categorical) -> list[str]:
    return column.categories.tolist()


def stack(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One frame from many. Categoricals stay so, with sorted categories."""
    names: dict[str, set[str]] = {}
    for frame in frames:
        for name, dtype in frame.dtypes.items():
            if isinstance(dtype, pd.CategoricalDtype):
                names.setdefault(name, set()).update(dtype.categories.tolist())
    ordered = {name: sorted(found) for name, found in names.items()}
    aligned = [frame.copy(deep=False) for frame in frames]
    for frame in aligned:
        for name, categories in ordered.items():
            if name in frame and frame[name].array.categories.tolist() != categories:
                frame[name] = frame[name].array.set_categories(
                    _categorical(tuple(categories)).categories
                )
    return pd.concat(aligned) if len(aligned) > 1 else aligned[0]


@lru_cache(maxsize=64)
def _categorical(names: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(names, dtype="str"))


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))  # Identifiers often arrive as floats.
    return "" if cell is None else str(cell)
