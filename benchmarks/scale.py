"""A simulated year at the paper's size, every day and expiry, through `cgp`; and a tenth of it."""

import tempfile
from functools import cache
from pathlib import Path

import pyarrow.parquet as pq
import yaml

from benchmarks.timing import Measurement, run_optrisk

STEPS = {
    "Simulate": "data/simulated/quotes/2011.parquet",
    "Filter": "results/chains/2011.parquet",
    "Fit `cgp`": "results/rnd/cgp/2011.parquet",
}


def run() -> list[Measurement]:
    return [*_year(50), *_year(500)]


def settings_of(stocks: int) -> dict:
    return {
        "years": [2011, 2011],
        "simulated": {"stocks": stocks, "stock_days": "all", "stock_months": 3},
        "density": {"every_day": True, "threads": 2},
    }


@cache
def simulated_year(stocks: int) -> tuple[tempfile.TemporaryDirectory, Measurement]:
    """A study's folder that holds the quotes, which other benchmarks share; and their making."""
    kept = tempfile.TemporaryDirectory()
    Path(kept.name, "config.yaml").write_text(yaml.safe_dump(settings_of(stocks)))
    return kept, _step(Path(kept.name), "Simulate", stocks)


def _year(stocks: int) -> list[Measurement]:
    kept, simulating = simulated_year(stocks)
    return [simulating, *(_step(Path(kept.name), stage, stocks) for stage in list(STEPS)[1:])]


def _step(folder: Path, stage: str, stocks: int) -> Measurement:
    target = STEPS[stage]
    seconds, peak = run_optrisk(folder, "run", "-j2", target)
    rows = pq.read_metadata(folder / target).num_rows
    size = f"{stocks} stocks: {rows:,} {'chains' if 'rnd' in target else 'quotes'} written"
    return Measurement(stage, size, seconds, interface="Snakemake", peak_gb=peak)
