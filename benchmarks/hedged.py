"""A simulated year of daily quotes through `optrisk returns`, beside `optrisk rnd` on the same.

`python -m benchmarks.hedged 50` runs a smaller market.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from benchmarks.scale import STEPS, settings_of
from benchmarks.timing import Measurement, run_optrisk
from optrisk.market.conventions import INDICES


def run(stocks: int = 500) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as name:
        folder, quotes = Path(name), STEPS["Simulate"]
        (folder / "config.yaml").write_text(yaml.safe_dump(settings_of(stocks)))
        run_optrisk(folder, "run", "-j2", quotes)
        rows = pq.read_metadata(folder / quotes).num_rows
        tenth = _write_tenth(folder / quotes, folder / "tenth.parquet")
        few = next(pq.ParquetFile(folder / "tenth.parquet").iter_batches(200))
        pq.write_table(pa.table(few), folder / "few.parquet")

        def timed(command: str, file: str, *options: str) -> tuple[float, float]:
            return run_optrisk(folder, command, file, *options, "--out", command, "--jobs", 2)

        timed("returns", "few.parquet")  # Compiles.
        seconds, peak = timed("returns", quotes)
        size = f"{stocks} stocks: {rows:,} quotes alone"
        for method in ("cgp", "joint"):
            files = "few.parquet", "few.parquet", "tenth.parquet"  # The first run compiles.
            _, start, part = (timed("rnd", file, "--method", method)[0] for file in files)
            peer = f"`optrisk rnd` with `{method}`, scaled from a tenth of the stocks"
            whole = start + (part - start) * rows / tenth
            yield Measurement("Daily returns", size, seconds, peer, whole, "Command", peak)


def _write_tenth(quotes: Path, path: Path) -> int:
    """Write the quotes of every tenth stock, and count them."""
    names = pq.read_table(quotes, columns=["underlying"], read_dictionary=["underlying"])[0]
    stocks = sorted(set(names.unique().to_pylist()) - set(INDICES))
    tenth = pq.read_table(quotes, filters=[("underlying", "in", stocks[::10])])
    pq.write_table(tenth, path)
    return len(tenth)


if __name__ == "__main__":
    from benchmarks.__main__ import line

    print(*map(line, run(int(sys.argv[1]))), sep="\n")
