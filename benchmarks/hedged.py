"""A simulated year of daily quotes through `optrisk returns`, beside `optrisk rnd` on the same.

`python -m benchmarks.hedged 50` runs a smaller market.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from string import ascii_uppercase

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import yaml

from benchmarks.scale import STEPS, settings_of
from benchmarks.timing import Measurement, run_optrisk
from optrisk.io.storage import write_tables
from optrisk.market.conventions import INDICES

COPIES = 10  # Of each simulated stock, since simulating all would take longer than their returns.


def run(stocks: int = 500) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as name:
        folder, simulated, quotes = Path(name), STEPS["Simulate"], "quotes.parquet"
        (folder / "config.yaml").write_text(yaml.safe_dump(settings_of(stocks // COPIES)))
        run_optrisk(folder, "run", "-j2", simulated)
        tenth = pq.read_table(folder / simulated, filters=[("underlying", "not in", list(INDICES))])
        pq.write_table(tenth, folder / "tenth.parquet")
        write_tables(_copies(tenth), tenth.schema, folder / quotes)
        pq.write_table(tenth.slice(0, 200), folder / "few.parquet")

        def timed(command: str, file: str, *options: str) -> tuple[float, float]:
            return run_optrisk(folder, command, file, *options, "--out", command, "--jobs", 2)

        timed("returns", "few.parquet")  # Compiles.
        seconds, peak = timed("returns", quotes)
        size = f"{stocks} stocks: {COPIES * len(tenth):,} quotes alone"
        for method in ("cgp", "joint"):
            files = "few.parquet", "few.parquet", "tenth.parquet"  # The first run compiles.
            times = [timed("rnd", file, "--method", method)[0] for file in files]
            peer = f"`optrisk rnd` with `{method}`, scaled from a tenth of the stocks"
            whole = min(times) + (times[-1] - min(times)) * COPIES
            yield Measurement("Daily returns", size, seconds, peer, whole, "Command", peak)


def _copies(quotes: pa.Table) -> Iterator[pa.Table]:
    place = quotes.schema.get_field_index("underlying")
    for letter in ascii_uppercase[:COPIES]:
        names = pc.binary_join_element_wise(quotes["underlying"], letter, "")
        yield quotes.set_column(place, quotes.field(place), names)


if __name__ == "__main__":
    from benchmarks.__main__ import line

    print(*map(line, run(int(sys.argv[1]))), sep="\n")
