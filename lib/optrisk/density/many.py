"""`fit_densities` and `read_densities`: any number of chains, to and from a folder."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from optrisk.density import folder as files
from optrisk.density.collection import DensitySet
from optrisk.density.columns import DAY_KEYS, HORIZON_KEYS, RESULT_KEYS
from optrisk.density.fit import PAPER_FILTERS
from optrisk.density.fitting import Fitting, Part, SideTable
from optrisk.density.folder_files import RECORD, RND_FILES
from optrisk.density.questions import ENDS
from optrisk.density.reasons import commonest
from optrisk.density.registry import DEFAULT_METHOD, method_named
from optrisk.density.terms import Terms
from optrisk.errors import FitError, InputError
from optrisk.io.atomic import PathLike
from optrisk.market.reading.frames import QuoteSource
from optrisk.market.reading.selection import Selection
from optrisk.market.settings import Filters
from optrisk.market.tables import CHAIN_KEYS

_ORDERS = {
    "metrics.csv": CHAIN_KEYS,
    "horizons.csv": HORIZON_KEYS[:-1],
    "events.csv": [*DAY_KEYS, "earnings_date"],
}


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
    return _gathered(fitting, list(fitting.parts()), {})


def fit_to_folder(
    fitting: Fitting, folder: Path, progress: Callable[[int], object]
) -> tuple[DensitySet, list[str]]:
    """Fit and save, holding few densities at a time. Also return what there is to say of the files.

    The result reads its curves from `folder` when it needs them.
    """
    with RND_FILES.replacing(folder) as new:
        parts = files.spooled(fitting.parts(progress), new)
        fits = _gathered(fitting, parts, _bulky_in(new))
        report = fits._write_the_rest(new)
    return replace(fits, _bulky=_bulky_in(folder)), report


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


def _gathered(fitting: Fitting, parts: list[Part], on_disk: Mapping[str, Path]) -> DensitySet:
    frames = {
        name: pd.concat([part[name] for part in parts], ignore_index=True) for name in parts[0]
    }
    skipped = frames["skipped.csv"]
    if frames["metrics.csv"].empty:
        why = commonest(Counter(skipped["reason"]))
        raise FitError(f"No chain was fitted, so nothing was written. Skipped, by reason:{why}")
    is_chain = skipped["expiry"].notna()
    ordered = [_sorted(skipped[is_chain], CHAIN_KEYS)]
    if not is_chain.all():
        ordered.append(_sorted(skipped[~is_chain], _ORDERS["horizons.csv"]))
    frames["skipped.csv"] = pd.concat(ordered, ignore_index=True)
    deciles = [f"q{level}" for level in range(10, 100, 10)]
    asked = [name + end for name in fitting.questions.names for end in ENDS]
    for name in frames.keys() & _ORDERS:
        last = [column for column in asked if column in frames[name] and column not in deciles]
        frames[name] = _sorted(frames[name], _ORDERS[name])[
            [*frames[name].columns.drop(last), *last]
        ]
    bulky = {name: frames[name] for name in frames.keys() & files.BULKY}
    return DensitySet._of(
        frames, {**bulky, **on_disk}, fitting.terms, fitting.notes, fitting.dropped
    )


def _sorted(frame: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return frame.sort_values(keys, kind="stable", ignore_index=True)
