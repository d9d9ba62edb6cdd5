"""Whole fits of real chains, through `fit_chains`, beside the constrained GP on CVXOPT."""

from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.timing import DATA, REAL_FILES, Measurement, cpu_seconds, wall_seconds
from optrisk.density.fit import PAPER_FILTERS, fit_chains
from optrisk.density.methods.cgp import reference
from optrisk.density.registry import method_named
from optrisk.market.filters import filter_quotes
from optrisk.market.reading.quotes import read_quotes
from optrisk.market.tables import chain_starts

PEER = "the reference solver"
PEER_CHAINS = 100  # Of each file, evenly spread. Its time is scaled up to all.


def real_chains(name: str, every: int = 1) -> pd.DataFrame:
    """One in `every` of the chains in a real file that pass the paper's filters."""
    return one_in(
        filter_quotes(read_quotes(DATA / "real" / name).quotes, PAPER_FILTERS).quotes, every
    )


def one_in(quotes: pd.DataFrame, every: int) -> pd.DataFrame:
    sizes = np.diff(chain_starts(quotes))
    return quotes[np.repeat(np.arange(len(sizes)) % every == 0, sizes)].reset_index(drop=True)


def count(quotes: pd.DataFrame) -> int:
    return len(chain_starts(quotes)) - 1


def described(quotes: pd.DataFrame, source: str) -> str:
    return f"{count(quotes):,} chains of {source}"


def run() -> list[Measurement]:
    # Its tight tolerances would cost it a third more time, so it runs at CVXOPT's own.
    reference.CVXOPT_OPTIONS = {"show_progress": False}
    files = {name: real_chains(name) for name in REAL_FILES}
    measured = []
    for method in ("cgp", "cgp_published"):
        fit, ours, theirs = partial(fit_chains, method=method_named(method)), [], []
        for name, quotes in files.items():
            few = one_in(quotes, count(quotes) // PEER_CHAINS)
            slow = cpu_seconds(partial(fit, few, solver="reference"), repeats=1)
            theirs.append(slow * count(quotes) / count(few))
            ours.append(cpu_seconds(partial(fit, quotes), repeats=2))
            size = described(quotes, name)
            measured.append(Measurement(f"`{method}`", size, ours[-1], PEER, theirs[-1]))
        measured.append(Measurement(f"`{method}`", "all three", sum(ours), PEER, sum(theirs)))

    everything = pd.concat(files.values(), ignore_index=True)
    fit, size = partial(fit_chains, everything), described(everything, "all three")
    for method in ("spline", "gev", "svi", "bkm"):
        seconds = cpu_seconds(partial(fit, method_named(method)), repeats=2)
        measured.append(Measurement(f"`{method}`", size, seconds))
    with threadpool_limits(1):
        one, two = (wall_seconds(partial(fit, method_named("cgp"), jobs=n), 2) for n in (1, 2))
    return [*measured, Measurement("`cgp`, two threads", size, two, "one thread", one)]
