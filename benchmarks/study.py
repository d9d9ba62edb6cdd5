"""The default study from nothing, compilation included; then a run with nothing to do."""

import tempfile
from pathlib import Path

from benchmarks.timing import Measurement, run_optrisk

FOLDERS = ["data", "results"]


def _gigabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e9


def run() -> list[Measurement]:
    measured = []
    with tempfile.TemporaryDirectory() as folder:
        for stage in ("Default study, from nothing", "Default study, up to date"):
            seconds, peak = run_optrisk(Path(folder), "run", "-j2", OPTRISK_CACHE=f"{folder}/cache")
            size = ", ".join(f"{_gigabytes(Path(folder, at)):.2f} GB in {at}/" for at in FOLDERS)
            measured.append(Measurement(stage, size, seconds, interface="Snakemake", peak_gb=peak))
    return measured
