"""Whole fits of real chains, through `fit_chains`, beside the literal constrained GP."""

import importlib
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.timing import DATA, REAL_FILES, Measurement, cpu_seconds, wall_seconds
from optrisk.density.fit import PAPER_FILTERS, fit_chains
from optrisk.density.registry import METHODS
from optrisk.market.filters import filter_quotes
from optrisk.market.reading.quotes import read_quotes
from optrisk.market.tables import chain_starts

EVERY = 25  # The reference would take half an hour on every chain.
PEER = "`cgp` reference"


def real_chains(name: str, every: int = 1) -> pd.DataFrame:
    """One in `every` of the chains in a real file that pass the paper's filters."""
    quotes = filter_quotes(read_quotes(DATA / "real" / name).quotes, PAPER_FILTERS).quotes
    sizes = np.diff(chain_starts(quotes))
    return quotes[np.repeat(np.arange(len(sizes)) % every == 0, sizes)].reset_index(drop=True)


def described(quotes: pd.DataFrame, source: str) -> str:
    return f"{len(chain_starts(quotes)) - 1:,} chains of {source}"


def run() -> list[Measurement]:
    # Loaded now, so that its BLAS is held to one thread too. Idle ones would count as its time.
    importlib.import_module("optrisk.density.methods.cgp.reference")
    samples = {name: real_chains(name, EVERY) for name in REAL_FILES}
    measured, reference = [], 0.0
    for name, quotes in samples.items():
        fit = partial(fit_chains, quotes, METHODS["cgp"])
        slow = cpu_seconds(partial(fit, solver="reference"), repeats=1)
        measured.append(Measurement("`cgp`", described(quotes, name), cpu_seconds(fit), PEER, slow))
        reference += slow

    together = pd.concat(samples.values(), ignore_index=True)
    for method in ("cgp", "spline", "gev", "svi", "bkm"):
        seconds = cpu_seconds(partial(fit_chains, together, METHODS[method]))
        size = described(together, "all three")
        measured.append(Measurement(f"`{method}`", size, seconds, PEER, reference))

    everything = pd.concat(map(real_chains, REAL_FILES), ignore_index=True)
    with threadpool_limits(1):
        one, two = (
            wall_seconds(partial(fit_chains, everything, METHODS["cgp"], jobs=n), 2) for n in (1, 2)
        )
    size = described(everything, "all three")
    return [*measured, Measurement("`cgp`, two threads", size, two, "one thread", one)]
