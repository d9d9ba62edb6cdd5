"""The memory of `optrisk rnd` as its file grows. OPTRISK_BENCHMARK_MILLIONS sets the sizes."""

import os
import tempfile
from pathlib import Path

from benchmarks.reading import EXPORTS, write_export
from benchmarks.timing import Measurement, run_optrisk

MILLIONS = os.environ.get("OPTRISK_BENCHMARK_MILLIONS", "1 5 50").split()


def run() -> list[Measurement]:
    sizes = [4_000, *(int(1e6 * float(size)) for size in MILLIONS)]
    return list(map(_fitted, sizes))[1:]  # The first compiles.


def _fitted(rows: int) -> Measurement:
    with tempfile.TemporaryDirectory() as name:
        write_export(Path(name, "quotes.csv"), EXPORTS["13 columns, ours"], rows)
        seconds, peak_gb = run_optrisk(
            Path(name), "rnd", "quotes.csv", "--method=spline", "--out=out"
        )
    size = f"{rows:,} quotes"
    return Measurement(
        "spline on a large file", size, seconds, interface="command line", peak_gb=peak_gb
    )
