"""What every benchmark shares."""

import os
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
