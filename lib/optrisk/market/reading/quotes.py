"""Option quotes from users' files and frames, as the quotes table."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np
import pandas as pd

from optrisk.arrays import Ints
from optrisk.errors import InputError
from optrisk.io.atomic import PathLike
from optrisk.io.categories import mapped, names_of, stack
from optrisk.io.rows import Rows, array_of
from optrisk.io.source import FrameSource
from optrisk.io.table import InputTable, open_table, years_of
from optrisk.market.lazy_frames import Table, lazy_frames
from optrisk.market.reading.given import Given, Notes, flags
from optrisk.market.reading.layouts import HEADERS
from optrisk.market.reading.quote_rows import NO_BIDS, QuoteRows
from optrisk.market.tables import HOURS, QUOTE_ORDER, with_every_column

NOTHING_GIVEN = Given()
MAX_QUOTES_IN_MEMORY = 30_000_000


@lazy_frames("quotes")
@dataclass
class QuoteFile:
    quotes: pd.DataFrame  # A spot or rate that it lacks is left to the day's market.
    notes: list[str]  # What was recognised, assumed or left out.


def read_quotes(paths: PathLike | Iterable[PathLike], given: Given = NOTHING_GIVEN) -> QuoteFile:
    """The quotes of one or more files, in any known layout."""
    files = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not files:
        raise InputError("No file of quotes was named.")
    notes, pieces, rows = Notes(), [], 0
    for file in files:
        for piece in quote_pieces(file, given, notes, is_alone=len(files) == 1):
            pieces.append(piece)
            rows += len(piece)
            if rows > MAX_QUOTES_IN_MEMORY:
                raise InputError(
                    f"{file}: over {MAX_QUOTES_IN_MEMORY:,} quotes cannot be read at once. "
                    "Use `optrisk rnd` or a study with source: files, which work in pieces."
                )
    quotes = stack(pieces)
    pieces.clear()
    return _finished(Rows.of(quotes), ", ".join(map(str, files)), given, notes)


def tidy_quotes(frame: pd.DataFrame, given: Given = NOTHING_GIVEN) -> QuoteFile:
    """The same for a data frame, which is left as it is."""
    notes, table = Notes(), InputTable(FrameSource(frame, "The frame of quotes"), given.date_order)
    quotes = Rows.stacked(list(QuoteRows(table, given, notes).pieces()))
    return _finished(quotes, table.name, given, notes)


def quote_pieces(
    path: PathLike, given: Given, notes: Notes, is_alone: bool
) -> Iterator[pd.DataFrame]:
    """A file's checked rows. Only a file that `is_alone` may leave its underlying unnamed."""
    with _open(path, given) as table:
        yield from QuoteRows(table, given, notes, is_alone)


def years_and_lacks(path: PathLike, given: Given) -> tuple[list[int], list[str]]:
    """The years of a file's quotes, and which of spot and rate its first rows lack."""
    with _open(path, given) as table:
        rows = QuoteRows(table, given, Notes(), is_alone=False)
        lacks = lacking(next(iter(rows)))
        return years_of(rows.dates()), lacks


def ordered_and_unique(
    quotes: pd.DataFrame, origin: str, notes: Notes, spellings: Mapping[str, int] | None = None
) -> pd.DataFrame:
    """Checked rows in the order of the quotes table, each contract once a day.

    If `quotes` are a piece of a table, `spellings` count each underlying's rows in all of it.
    """
    return _ordered_and_unique(Rows.of(quotes), origin, notes, spellings).frame()


def _ordered_and_unique(
    quotes: Rows, origin: str, notes: Notes, spellings: Mapping[str, int] | None = None
) -> Rows:
    quotes = _with_one_spelling(quotes, spellings)
    chain_and_type, strike = _sort_key(quotes), quotes["strike"]
    step = np.diff(chain_and_type)
    if ((step < 0) | ((step == 0) & (np.diff(strike) < 0))).any():
        order = _order(chain_and_type, strike)
        quotes, chain_and_type, strike = quotes.take(order), chain_and_type[order], strike[order]
    repeats = 1 + np.flatnonzero((np.diff(chain_and_type) == 0) & (np.diff(strike) == 0))
    if len(repeats):
        _refuse_conflicts(quotes.take(repeats - 1).frame(), quotes.take(repeats).frame(), origin)
        notes.count("Left out {} exact duplicates.", len(repeats))
        quotes = quotes.take(np.delete(np.arange(len(quotes)), repeats))
    return quotes.renumbered()


def refuse_shared_spot(quotes: Table, spot: float | None, days: set, origin: str) -> None:
    """A given `spot` can be right for one underlying and day; `days` holds those that have it."""
    if spot is not None:
        takes = array_of(quotes["spot"]) == float(spot)
        names, dates = (array_of(quotes[key])[takes] for key in ("underlying", "date"))
        changes = np.flatnonzero(
            np.append(takes.any(), (names[1:] != names[:-1]) | (dates[1:] != dates[:-1]))
        )
        days.update(zip(names[changes], dates[changes], strict=True))
    if len(days) > 1:
        raise InputError(
            f"{origin}: there are several days or underlyings, and {flags(['spot'])} can be right "
            "for only one. Leave it out, or add a spot column."
        )


def lacking(quotes: pd.DataFrame) -> list[str]:
    return [name for name in ("spot", "rate") if name not in quotes or quotes[name].hasnans]


def refuse_no_bids(rows: int, has_bids: bool, origin: str, notes: Notes) -> None:
    if not rows:
        raise InputError(
            f"{origin} has no quotes of standard contracts. If a root such as CL1 is no adjusted "
            "contract's, ignore the roots with --column root= (in a study, files.columns)."
        )
    if not has_bids:
        raise InputError(next(sentence for sentence in notes.sentences() if NO_BIDS in sentence))


def _finished(quotes: Rows, origin: str, given: Given, notes: Notes) -> QuoteFile:
    refuse_no_bids(len(quotes), bool((quotes["bid"] > 0).any()), origin, notes)
    refuse_shared_spot(quotes, given.values().get("spot"), set(), origin)
    quotes = _ordered_and_unique(quotes, origin, notes)
    return QuoteFile(with_every_column(quotes), notes.sentences())


def _open(path: PathLike, given: Given) -> AbstractContextManager[InputTable]:
    expected = [*HEADERS, *filter(None, given.columns.values())]
    return open_table(path, expected, given.date_order, encoding=given.encoding)


def _with_one_spelling(quotes: Rows, counts: Mapping[str, int] | None) -> Rows:
    """Names that differ only in letter case take their commonest spelling."""
    names = list(counts) if counts else names_of(quotes["underlying"])
    if len(set(map(str.upper, names))) == len(names):
        return quotes
    counts = counts or quotes.series("underlying").value_counts().to_dict()
    usual = {name.upper(): name for _, name in sorted((counts[name], name) for name in names)}
    return quotes.assign(underlying=mapped(quotes["underlying"], lambda name: usual[name.upper()]))


def _sort_key(quotes: Rows) -> Ints:
    """One integer that orders rows by all of `QUOTE_ORDER` but the strike."""
    key = np.zeros(len(quotes), dtype=np.int64)
    for name in QUOTE_ORDER[:-1]:
        values = quotes[name]
        if isinstance(values, pd.Categorical):
            ranks, distinct = values.codes, values.categories
        else:
            ranks, distinct = pd.factorize(values.view(np.int64), sort=True)
        key = key * len(distinct) + ranks
    return key


def _order(chain_and_type: Ints, strike: np.ndarray) -> Ints:
    # Strikes mostly rise within a chain already; then one stable sort of integers is enough.
    order = np.argsort(chain_and_type, kind="stable")
    if ((np.diff(chain_and_type[order]) == 0) & (np.diff(strike[order]) < 0)).any():
        return np.lexsort((strike, chain_and_type))
    return order


def _refuse_conflicts(earlier: pd.DataFrame, later: pd.DataFrame, origin: str) -> None:
    for name in earlier.columns.drop([*QUOTE_ORDER, "contract_id", *HOURS], errors="ignore"):
        first, second = earlier[name].to_numpy(), later[name].to_numpy()
        differs = (first != second) & ~(pd.isna(first) & pd.isna(second))
        if differs.any():
            at = int(differs.argmax())
            row = earlier.iloc[at]
            raise InputError(
                f"{origin}: conflicting duplicates. The {row['underlying']} {row['strike']:.10g} "
                f"{row['type']} expiring {row['expiry']:%Y-%m-%d} is quoted twice on "
                f"{row['date']:%Y-%m-%d}, with {name} {first[at]} and {second[at]}. Keep one quote "
                "a contract and day, or tell AM from PM contracts by a settlement column. If "
                "these are several underlyings, name their column with --column underlying=HEADER."
            )
