"""Rows that a user cannot correct in a vendor's table are dropped and counted."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd


class Dropped(Counter[str]):
    """How many rows each reason cost."""

    def unless(self, sound: pd.Series, rows: pd.DataFrame, reason: str) -> pd.DataFrame:
        """The `sound` rows."""
        self[reason] += int((~sound).sum())
        return rows[sound]

    def repeats(self, rows: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
        """`rows` sorted and unique by `keys`. Which is kept does not depend on their order."""
        rows = rows.sort_values([*keys, *rows.columns.drop(keys)], ignore_index=True)
        return self.unless(~rows.duplicated(keys), rows, "duplicate").reset_index(drop=True)

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(list((+self).items()), columns=["reason", "rows"])
