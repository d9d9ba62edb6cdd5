"""Tables that stay plain arrays until someone asks for their frame."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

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


class LazyFrame:
    """A dataclass's frame. It may be given as `Rows` or as a function, and is built when read."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __set__(self, holder: object, table: Table | Callable[[], pd.DataFrame]) -> None:
        vars(holder)[self._name] = table

    def __get__(self, holder: object, owner: type | None = None) -> pd.DataFrame:
        if holder is None:
            raise AttributeError(self._name)
        table = vars(holder)[self._name]
        vars(holder)[self._name] = frame = table() if callable(table) else to_frame(table)
        return frame


def lazy_frames(holder: type[Holder]) -> type[Holder]:
    """Above `@dataclass`, this makes each field that is annotated as a `LazyFrame` one."""
    for name, kind in holder.__annotations__.items():
        if kind is LazyFrame:
            setattr(holder, name, LazyFrame(name))
    return holder


def rows_of(holder: Any, name: str) -> Rows:
    """The `LazyFrame` of this name, without building it if it was given as `Rows`."""
    table = vars(holder)[name]
    return table if isinstance(table, Rows) else Rows.of(getattr(holder, name))
