"""A simulated year at the paper's size, every day and expiry, through `cgp`; and a tenth of it."""

import tempfile
from collections.abc import Iterator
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


def _year(stocks: int) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "config.yaml").write_text(yaml.safe_dump(settings_of(stocks)))
        for stage, target in STEPS.items():
            seconds, peak = run_optrisk(folder, "run", "-j2", target)
            rows = pq.read_metadata(folder / target).num_rows
            size = f"{stocks} stocks: {rows:,} {'chains' if 'rnd' in target else 'quotes'} written"
            yield Measurement(stage, size, seconds, interface="Snakemake", peak_gb=peak)
