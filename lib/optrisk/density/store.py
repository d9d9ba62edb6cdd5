"""Fit quotes piece by piece and write the densities, for the study."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa

from optrisk.density.columns import DENSITY_SCHEMA, FIRST_METRICS, METRIC_SCHEMA, SKIPPED_COLUMNS
from optrisk.density.fit import Fitted, fit_chains
from optrisk.density.method import Method
from optrisk.io.atomic import PathLike
from optrisk.io.storage import write_tables
from optrisk.market.tables import to_arrow

_FIRST_CURVES = pa.schema(list(DENSITY_SCHEMA)[: DENSITY_SCHEMA.get_field_index("cdf_low")])
_BOTH = pa.unify_schemas([FIRST_METRICS, _FIRST_CURVES, METRIC_SCHEMA, DENSITY_SCHEMA])


@dataclass
class Outcome:
    metrics: pd.DataFrame
    skipped: pd.DataFrame


def fit_and_write(
    pieces: Iterable[tuple[pd.DataFrame, pd.DataFrame | None]],
    methods: Sequence[tuple[Method, Mapping[str, Any]]],
    path: PathLike | None,
    *,
    with_metrics: bool = False,
    keep: Callable[[Fitted], Fitted] = lambda fitted: fitted,
    on_fit: Callable[[Fitted], object] = lambda fitted: None,
    **shared: Any,
) -> Outcome:
    """Fit each piece of quotes, with its dividends, by each method, with its options.

    Only one piece's densities are in memory at a time. `with_metrics` puts the metrics in the
    same file, and without a `path` there is no file. `keep` chooses the part of each fit that
    counts. `shared` are further arguments of `fit_chains`.
    """
    metrics, skipped = [], []

    def tables() -> Iterator[pa.Table]:
        for quotes, dividends in pieces:
            for method, options in methods:
                fitted = keep(fit_chains(quotes, method, dividends=dividends, **shared, **options))
                on_fit(fitted)
                metrics.append(fitted.metrics)
                skipped.append(fitted.skipped)
                if path is None:
                    continue
                if with_metrics:
                    schema = _with_columns(fitted.metrics.columns)
                    yield to_arrow(fitted.metrics.assign(**fitted.curves), schema)
                else:
                    yield to_arrow(fitted.densities, DENSITY_SCHEMA)

    declared = [name for method, _ in methods for name in method.columns]
    if path is None:
        next(tables(), None)  # It yields nothing, so this runs it to its end.
    else:
        write_tables(tables(), _with_columns(declared) if with_metrics else DENSITY_SCHEMA, path)
    return Outcome(
        pd.concat(metrics or [pd.DataFrame(columns=METRIC_SCHEMA.names)]),
        pd.concat(skipped or [pd.DataFrame(columns=SKIPPED_COLUMNS)]),
    )


def _with_columns(names: Iterable[str]) -> pa.Schema:
    return pa.schema([*_BOTH, *((name, pa.float64()) for name in names if name not in _BOTH.names)])
