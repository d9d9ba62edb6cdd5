"""A table as its arrays. Each step on a small frame costs more in pandas than the work itself."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from optrisk.io.categories import stack


class Rows:
    """Columns by name: NumPy arrays, or pandas arrays for text. None is changed in place."""

    def __init__(self, columns: dict[str, Any], index: pd.Index) -> None:
        self.columns, self.index = columns, index

    @classmethod
    def of(cls, table: "pd.DataFrame | Rows") -> "Rows":
        if isinstance(table, Rows):
            return table
        return cls({name: array_of(column) for name, column in table.items()}, table.index)

    @classmethod
    def stacked(cls, pieces: Sequence["Rows"]) -> "Rows":
        return pieces[0] if len(pieces) == 1 else cls.of(stack([rows.frame() for rows in pieces]))

    def __len__(self) -> int:
        return len(self.index)

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Any:
        return self.columns[name]

    def __setitem__(self, name: str, values: Any) -> None:
        self.columns[name] = np.full(len(self), values) if np.isscalar(values) else array_of(values)

    def pop(self, name: str) -> Any:
        return self.columns.pop(name)

    def assign(self, **columns: Any) -> "Rows":
        return Rows(self.columns | columns, self.index)

    def only(self, names: Sequence[str]) -> "Rows":
        """Those of these columns that there are."""
        return Rows({name: self.columns[name] for name in names if name in self}, self.index)

    def take(self, chosen: np.ndarray | slice) -> "Rows":
        """By positions, a mask or a slice."""
        if not isinstance(chosen, slice) and chosen.dtype == bool:
            if chosen.all():
                return self.assign()
            chosen = np.flatnonzero(chosen)
        columns = {name: values[chosen] for name, values in self.columns.items()}
        return Rows(columns, self.index[chosen])

    def renumbered(self) -> "Rows":
        return Rows(dict(self.columns), pd.RangeIndex(len(self)))

    def series(self, name: str) -> pd.Series:
        return pd.Series(self.columns[name], self.index, name=name, copy=False)

    def record(self, position: int) -> pd.Series:
        """The cells of one row that are not empty, as a frame would give them."""
        cells = {
            name: pd.Timestamp(cell) if isinstance(cell, np.datetime64) else cell
            for name, values in self.columns.items()
            if (cell := values[position]) == cell
        }
        values, names = np.array(list(cells.values()), object), _index(tuple(cells)).view()
        return pd.Series(values, names, object, self.index[position], copy=False)

    def frame(self) -> pd.DataFrame:
        """It shares the arrays."""
        return pd.DataFrame(self.columns, self.index, copy=False)


def array_of(column: Any) -> Any:
    """A series as `Rows` holds it. An array stays as it is."""
    if not isinstance(column, pd.Series):
        return column
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def comparable(column: Any) -> Any:
    """Values that are equal where the column's are, and quick to compare."""
    values = array_of(column)
    return values.codes if isinstance(values, pd.Categorical) else values


@lru_cache(maxsize=64)
def _index(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)
