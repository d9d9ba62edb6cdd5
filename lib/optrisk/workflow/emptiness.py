"""Refuse a study, or a file asked for by name, that came out empty, and say why."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow.parquet as pq

from optrisk.density.reasons import commonest
from optrisk.errors import InsufficientData
from optrisk.io.atomic import PathLike
from optrisk.io.storage import read_csv, read_parquet
from optrisk.papers.density.panels.sample import KEPT, READ


def require_fits(fits: Iterable[PathLike]) -> None:
    """`fits` are files rnd/{method}/{year}.parquet, of which one must have a row."""
    files = list(map(Path, fits))
    if not any(map(_has_rows, files)):
        raise InsufficientData(_why_unfitted(files))


def require_rows(target: Path, results: Path, years: Sequence[int], index: str | None) -> None:
    """Refuse `target`, a Parquet file under `results`, if it is empty. One of many years may be."""
    is_yearly = target.stem[:4].isdecimal()
    alike = _of_years(target.parent, years) if is_yearly else []
    if not any(map(_has_rows, [target, *alike])):
        raise InsufficientData(f"{target} has no rows. {_why_empty(target, results, years, index)}")


def why_no_horizons(panel: Path) -> str:
    return (
        "No day has a density at density.horizons. Check that setting and years. Chains and "
        f"horizons skipped, by reason:{commonest(_skipped([panel]))}"
    )


def _why_empty(target: Path, results: Path, years: Sequence[int], index: str | None) -> str:
    folders = target.relative_to(results).parent.parts
    if folders[:1] == ("horizons",):
        return why_no_horizons(target)
    if "ipca" in folders:
        return (
            "It needs daily quotes of the index's monthly options for a year or more. In "
            f"{results}/ipca/, returns/periods/ says why a period was skipped, and "
            "samples/*.counts.csv counts what each filter dropped."
        )
    sample = results / "earnings" if "earnings" in folders else results
    chains = _of_years(sample / "chains", years)
    fits = _of_years(sample / "rnd" / (folders[-1] if "rnd" in folders else target.stem), years)
    if fits and not any(map(_has_rows, fits)):
        return _why_unfitted(fits)
    if chains and not any(map(_has_rows, chains)):
        return _why_no_chains(chains)
    if fits and "panels" in folders:
        if set(read_parquet(fits, ["underlying"])["underlying"]) == {index}:
            return f"It holds stocks alone, and only the index, {index}, was fitted. Add stocks."
        if "earnings" in folders:
            return "No stock was fitted on the days of density.earnings_days at the horizon."
        if _has_rows(results / "metrics" / target.name):
            return f"No stock was fitted on a day of the {folders[-1]} panel (docs/workflow.md)."
    if fits:
        return (
            "No day's fitted expiries lie on both sides of density.horizon_days, or within "
            "density_paper.nearest_days. Change one of those settings."
        )
    return (
        "The sample has too few stocks, prices or days for it. Ask for an exhibit that reads it "
        f"to learn what is needed; {results}/exhibits.csv lists them."
    )


def _why_unfitted(fits: Sequence[Path]) -> str:
    if reasons := _skipped(fits):
        return f"No chain was fitted. Fits that failed, by reason:{commonest(reasons)}"
    chains = dict.fromkeys(file.parents[2] / "chains" / file.name for file in fits)
    return f"No chain was fitted. {_why_no_chains(list(chains))}"


def _why_no_chains(chains: Sequence[Path]) -> str:
    counts = Counter[str]()
    for name, quotes in _beside(chains, ".filters.csv", ["filter", "quotes"]):
        counts[name] += int(quotes)
    read, _ = counts.pop(READ, 0), counts.pop(KEPT, 0)
    return (
        f"Of {read:,} quotes in the setting years, none is left to fit. Check the settings index, "
        "stocks, filters and density.every_day (docs/workflow.md). Quotes dropped, by filter:"
        f"{commonest(counts)}"
    )


def _skipped(fits: Sequence[Path]) -> Counter[str]:
    return Counter(reason for (reason,) in _beside(fits, ".skipped.csv", ["reason"]))


def _beside(files: Iterable[Path], ending: str, columns: list[str]) -> list[list[str]]:
    present = [path for file in files if (path := file.with_suffix(ending)).exists()]
    return read_csv(present)[columns].to_numpy().tolist() if present else []


def _of_years(folder: Path, years: Sequence[int]) -> list[Path]:
    return [file for year in years if (file := folder / f"{year}.parquet").exists()]


def _has_rows(file: Path) -> bool:
    return file.exists() and pq.read_metadata(file).num_rows > 0
