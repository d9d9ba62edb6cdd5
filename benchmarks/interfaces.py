"""The same jobs through Python, the command line and Snakemake, on two cores."""

import contextlib
import io
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from benchmarks._formats import FORMATS
from benchmarks.timing import DATA, REAL_FILES, Measurement, cpu_seconds, run_optrisk, wall_seconds
from optrisk.density import evaluate, fit_densities, fit_density, read_densities
from optrisk.errors import FitError
from optrisk.factors import fit_ipca
from optrisk.market import read_quotes
from optrisk.options import hedged_returns

SPX = DATA / "real" / REAL_FILES[0]
COMMAND_LINE = "command line"
LOOP_DAYS = 20


def run() -> Iterator[Measurement]:
    spx = pd.read_parquet(SPX).astype({"date": "datetime64[us]", "expiry": "datetime64[us]"})
    year = spx[spx["date"].dt.year == 2011]
    dates = year["date"].unique()
    day = year[year["date"] == dates[-1]]
    chain = day[day["expiry"] == day["expiry"].value_counts().idxmax()]
    with tempfile.TemporaryDirectory() as name:
        case = partial(Case, Path(name))
        for method in ("joint", "cgp"):
            yield from _loop(year[year["date"].isin(dates[:LOOP_DAYS])], method)
            yield from _densities(case("one SPX chain", chain, ".csv"), method)
            yield from _densities(case("SPX 2011", year), method)
        for span, quotes in (("one SPX day", day), ("SPX 2011", year)):
            yield from _horizons_and_plot(case(span, quotes))
        yield from _evaluation(spx)
        for span, quotes in (("two SPX days", year[year["date"] >= dates[-2]]), ("SPX 2011", year)):
            yield from _returns(case(span, quotes))
        for span, quotes in (("one day", day), ("a quarter", year[year["date"].dt.quarter == 4])):
            yield from _readers(Path(name), span, quotes)
        yield from _ipca(Path(name))


class Case:
    """A file of quotes in a folder of its own, and the three ways to time a job on it."""

    def __init__(
        self,
        parent: Path,
        span: str,
        quotes: pd.DataFrame,
        suffix: str = ".parquet",
        write: Callable[[pd.DataFrame, Path], object] | None = None,
    ) -> None:
        self.folder, self.quotes = Path(tempfile.mkdtemp(dir=parent)), quotes
        self.file, self.size = self.folder / f"quotes{suffix}", f"{span}, {len(quotes):,} rows"
        plain = pd.DataFrame.to_csv if suffix == ".csv" else pd.DataFrame.to_parquet
        (write or partial(plain, index=False))(quotes, self.file)

    def python(self, stage: str, work: Callable[[], object]) -> Measurement:
        """Quick work is repeated, since its first call is mostly imports."""
        seconds = wall_seconds(work, 1)
        return Measurement(stage, self.size, wall_seconds(work, 1) if seconds < 2 else seconds)

    def command(self, stage: str, *arguments: object) -> Measurement:
        return _command(stage, self.size, self.folder, *arguments)

    def snakemake(self, stage: str, target: str, **settings: Any) -> Measurement:
        study = {"source": "files", "years": [2011, 2011], "index": "SPX"}
        study["files"] = {"quotes": [str(self.file)]}
        (self.folder / "config.yaml").write_text(yaml.safe_dump(study | settings))
        return self.command(stage, "run", "-j2", target)


def _command(stage: str, size: str, folder: Path, *arguments: object) -> Measurement:
    seconds, peak = run_optrisk(folder, *arguments)
    interface = "Snakemake" if arguments[0] == "run" else COMMAND_LINE
    return Measurement(stage, size, seconds, interface=interface, peak_gb=peak)


def _loop(quotes: pd.DataFrame, method: str) -> Iterator[Measurement]:
    """Processor seconds a chain on one thread. The batch, too, fits each expiry alone."""
    chains = [chain for _, chain in quotes.groupby(["date", "expiry"])]

    def one_by_one() -> None:
        for chain in chains:
            with contextlib.suppress(FitError):  # The paper's filters refuse some.
                fit_density(chain, method)

    batch = cpu_seconds(lambda: fit_densities(quotes, method, separate=True, jobs=1), 2)
    yield Measurement(
        f"`{method}`, a loop of `fit_density`",
        f"a chain of {len(chains)}",
        cpu_seconds(one_by_one, 2) / len(chains),
        "`fit_densities`",
        batch / len(chains),
    )


def _densities(case: Case, method: str) -> Iterator[Measurement]:
    stage = f"`{method}`"
    if case.quotes["expiry"].nunique() == 1:
        yield case.python(stage, lambda: fit_density(case.quotes, method))
    else:
        yield case.python(stage, lambda: fit_densities(case.file, method, jobs=2))
    yield case.command(stage, "rnd", case.file, "--method", method, "--out=out")
    target = f"results/rnd/{method}/2011.parquet"
    yield case.snakemake(stage, target, density={"every_day": True, "threads": 2})


def _horizons_and_plot(case: Case) -> Iterator[Measurement]:
    stage, density = "`joint` at 30 and 91 days", {"horizons": [30, 91], "threads": 2}
    yield case.python(stage, lambda: fit_densities(case.file, horizons=[30, 91], jobs=2))
    yield case.command(stage, "rnd", case.file, "--out=out", "--horizon=30", "--horizon=91")
    yield case.snakemake(stage, "results/horizons/joint.csv", index=None, density=density)
    fits = read_densities(case.folder / "out")
    yield case.python("The picture of those", lambda: fits.plot().savefig(io.BytesIO()))
    yield case.command("The picture of those", "plot", "out")


def _evaluation(spx: pd.DataFrame) -> Iterator[Measurement]:
    dates = spx["date"].unique()
    for span, chosen in (("every 21st SPX day", dates[::21]), ("SPX 2010-2012", dates)):
        fits = fit_densities(spx[spx["date"].isin(chosen)], "cgp", horizons=[30])
        size = f"{span}, {len(fits.horizons):,} densities"
        yield Measurement("`evaluate`", size, wall_seconds(partial(evaluate, fits, spx), 2))


def _returns(case: Case) -> Iterator[Measurement]:
    """The study's job gives the monthly returns too."""
    stage = "Daily hedged returns"
    yield case.python(stage, lambda: hedged_returns(case.file, jobs=2))
    yield case.command(stage, "returns", case.file, "--out=out")
    yield case.snakemake(stage, "results/ipca/returns/daily/2011.parquet")


def _readers(parent: Path, span: str, quotes: pd.DataFrame) -> Iterator[Measurement]:
    """No command only reads, so this one also fits a day with the quickest method."""
    one_day = f"--select=date={quotes['date'].max():%Y-%m-%d}"
    for name, (suffix, lay_out, write) in FORMATS.items():
        case, stage = Case(parent, span, lay_out(quotes), suffix, write), f"Reading {name}"
        yield case.python(stage, partial(read_quotes, case.file))
        yield case.command(stage, "rnd", case.file, "--method=bkm", one_day, "--out=out")
        yield case.snakemake(stage, "data/files/quotes/2011.parquet")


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
