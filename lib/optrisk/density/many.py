"""`fit_densities` and `read_densities`: any number of chains, to and from a folder."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from optrisk.density import folder as files
from optrisk.density.collection import DensitySet
from optrisk.density.columns import RESULT_KEYS
from optrisk.density.fit import PAPER_FILTERS
from optrisk.density.fitting import Fitting, SideTable
from optrisk.density.folder_files import RECORD, RND_FILES
from optrisk.density.reasons import commonest
from optrisk.density.registry import DEFAULT_METHOD, method_named
from optrisk.density.result_tables import ResultTables, in_order
from optrisk.density.tally import Tally
from optrisk.density.terms import Terms
from optrisk.errors import FitError, InputError
from optrisk.io.atomic import PathLike
from optrisk.io.spool import Room
from optrisk.market.reading.frames import QuoteSource
from optrisk.market.reading.selection import Selection
from optrisk.market.settings import Filters


def fit_densities(
    quotes: QuoteSource,
    method: str | Sequence[str] = DEFAULT_METHOD,
    *,
    horizons: ArrayLike = (),
    below: ArrayLike = (),
    above: ArrayLike = (),
    quantile: ArrayLike = (),
    select: Selection | None = None,
    dividends: SideTable = None,
    earnings: SideTable = None,
    separate: bool = False,
    futures: bool = False,
    tail_level: float = 0.1,
    filters: Filters | None = PAPER_FILTERS,
    jobs: int | None = None,
    **options: Any,
) -> DensitySet:
    """Fit the risk-neutral density of every chain, as `optrisk rnd` does.

    Args:
        quotes: A frame in any order, a file or several files, in any layout of docs/data.md.
        method: A name as for `fit_density`, a list of names, or `all`.
        horizons: Calendar days at which to give densities too, such as `[30, 91]`.
        below, above: Returns, such as -0.2. The chance of ending beyond each becomes a column.
        quantile: Levels, such as 0.05. The return at each becomes a column.
        select: Fit only these, such as `{"underlying": "AAPL", "date": "2023-01-01..2023-03-31"}`.
        dividends: A frame or file with `underlying, ex_date, amount`.
        earnings: A frame or file with `underlying, date`.
        separate: Whether `joint` fits each expiry alone, as the other methods do.
        jobs: Threads; all cores by default.

    The other arguments are those of `fit_density`.

    Raises:
        InputError: The quotes or options are wrong.
        FitError: No chain was fitted. If only some fail, they are listed in `.skipped`.
    """
    fitting = Fitting(
        quotes,
        method,
        horizons=horizons,
        below=below,
        above=above,
        quantile=quantile,
        select=select,
        dividends=dividends,
        earnings=earnings,
        separate=separate,
        futures=futures,
        tail_level=tail_level,
        filters=filters,
        jobs=jobs,
        **options,
    )
    parts = list(fitting.parts())
    frames = {
        name: pd.concat([part[name] for part in parts], ignore_index=True) for name in parts[0]
    }
    if frames["metrics.csv"].empty:
        raise _nothing_fitted(Counter(frames["skipped.csv"]["reason"]))
    bulky = {name: frames.pop(name) for name in frames.keys() & files.BULKY}
    tables = {name: in_order(name, rows, fitting.questions.names) for name, rows in frames.items()}
    return DensitySet._of(tables, bulky, fitting.terms, fitting.notes, fitting.dropped)


def fit_to_folder(
    fitting: Fitting, folder: Path, room: Room, progress: Callable[[int], object]
) -> tuple[DensitySet, Tally, list[str]]:
    """Fit and save, holding few results at a time. Also return what there is to say of the files.

    Of a large table the set has only the rows that its picture shows; the tally counts them all.
    """
    tables, tally = ResultTables(fitting.questions.names, room), Tally()
    with RND_FILES.replacing(folder) as new:
        with closing(files.spooled(fitting.parts(progress), new)) as parts:
            for part in parts:
                tally.add(part)
                for name, rows in part.items():
                    tables.add(name, rows)
        if not tally.rows["metrics.csv"]:
            raise _nothing_fitted(sum(tally.reasons.values(), tally.horizon_reasons))
        kept = tables.write(new)
        fits = DensitySet._of(kept, _bulky_in(new), fitting.terms, fitting.notes, fitting.dropped)
        report = fits._write_record_and_picture(new)
    return replace(fits, _bulky=_bulky_in(folder)), tally, report


def read_densities(folder: PathLike) -> DensitySet:
    """Load what `optrisk rnd` or `DensitySet.save` wrote, in this version or an earlier one."""
    fits = open_densities(Path(folder))
    return replace(fits, _bulky={name: fits._frame(name) for name in fits._bulky})


def open_densities(folder: Path) -> DensitySet:
    """The same, but with the curves left on disk until a picture needs some."""
    if not (folder / "metrics.csv").is_file():
        raise InputError(f"{folder} has no metrics.csv. Name a folder that `optrisk rnd` wrote.")
    names = [*files.TABLES[:2], *(name for name in files.TABLES[2:] if (folder / name).exists())]
    tables = {name: files.read_results(folder / name) for name in names}
    if not {*RESULT_KEYS, "var"} <= set(tables["metrics.csv"]) or tables["metrics.csv"].empty:
        raise InputError(f"{folder / 'metrics.csv'} is not a table that `optrisk rnd` wrote.")
    bulky = {"densities.parquet": folder / "densities.parquet", **_bulky_in(folder)}
    with files.reading(folder / RECORD):
        if record := files.read_record(folder):
            terms, notes = Terms.from_json(record), tuple(record["notes"])
            return DensitySet._of(tables, bulky, terms, notes, record["dropped"])
    # Without the record, the dividends are unknown, and prices from the quotes would ignore them.
    bulky.pop("fitted_quotes.parquet", None)
    fits = DensitySet._of(tables, bulky, Terms(), (), {})
    return replace(fits, _terms=Terms(_tail_level(fits)))


def _bulky_in(folder: Path) -> dict[str, Path]:
    return {name: folder / name for name in files.BULKY if (folder / name).exists()}


def _tail_level(fits: DensitySet) -> float:
    """Where it was not stored, it is the probability of a loss beyond the VaR."""
    has_density = fits.metrics["method"].map(lambda name: method_named(name).has_density)
    for _, row in fits.metrics[has_density].head(1).iterrows():
        return round(fits.density(**row[RESULT_KEYS]).prob_below(ret=-row["var"]), 6)
    return fits.tail_level


def _nothing_fitted(reasons: Mapping[str, int]) -> FitError:
    why = commonest(reasons)
    return FitError(f"No chain was fitted, so nothing was written. Skipped, by reason:{why}")
