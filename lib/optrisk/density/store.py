"""The study's files of fits, which hold metrics and densities together."""

from collections.abc import Iterable, Iterator

import pandas as pd
import pyarrow as pa

from optrisk.density.columns import DENSITY_SCHEMA, FIRST_METRICS, METRIC_SCHEMA, SKIPPED_COLUMNS
from optrisk.density.fit import Fitted
from optrisk.density.method import Method
from optrisk.io.atomic import PathLike
from optrisk.io.storage import write_tables
from optrisk.market.tables import to_arrow

_FIRST_CURVES = pa.schema(list(DENSITY_SCHEMA)[: DENSITY_SCHEMA.get_field_index("cdf_low")])
_BOTH = pa.unify_schemas([FIRST_METRICS, _FIRST_CURVES, METRIC_SCHEMA, DENSITY_SCHEMA])


def write_fits(fits: Iterable[Fitted], method: Method, path: PathLike) -> pd.DataFrame:
    """Write each chain's metrics and curves, holding one piece at a time. Return the skipped."""
    skipped = []

    def tables() -> Iterator[pa.Table]:
        for fitted in fits:
            skipped.append(fitted.skipped)
            schema = _with_columns(fitted.metrics.columns)
            yield to_arrow(fitted.metrics.assign(**fitted.curves), schema)

    write_tables(tables(), _with_columns(method.columns), path)
    return pd.concat(skipped or [pd.DataFrame(columns=SKIPPED_COLUMNS)])


def _with_columns(names: Iterable[str]) -> pa.Schema:
    return pa.schema([*_BOTH, *((name, pa.float64()) for name in names if name not in _BOTH.names)])
