"""The keys that all the paper's panels share."""

import pandas as pd

KEYS = ["underlying", "date"]


def join(panel: pd.DataFrame, *others: pd.DataFrame) -> pd.DataFrame:
    """`panel` with the columns of `others`, matched by stock and date; it keeps all its rows."""
    for other in others:
        panel = panel.merge(other, how="left", on=KEYS, validate="many_to_one")
    return panel.sort_values(KEYS, ignore_index=True)
