"""`joint`, bands included, against oipd 2.0.4 on the same chains; and its first run.

oipd brings many packages, so it runs in an environment of its own: the Python named by
OIPD_PYTHON, or else one that is installed in the cache folder on first use.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import platformdirs

from benchmarks.timing import DATA, REAL_FILES, ROOT, Measurement, cpu_seconds, run_optrisk
from optrisk.density.fit import fit_chains
from optrisk.density.registry import method_named
from optrisk.market.reading.quotes import read_quotes
from optrisk.market.tables import CHAIN_KEYS

PEER = "oipd==2.0.4"
FILES = {"known-truth/quotes.csv": 12} | {f"real/{name}": 5 for name in REAL_FILES}


def peer_python() -> Path:
    if named := os.environ.get("OIPD_PYTHON"):
        return Path(named)
    folder = platformdirs.user_cache_path("optrisk-benchmarks") / PEER.replace("==", "-")
    python, finished = folder / "bin" / "python", folder / "installed"
    if not finished.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", PEER], check=True)
        finished.touch()
    return python


def sample(name: str, count: int) -> pd.DataFrame:
    """`count` chains of at least a week, evenly spaced through the file, numbered in `chain`."""
    quotes = read_quotes(DATA / name).quotes
    quotes = quotes[(quotes["expiry"] - quotes["date"]).dt.days >= 7]
    number = quotes.groupby(CHAIN_KEYS, sort=False).ngroup()
    gap = (number.max() + 1) // count
    return quotes.assign(chain=number // gap)[(number % gap == gap // 2) & (number < gap * count)]


def peer_seconds(quotes: pd.DataFrame, surface: bool = False) -> pd.Series:
    """oipd's time for each `chain` that it can fit, which for a `surface` is a whole day."""
    one_thread = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "quotes.csv"
        quotes.to_csv(path, index=False)
        command = [peer_python(), "-I", ROOT / "benchmarks/peers/oipd_timer.py", path]
        command += ["surface"] * surface
        output = subprocess.check_output(command, env=os.environ | one_thread, text=True)
    return pd.Series(json.loads(output.splitlines()[-1]), dtype=float).dropna()


def measure(name: str, count: int) -> Measurement:
    quotes = sample(name, count)
    theirs = peer_seconds(quotes)
    both = quotes[quotes["chain"].isin(theirs.index)].drop(columns="chain")
    # Ten copies make a batch, so that the cost of a call does not pass for that of a chain.
    copies = pd.concat([both.assign(underlying=both["underlying"] + f".{i}") for i in range(10)])
    ours = cpu_seconds(lambda: fit_chains(copies, method_named("joint"), separate=True)) / 10
    size = f"{len(theirs)} chains of {Path(name).name}"
    return Measurement("joint fit with bands", size, ours, "oipd 2.0.4", theirs.sum())


def first_run(size: str, quotes: pd.DataFrame) -> Measurement:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        quotes.to_csv(folder / "quotes.csv", index=False)
        arguments = "rnd", "quotes.csv", "--out", "out"
        seconds, peak = run_optrisk(folder, *arguments, OPTRISK_CACHE=str(folder / "cache"))
    return Measurement(
        "first run, compiling", size, seconds, interface="Command line", peak_gb=peak
    )


def run() -> Iterator[Measurement]:
    yield first_run("one chain", pd.read_csv(ROOT / "docs/examples/quotes.csv"))
    quotes = read_quotes(DATA / "real" / REAL_FILES[0]).quotes
    yield first_run("one SPX day", quotes[quotes["date"] == quotes["date"].min()])
    yield from (measure(name, count) for name, count in FILES.items())
