"""The user's quotes as the yearly quotes table, in bounded memory."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from optrisk.errors import InputError
from optrisk.io.atomic import PathLike
from optrisk.io.parts import parts_of, read_ahead, spans_of_days, write_parts
from optrisk.io.storage import parquet_writer
from optrisk.market.reading.given import Given, Notes, flags
from optrisk.market.reading.quotes import (
    ordered_and_unique,
    quote_pieces,
    skipped_chains,
    with_spot_and_rate,
)
from optrisk.market.tables import SCHEMAS, to_arrow

# Bills do not trade on some days when options do.
MAX_AGE_OF_RATE = pd.Timedelta(days=7)

NOTES = "notes.txt"


def parse_quotes(path: PathLike, folder: PathLike, given: Given) -> None:
    notes = Notes()
    write_parts(quote_pieces(path, given, notes, is_alone=False), "date", folder)
    (Path(folder) / NOTES).write_text("\n".join(notes.sentences()), encoding="utf-8")


def write_quotes(
    year: int,
    folders: Sequence[PathLike],
    path: PathLike,
    prices: pd.DataFrame | None = None,
    bills: pd.DataFrame | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """Write a year's quotes; return the chains left out, with reasons, and the reader's notes.

    A missing spot is the close in `prices`, and a missing rate that of `bills`; put-call parity
    supplies what is missing still.
    """
    notes, lacking, kept = Notes(), [pd.DataFrame()], set()
    origin = f"files.quotes, {year}"
    for folder in folders:
        for sentence in Path(folder, NOTES).read_text(encoding="utf-8").splitlines():
            notes.say(sentence)

    def tables() -> Iterator[pa.Table]:
        for rows in spans_of_days(parts_of(folders, year, year)):
            quotes = ordered_and_unique(rows, origin, notes)
            if prices is not None:
                _fill(quotes, "spot", _closes(quotes, prices), "prices", notes)
            if bills is not None:
                _fill(quotes, "rate", _bill_rates(quotes, bills), "Treasury bills", notes)
            quotes, without = with_spot_and_rate(quotes, notes)
            if len(without):
                lacking.append(without)
            kept.update(quotes["underlying"].unique())
            yield to_arrow(quotes, SCHEMAS["quotes"])

    with parquet_writer(path, SCHEMAS["quotes"]) as writer:
        for table in read_ahead(tables()):
            writer.write_table(table)
        left_out = pd.concat(lacking)
        skipped = skipped_chains(left_out, len(kept), origin, notes)
        _refuse_lost_underlyings(left_out, kept, origin)
    return skipped, notes.sentences()


def _fill(quotes: pd.DataFrame, name: str, values: np.ndarray, source: str, notes: Notes) -> None:
    own = quotes[name].to_numpy() if name in quotes else np.full(len(quotes), np.nan)
    filled = np.isnan(own) & ~np.isnan(values)
    quotes[name] = np.where(filled, values, own)
    notes.count(f"Took the {name} of {{}} quotes from {source}.", filled.sum())


def _closes(quotes: pd.DataFrame, prices: pd.DataFrame) -> np.ndarray:
    """The day's close, unless the quotes refute it, as they do one adjusted for later splits."""
    keys = ["underlying", "date"]
    days = pd.MultiIndex.from_frame(quotes[keys])
    close = prices.set_index(keys)["close"].reindex(days).to_numpy()
    payoff = np.where(quotes["type"] == "C", 1, -1) * (close - quotes["strike"])
    far_too_cheap = (quotes["ask"] > 0) & (quotes["ask"] < payoff - 0.1 * close)
    share = far_too_cheap.groupby(list(days.codes)).transform("mean")
    return np.where(share > 0.1, np.nan, close)


def _bill_rates(quotes: pd.DataFrame, bills: pd.DataFrame) -> np.ndarray:
    rates = pd.merge_asof(quotes[["date"]], bills, on="date", tolerance=MAX_AGE_OF_RATE)
    return rates["rate"].to_numpy()


def _refuse_lost_underlyings(left_out: pd.DataFrame, kept: set[str], origin: str) -> None:
    """Parity gives an index its rate but no stock, and a study must not lose them unnoticed."""
    if len(left_out) and (lost := set(left_out.loc[left_out["rate"], "underlying"]) - kept):
        raise InputError(
            f"{origin}: there is no rate for {', '.join(sorted(lost)[:5])}. Add the column, put "
            f"FRED's DTB3.csv in files.series, or give {flags(['rate'])}."
        )
