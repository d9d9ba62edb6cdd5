"""On which days each underlying's options traded, and so which stocks are active (App. B)."""

import numpy as np
import pandas as pd

from optrisk.io.atomic import PathLike
from optrisk.market.tables import SCHEMAS, stream_quotes

DAY_KEYS = ["underlying", "date"]
TRAILING_YEAR = "365D"


def daily_activity(quotes_file: PathLike) -> pd.DataFrame:
    """`underlying, date, spot, traded`. Where volume is unknown, a quoted day counts as traded."""
    columns = [*DAY_KEYS, "spot", "volume"]
    empty = SCHEMAS["quotes"].empty_table().select(columns).to_pandas()
    days = [_summarise(quotes) for quotes in stream_quotes(quotes_file, columns)]
    return pd.concat(days or [_summarise(empty)], ignore_index=True)


def _summarise(quotes: pd.DataFrame) -> pd.DataFrame:
    groups = quotes.groupby(DAY_KEYS, sort=False)
    return pd.DataFrame(
        {"spot": groups["spot"].median(), "traded": groups["volume"].max() != 0}
    ).reset_index()


def trailing_traded_share(activity: pd.DataFrame) -> np.ndarray:
    """For each row, the share of the past year's days on which the underlying's options traded.

    Days count from the underlying's first, and only those on which the source has any quotes:
    a gap in the whole source is no sign of an inactive stock.
    """
    traded = activity.astype({"traded": float}).pivot(
        index="date", columns="underlying", values="traded"
    )
    since_first = traded.fillna(0.0).where(traded.notna().cummax())
    share = since_first.rolling(TRAILING_YEAR).sum() / since_first.rolling(TRAILING_YEAR).count()
    rows = share.index.get_indexer(activity["date"])
    return share.to_numpy()[rows, share.columns.get_indexer(activity["underlying"])]


def traded_days_in_year(activity: pd.DataFrame) -> np.ndarray:
    """For each row, the days with trades in its calendar year. This looks ahead."""
    groups = activity.groupby([activity["underlying"], activity["date"].dt.year])
    return groups["traded"].transform("sum").to_numpy()
