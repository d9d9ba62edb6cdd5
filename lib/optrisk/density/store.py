"""The study's files of fits, which hold metrics and densities together."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from optrisk.arrays import Floats
from optrisk.density.columns import DENSITY_SCHEMA, FIRST_METRICS, METRIC_SCHEMA, SKIPPED_COLUMNS
from optrisk.density.fit import Fitted
from optrisk.density.method import Method
from optrisk.io.atomic import PathLike
from optrisk.io.precision import packed, rounded
from optrisk.io.storage import write_tables
from optrisk.market.tables import to_arrow

_FIRST_CURVES = pa.schema(list(DENSITY_SCHEMA)[: DENSITY_SCHEMA.get_field_index("cdf_low")])
_BOTH = pa.unify_schemas([FIRST_METRICS, _FIRST_CURVES, METRIC_SCHEMA, DENSITY_SCHEMA])
# Curves are stored to these binary digits, and `x` to these of the way to its nearest neighbour.
BITS = {"x": 10, "pdf": 13, "pdf_low": 9, "pdf_high": 9}


def write_fits(fits: Iterable[Fitted], method: Method, path: PathLike) -> pd.DataFrame:
    """Write each chain's metrics and curves, holding one piece at a time. Return the skipped."""
    skipped = []

    def tables() -> Iterator[pa.Table]:
        for fitted in fits:
            skipped.append(fitted.skipped)
            schema = _with_columns(fitted.metrics.columns)
            curves = {name: _shortened(name, rows) for name, rows in fitted.curves.items()}
            yield to_arrow(fitted.metrics.assign(**curves), schema)

    write_tables(tables(), _with_columns(method.columns), path)
    return pd.concat(skipped or [pd.DataFrame(columns=SKIPPED_COLUMNS)])


def _with_columns(names: Iterable[str]) -> pa.Schema:
    further = [(name, pa.float64()) for name in names if name not in _BOTH.names]
    return packed(pa.schema([*_BOTH, *further]), BITS)


def _shortened(name: str, rows: list[Floats]) -> list[Floats]:
    if name not in BITS or not rows:
        return rows
    values, ends = np.concatenate(rows), np.cumsum([len(row) for row in rows])[:-1]
    if name != "x":
        return np.split(rounded(values, BITS[name]), ends)
    gaps = np.diff(values, prepend=-np.inf, append=np.inf)
    gaps[ends] = np.inf
    exponent = np.frexp(np.minimum(gaps[:-1], gaps[1:]))[1] - 1 - BITS[name]
    return np.split(np.ldexp(np.rint(np.ldexp(values, -exponent)), exponent), ends)
