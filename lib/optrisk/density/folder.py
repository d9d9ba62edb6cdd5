"""The output folder of `optrisk rnd`: every chain by every method, fitted or explained."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from optrisk.density.fit import SKIPPED_COLUMNS, Fitted
from optrisk.density.method import Method
from optrisk.density.result import Density
from optrisk.density.store import Outcome, fit_and_write
from optrisk.io.atomic import atomic
from optrisk.io.storage import write_csv
from optrisk.market.tables import CHAIN_KEYS, chain_starts

PICTURE = "densities.png"
MAX_CHAINS_DRAWN = 12
CHAINS_AT_ONCE = 10_000  # Bounds the densities held in memory.


def write_rnd_folder(
    quotes: pd.DataFrame,
    unreadable: pd.DataFrame,
    folder: Path,
    methods: Sequence[tuple[Method, Mapping[str, Any]]],
    dividends: pd.DataFrame | None,
    **shared: Any,
) -> Outcome:
    """Fit `methods`, each with its options. Earlier files stay until all new ones are whole.

    `unreadable` lists the chains that the reader left out, with their reasons.
    """
    starts = chain_starts(quotes)
    cuts = [*starts[:-1:CHAINS_AT_ONCE], len(quotes)]
    pieces = ((quotes.iloc[first:stop], dividends) for first, stop in pairwise(cuts))
    drawn: list[Fitted] = []
    if len(starts) - 1 <= MAX_CHAINS_DRAWN:
        shared["on_fit"] = drawn.append
    with ExitStack() as pending:
        files = {
            name: pending.enter_context(atomic(folder / name))
            for name in ("metrics.csv", "densities.parquet", "skipped.csv")
        }
        outcome = fit_and_write(pieces, methods, files["densities.parquet"], **shared)
        unread = [unreadable.assign(method=method.name)[SKIPPED_COLUMNS] for method, _ in methods]
        outcome.metrics = _by_chain([outcome.metrics])
        outcome.skipped = _by_chain([*unread, outcome.skipped])
        write_csv(outcome.metrics, files["metrics.csv"])
        write_csv(outcome.skipped, files["skipped.csv"])
        outcome.files = list(files)
        if drawn := [fitted for fitted in drawn if len(fitted.densities)]:
            _draw(drawn, pending.enter_context(atomic(folder / PICTURE)))
            outcome.files.append(PICTURE)
    if PICTURE not in outcome.files:
        (folder / PICTURE).unlink(missing_ok=True)  # It would show an earlier run's chains.
    return outcome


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
