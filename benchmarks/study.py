"""The default study from nothing, compilation included; then a run with nothing to do."""

import tempfile
from pathlib import Path

from benchmarks.timing import Measurement, run_optrisk


def run() -> list[Measurement]:
    measured = []
    with tempfile.TemporaryDirectory() as folder:
        for stage in ("Default study, from nothing", "Default study, up to date"):
            seconds, peak = run_optrisk(Path(folder), "run", "-j2", OPTRISK_CACHE=f"{folder}/cache")
            size = "40 stocks, 10 years"
            measured.append(Measurement(stage, size, seconds, interface="Snakemake", peak_gb=peak))
    return measured
