"""What every benchmark shares."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("OPTRISK_TEST_DATA", ROOT.parent / "shared" / "data"))
REAL_FILES = ["spx-2010-2012.parquet", "aapl-2022-2023.parquet", "stocks-2025-05.parquet"]


@dataclass(frozen=True)
class Measurement:
    stage: str
    size: str
    seconds: float
    peer: str = ""
    peer_seconds: float = float("nan")  # For the same work, in the same run.
    interface: str = "Python"
    peak_gb: float = float("nan")


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least processor time of `repeats` calls, with BLAS on one thread."""
    with threadpool_limits(1):
        return min(_elapsed(work, time.process_time) for _ in range(repeats))


def wall_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least wall time of `repeats` calls: for threads and other processes."""
    return min(_elapsed(work, time.perf_counter) for _ in range(repeats))


def _elapsed(work: Callable[[], object], clock: Callable[[], float]) -> float:
    start = clock()
    work()
    return clock() - start


# A process inherits the peak memory of the one that starts it, so a small one stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def run_optrisk(folder: Path, *arguments: object, **environment: str) -> tuple[float, float]:
    """Run the command line. Return wall seconds, and its largest process's peak memory in GB."""
    call = [sys.executable, "-m", "optrisk", *map(str, arguments)]
    launch = [sys.executable, "-c", _LAUNCHER, *call]
    done = subprocess.run(
        launch, cwd=folder, capture_output=True, text=True, env=os.environ | environment
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(call)} failed:\n{done.stderr[-3000:]}")
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9
