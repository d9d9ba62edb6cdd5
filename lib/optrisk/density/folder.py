"""The output folder of `optrisk rnd`: every chain by every method, fitted or explained."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from optrisk.density.columns import DAY_KEYS, EVENT_COLUMNS, HORIZON_DENSITY_SCHEMA, HORIZON_KEYS
from optrisk.density.fit import Fitted, batch_cuts
from optrisk.density.folder_files import PICTURE, RND_FILES
from optrisk.density.horizons import Horizons, at_horizons
from optrisk.density.method import Method
from optrisk.density.reasons import commonest
from optrisk.density.result import Density
from optrisk.density.store import Outcome, fit_and_write
from optrisk.errors import FitError
from optrisk.io.atomic import atomic
from optrisk.io.storage import parquet_writer, write_csv
from optrisk.market.reading.given import Notes
from optrisk.market.tables import CHAIN_KEYS, chain_starts, to_arrow
from optrisk.options.day import with_market

MAX_CHAINS_DRAWN = 12
CHAINS_AT_ONCE = 10_000  # Bounds the densities held in memory.


def write_rnd_folder(
    quotes: pd.DataFrame,
    folder: Path,
    methods: Sequence[tuple[Method, Mapping[str, Any]]],
    dividends: pd.DataFrame | None,
    futures: bool,
    notes: Notes,
    *,
    horizons: Sequence[float] = (),
    earnings: pd.DataFrame | None = None,
    tail_level: float = 0.1,
    **shared: Any,
) -> Outcome:
    """Fit `methods`, each with its options. Earlier files stay until all new ones are whole.

    `notes` is told what the day's market infers or replaces.
    """
    starts = chain_starts(quotes)
    pieces = (
        (with_market(piece, dividends, futures=futures, notes=notes), dividends)
        for piece in _whole_days(quotes, starts, CHAINS_AT_ONCE // (1 + len(horizons) // 4))
    )
    terms: dict[str, Any] = {"earnings": earnings, "tail_level": tail_level}
    drawn, surfaces = list[Fitted](), list[Horizons]()
    with RND_FILES.replacing(folder) as new, ExitStack() as files:
        if horizons:
            writer = files.enter_context(
                parquet_writer(new / "horizons.parquet", HORIZON_DENSITY_SCHEMA)
            )

        def on_fit(fitted: Fitted) -> None:
            if len(starts) - 1 <= MAX_CHAINS_DRAWN and len(fitted.densities):
                drawn.append(fitted)
            if horizons or earnings is not None:
                found = at_horizons(
                    fitted.metrics, fitted.curves, horizons, dividends=dividends, **terms
                )
                if horizons:
                    writer.write_table(to_arrow(found.densities, HORIZON_DENSITY_SCHEMA))
                surfaces.append(replace(found, curves={}))

        outcome = fit_and_write(
            pieces, methods, new / "densities.parquet", on_fit=on_fit, **terms, **shared
        )
        files.close()
        if outcome.metrics.empty:
            why = commonest(Counter(outcome.skipped["reason"]))
            raise FitError(f"No chain was fitted, so nothing was written. Skipped, by reason:{why}")
        outcome.metrics = _sorted([outcome.metrics], CHAIN_KEYS)
        outcome.skipped = _sorted([outcome.skipped], CHAIN_KEYS)
        if horizons:
            outcome.horizons = _sorted([one.metrics for one in surfaces], HORIZON_KEYS[:-1])
            missed = _sorted([one.skipped for one in surfaces], HORIZON_KEYS[:-1])
            outcome.skipped = pd.concat([outcome.skipped, missed], ignore_index=True)
        if earnings is not None:
            outcome.events = _sorted([one.events for one in surfaces], EVENT_COLUMNS[:3])
        for name in ("metrics", "skipped", "horizons", "events"):
            if (table := getattr(outcome, name)) is not None:
                write_csv(table, new / f"{name}.csv")
        if drawn:
            _draw(drawn, new / PICTURE)
        outcome.files = [name for name in RND_FILES.names if (new / name).exists()]
    return outcome


def _whole_days(quotes: pd.DataFrame, starts: np.ndarray, size: int) -> Iterator[pd.DataFrame]:
    """About `size` chains at a time, never splitting an underlying's day."""
    firsts = np.flatnonzero(~quotes[DAY_KEYS].iloc[starts[:-1]].duplicated())
    cuts = starts[batch_cuts(np.append(firsts, len(starts) - 1), size)]
    return (quotes.iloc[first:stop] for first, stop in pairwise(cuts))


def _sorted(frames: Sequence[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    return pd.concat(frames).sort_values(keys, kind="stable", ignore_index=True)


def _draw(fits: Sequence[Fitted], path: Path) -> None:
    from optrisk.density.plot import plot_densities  # Large inputs need not load matplotlib.

    chains: dict[tuple, list[Density]] = {}
    for fitted in fits:
        for row in range(len(fitted.metrics)):
            density = Density.from_fitted(fitted, row)
            chains.setdefault(tuple(density.metrics[CHAIN_KEYS]), []).append(density)
    with atomic(path) as partial:
        plot_densities([chains[key] for key in sorted(chains)]).savefig(partial, dpi=110)
