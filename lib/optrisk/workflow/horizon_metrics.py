"""The exhibits' metrics at the horizon, from stored fits that would not all fit in memory."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from optrisk.io.atomic import PathLike
from optrisk.io.storage import read_parquet
from optrisk.market.tables import stream_quotes
from optrisk.papers.density.panels.horizon import at_horizon
from optrisk.papers.density.panels.keys import KEYS

CHAINS_AT_ONCE = 5_000


def horizon_metrics(
    fits: Sequence[PathLike], dividends: Sequence[PathLike], **settings: Any
) -> pd.DataFrame:
    """`at_horizon`, from each year's file of `fits` and, if there are any, of `dividends`."""
    found = []
    for year, file in enumerate(fits):
        # The same two years of dividends as the fits had.
        paid = read_parquet(dividends[max(year - 1, 0) : year + 1]) if dividends else None
        schema = pq.read_schema(file)
        columns = [name for name in schema.names if not name.startswith(("pdf_", "cdf_"))]
        pieces = stream_quotes(file, columns, rows=CHAINS_AT_ONCE)
        found += [at_horizon(piece, paid, **settings) for piece in pieces]
    found = found or [at_horizon(schema.empty_table().to_pandas(), **settings)]
    return pd.concat(found).sort_values(KEYS, ignore_index=True)
