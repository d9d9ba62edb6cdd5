"""Fit a year of the study's chains, in bounded memory."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from optrisk.atomic import PathLike
from optrisk.density.fit import DENSITY_SCHEMA, METRIC_SCHEMA, SKIPPED_COLUMNS, fit_chains
from optrisk.market.dividends import expected_dividends
from optrisk.market.tables import stream_quotes, to_arrow
from optrisk.storage import parquet_writer

SCHEMA = pa.unify_schemas([METRIC_SCHEMA, DENSITY_SCHEMA])


def write_densities(
    chains_file: PathLike,
    path: PathLike,
    *,
    paid: pd.DataFrame | None,
    method: str,
    shard: int,
    shards: int,
    **options: Any,
) -> pd.DataFrame:
    """Write the metrics and densities of one of `shards` runs of dates. Return the failures."""
    batches = pq.ParquetFile(chains_file).iter_batches(columns=["date"])
    dates = sorted({date for batch in batches for date in pc.unique(batch["date"]).to_pylist()})
    share = pd.DatetimeIndex(np.array_split(np.array(dates, dtype="M8[us]"), shards)[shard])
    skipped = []
    with parquet_writer(path, SCHEMA) as writer:
        for quotes in stream_quotes(chains_file, dates=share, rows=200_000):
            quotes = quotes[quotes["fit"]]
            dividends = None if paid is None else expected_dividends(paid, quotes)
            fitted = fit_chains(quotes, method, filters=None, dividends=dividends, **options)
            writer.write_table(to_arrow(fitted.metrics.assign(**fitted.curves), SCHEMA))
            skipped.append(fitted.skipped)
    return pd.concat(skipped) if skipped else pd.DataFrame(columns=SKIPPED_COLUMNS)
