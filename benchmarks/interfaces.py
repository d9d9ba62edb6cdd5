"""The same jobs through Python, the command line and Snakemake, on two cores."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.timing import DATA, REAL_FILES, Measurement, run_optrisk, wall_seconds
from optrisk.density import fit_densities, fit_density
from optrisk.density.fit import fit_chains
from optrisk.density.registry import method_named
from optrisk.factors import fit_ipca
from optrisk.market.reading.quotes import read_quotes

SPX = DATA / "real" / REAL_FILES[0]
COMMAND_LINE = "command line"


def run() -> list[Measurement]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return [*_densities(folder, "joint"), *_densities(folder, "cgp"), *_ipca(folder)]


def _command(stage: str, size: str, folder: Path, *arguments: object) -> Measurement:
    seconds, peak = run_optrisk(folder, *arguments)
    interface = "Snakemake" if arguments[0] == "run" else COMMAND_LINE
    return Measurement(stage, size, seconds, interface=interface, peak_gb=peak)


def _densities(folder: Path, method: str) -> Iterator[Measurement]:
    year = pd.read_parquet(SPX).loc[lambda quotes: pd.to_datetime(quotes["date"]).dt.year == 2011]
    day = year[year["date"] == year["date"].max()]
    chain = day[day["expiry"] == day["expiry"].value_counts().idxmax()]
    chain.to_csv(folder / "chain.csv", index=False)
    year.to_parquet(folder / "year.parquet")
    stage, small, large = (
        f"`{method}`",
        f"one SPX chain, {len(chain)} quotes",
        f"SPX 2011, {len(year):,} quotes",
    )
    rnd = ["--method", method, "--out", "out"]

    yield Measurement(stage, small, wall_seconds(lambda: fit_density(chain, method)))
    yield _command(stage, small, folder, "rnd", "chain.csv", *rnd)
    in_python = wall_seconds(
        lambda: fit_chains(
            read_quotes(folder / "year.parquet").quotes, method_named(method), jobs=2
        ),
        1,
    )
    yield Measurement(stage, large, in_python)
    yield _command(stage, large, folder, "rnd", "year.parquet", *rnd)
    if method == "joint":
        yield from _horizons(folder, day, year)
    for size, file in ((small, "chain.csv"), (large, "year.parquet")):
        settings = {
            "source": "files",
            "years": [2011, 2011],
            "index": "SPX",
            "files": {"quotes": [str(folder / file)]},
        }
        study = folder / f"{method}-{file}-study"
        study.mkdir()
        (study / "config.yaml").write_text(
            yaml.safe_dump(settings | {"density": {"every_day": True, "threads": 2}})
        )
        yield _command(stage, size, study, "run", "-j2", f"results/rnd/{method}/2011.parquet")


def _horizons(folder: Path, day: pd.DataFrame, year: pd.DataFrame) -> Iterator[Measurement]:
    stage = "`joint` at 30 and 91 days"
    for span, quotes in (("one SPX day", day), ("SPX 2011", year)):
        size, study = f"{span}, {len(quotes):,} quotes", folder / span
        study.mkdir()
        quotes.to_parquet(file := study / "quotes.parquet")
        seconds = wall_seconds(partial(fit_densities, file, horizons=[30, 91]), 1)
        yield Measurement(stage, size, seconds)
        yield _command(stage, size, study, "rnd", file, "--out=out", "--horizon=30", "--horizon=91")
        settings = {"source": "files", "years": [2011, 2011], "files": {"quotes": [str(file)]}}
        settings |= {"index": None, "density": {"horizons": [30, 91], "threads": 2}}
        (study / "config.yaml").write_text(yaml.safe_dump(settings))
        yield _command(stage, size, study, "run", "-j2", "results/horizons/joint.csv")


def _ipca(folder: Path) -> Iterator[Measurement]:
    rng = np.random.default_rng(0)
    names = [f"z{number}" for number in range(15)]
    for periods, assets in ((40, 50), (500, 2000)):
        z = rng.normal(size=(periods, assets, len(names)))
        betas = z @ rng.normal(size=(len(names), 3))
        returns = np.einsum("tnk,tk->tn", betas, rng.normal(size=(periods, 3)))
        panel = pd.DataFrame(z.reshape(-1, len(names)), columns=names).assign(
            date=pd.date_range("1980", periods=periods, freq="ME").repeat(assets),
            ret=returns.ravel() + rng.normal(scale=5, size=returns.size),
        )
        panel.to_parquet(folder / "panel.parquet")
        size = f"{len(panel):,} rows, 15 characteristics"
        roles = {"returns": "ret", "time": "date", "characteristics": names, "factors": 3}
        yield Measurement("IPCA fit", size, wall_seconds(lambda: fit_ipca(panel, **roles)))  # noqa: B023
        flags = ["--characteristics", ",".join(names), "--out", "ipca"]
        yield _command("IPCA fit", size, folder, "ipca", "panel.parquet", *flags)
