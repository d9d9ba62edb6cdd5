"""The output folder of `optrisk rnd`: every chain by every method, fitted or explained."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from optrisk.atomic import atomic
from optrisk.density.fit import DENSITY_SCHEMA, METRIC_SCHEMA, SKIPPED_COLUMNS, Fitted, fit_chains
from optrisk.density.result import Density
from optrisk.market.tables import CHAIN_KEYS, chain_starts, to_arrow
from optrisk.storage import parquet_writer, write_csv

PICTURE = "densities.png"
MAX_CHAINS_DRAWN = 12
CHAINS_AT_ONCE = 10_000  # Bounds the densities held in memory.


@dataclass
class Outcome:
    metrics: pd.DataFrame
    skipped: pd.DataFrame
    dropped: Mapping[str, int]  # Quotes, by the paper's filter that took them away.
    files: list[str] = field(default_factory=list)


def write_rnd_folder(
    quotes: pd.DataFrame,
    unreadable: pd.DataFrame,
    folder: Path,
    methods: Mapping[str, Mapping[str, Any]],
    progress: Callable[[int], object],
    **shared: Any,
) -> Outcome:
    """Fit `methods`, each with its options. Earlier files stay until all new ones are whole.

    `unreadable` lists the chains that the reader left out, with their reasons.
    """
    starts = chain_starts(quotes)
    is_small = len(starts) - 1 <= MAX_CHAINS_DRAWN
    metrics, drawn = [], []
    skipped = [unreadable.assign(method=method)[SKIPPED_COLUMNS] for method in methods]
    dropped = {method: Counter[str]() for method in methods}
    with ExitStack() as pending:
        files = {
            name: pending.enter_context(atomic(folder / name))
            for name in ("metrics.csv", "densities.parquet", "skipped.csv")
        }
        with parquet_writer(files["densities.parquet"], DENSITY_SCHEMA) as writer:
            for piece in _pieces(quotes, starts):
                for method, options in methods.items():
                    fitted = fit_chains(piece, method, progress=progress, **shared, **options)
                    writer.write_table(to_arrow(fitted.densities, DENSITY_SCHEMA))
                    metrics.append(fitted.metrics[METRIC_SCHEMA.names])
                    skipped.append(fitted.skipped)
                    dropped[method].update(fitted.dropped)
                    if is_small and fitted.curves:
                        drawn.append(fitted)
        outcome = Outcome(_by_chain(metrics), _by_chain(skipped), max(dropped.values(), key=len))
        write_csv(outcome.metrics, files["metrics.csv"])
        write_csv(outcome.skipped, files["skipped.csv"])
        outcome.files = list(files)
        if any(len(fitted.metrics) for fitted in drawn):
            _draw(drawn, pending.enter_context(atomic(folder / PICTURE)))
            outcome.files.append(PICTURE)
    if PICTURE not in outcome.files:
        (folder / PICTURE).unlink(missing_ok=True)  # It would show an earlier run's chains.
    return outcome


def _pieces(quotes: pd.DataFrame, starts: np.ndarray) -> Iterator[pd.DataFrame]:
    cuts = [*starts[:-1:CHAINS_AT_ONCE], len(quotes)]
    return (quotes.iloc[first:stop] for first, stop in pairwise(cuts))


def _by_chain(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames).sort_values(CHAIN_KEYS, kind="stable", ignore_index=True)


def _draw(fits: Sequence[Fitted], path: Path) -> None:
    from optrisk.density.plot import plot_densities  # Large inputs need not load matplotlib.

    chains: dict[tuple, list[Density]] = {}
    for fitted in fits:
        for row in range(len(fitted.metrics)):
            density = Density.from_fitted(fitted, row)
            chains.setdefault(tuple(density.metrics[CHAIN_KEYS]), []).append(density)
    plot_densities([chains[key] for key in sorted(chains)]).savefig(path, dpi=110)
