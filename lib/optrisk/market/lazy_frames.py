"""Tables that stay plain arrays until someone asks for their frame."""

from collections.abc import Callable
from typing import TypeAlias, TypeVar

import pandas as pd

from optrisk.io.rows import Rows

Table: TypeAlias = pd.DataFrame | Rows
Holder = TypeVar("Holder")
MARKET_WORDS = ["caution", "fault"]  # Each is repeated for every quote, so they stay categorical.


def to_frame(table: Table) -> pd.DataFrame:
    """With text as strings, and with arrays of its own, so that it may be edited."""
    if not isinstance(table, Rows):
        return table
    texts = {
        name: values.categories.array.take(values.codes, allow_fill=True)
        for name, values in table.columns.items()
        if isinstance(values, pd.Categorical) and name not in MARKET_WORDS
    }
    return pd.DataFrame(table.columns | texts, table.index, copy=True)


class _LazyFrame:
    def __init__(self, name: str) -> None:
        self._name = name

    def __set__(self, holder: object, table: Table | Callable[[], Table]) -> None:
        vars(holder)[self._name] = table

    def __get__(self, holder: object, owner: type | None = None) -> pd.DataFrame:
        if holder is None:
            raise AttributeError(self._name)
        vars(holder)[self._name] = frame = to_frame(_table(holder, self._name))
        return frame


def lazy_frames(*names: str) -> Callable[[type[Holder]], type[Holder]]:
    """Above `@dataclass`. These frames may be given as `Rows` or by a function, and are built when
    they are first read."""

    def decorated(holder: type[Holder]) -> type[Holder]:
        for name in names:
            setattr(holder, name, _LazyFrame(name))
        return holder

    return decorated


def rows_of(holder: object, name: str) -> Rows:
    """The lazy frame of this name, without building it if it was given as `Rows`."""
    return Rows.of(_table(holder, name))


def _table(holder: object, name: str) -> Table:
    table = vars(holder)[name]
    return table() if callable(table) else table
