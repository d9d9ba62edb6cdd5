"""A simulated year of daily quotes through `optrisk returns`, beside the fit of its densities.

`python -m benchmarks.hedged 50` runs a smaller market.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq
import yaml

from benchmarks.scale import STEPS, settings_of
from benchmarks.timing import Measurement, run_optrisk


def run(stocks: int = 500) -> Iterator[Measurement]:
    quotes, chains, densities = STEPS.values()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "config.yaml").write_text(yaml.safe_dump(settings_of(stocks)))
        run_optrisk(folder, "run", "-j2", chains)
        fitting, _ = run_optrisk(folder, "run", "-j2", densities)
        size = f"{stocks} stocks: {pq.read_metadata(folder / quotes).num_rows:,} quotes alone"
        seconds, peak = run_optrisk(folder, "returns", quotes, "--out", "returns", "--jobs", 2)
        yield Measurement("Daily returns", size, seconds, "Fit `cgp`", fitting, "Command", peak)


if __name__ == "__main__":
    from benchmarks.__main__ import line

    print(*map(line, run(int(sys.argv[1]))), sep="\n")
