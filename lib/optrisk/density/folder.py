"""The output folder of `optrisk rnd`: every chain by every method, fitted or explained."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from optrisk.density.fit import Fitted
from optrisk.density.folder_files import PICTURE, RND_FILES
from optrisk.density.method import Method
from optrisk.density.reasons import commonest
from optrisk.density.result import Density
from optrisk.density.store import Outcome, fit_and_write
from optrisk.errors import FitError
from optrisk.io.atomic import atomic
from optrisk.io.storage import write_csv
from optrisk.market.reading.given import Notes
from optrisk.market.tables import CHAIN_KEYS, chain_starts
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
    **shared: Any,
) -> Outcome:
    """Fit `methods`, each with its options. Earlier files stay until all new ones are whole.

    `notes` is told what the day's market infers or replaces.
    """
    starts = chain_starts(quotes)
    pieces = (
        (with_market(piece, dividends, futures=futures, notes=notes), dividends)
        for piece in _whole_days(quotes, starts)
    )
    drawn: list[Fitted] = []
    if len(starts) - 1 <= MAX_CHAINS_DRAWN:
        shared["on_fit"] = drawn.append
    with RND_FILES.replacing(folder) as new:
        files = {name: new / name for name in RND_FILES.names if name != PICTURE}
        outcome = fit_and_write(pieces, methods, files["densities.parquet"], **shared)
        outcome.metrics = _by_chain([outcome.metrics])
        outcome.skipped = _by_chain([outcome.skipped])
        if outcome.metrics.empty:
            why = commonest(Counter(outcome.skipped["reason"]))
            raise FitError(f"No chain was fitted, so nothing was written. Skipped, by reason:{why}")
        write_csv(outcome.metrics, files["metrics.csv"])
        write_csv(outcome.skipped, files["skipped.csv"])
        outcome.files = list(files)
        if drawn := [fitted for fitted in drawn if len(fitted.densities)]:
            _draw(drawn, new / PICTURE)
            outcome.files.append(PICTURE)
    return outcome


def _whole_days(quotes: pd.DataFrame, starts: np.ndarray) -> Iterator[pd.DataFrame]:
    """About `CHAINS_AT_ONCE` chains at a time, never splitting an underlying's day."""
    first_chains = np.flatnonzero(~quotes[["underlying", "date"]].iloc[starts[:-1]].duplicated())
    _, chosen = np.unique(first_chains // CHAINS_AT_ONCE, return_index=True)
    cuts = [*starts[first_chains[chosen]], len(quotes)]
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
    with atomic(path) as partial:
        plot_densities([chains[key] for key in sorted(chains)]).savefig(partial, dpi=110)
