"""A simulated year of daily quotes through `optrisk returns`, beside `optrisk rnd` on the same.

`python -m benchmarks.hedged 50` runs a smaller market.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.scale import STEPS, simulated_year
from benchmarks.timing import Measurement, run_optrisk


def run(stocks: int = 500) -> Iterator[Measurement]:
    folder, quotes = Path(simulated_year(stocks)[0].name), STEPS["Simulate"]
    file = pq.ParquetFile(folder / quotes)
    pq.write_table(file.read_row_group(0).slice(0, 200), folder / "few.parquet")

    def timed(command: str, *options: str) -> tuple[float, float]:
        arguments = *options, "--out", command, "--jobs", 2
        run_optrisk(folder, command, "few.parquet", *arguments)  # Compiles.
        return run_optrisk(folder, command, quotes, *arguments)

    seconds, peak = timed("returns")
    size, peer = f"{stocks} stocks: {file.metadata.num_rows:,} quotes alone", "`optrisk rnd`, `cgp`"
    fitting, _ = timed("rnd", "--method", "cgp")
    yield Measurement("Daily returns", size, seconds, peer, fitting, "command line", peak)


if __name__ == "__main__":
    from benchmarks.__main__ import line

    print(*map(line, run(int(sys.argv[1]))), sep="\n")
