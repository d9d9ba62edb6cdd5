"""The user's quotes as the yearly quotes table, in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from optrisk.errors import InputError
from optrisk.io.atomic import PathLike
from optrisk.io.parts import parts_of, spans, write_parts
from optrisk.io.storage import QUICKLY, parquet_writer
from optrisk.io.threads import read_ahead
from optrisk.market.reading.given import Given, Notes, flags
from optrisk.market.reading.quotes import (
    lacking,
    ordered_and_unique,
    quote_pieces,
    refuse_shared_spot,
)
from optrisk.market.tables import CHAIN_KEYS, SCHEMAS, chain_starts, to_arrow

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
    day_markets: Callable[[pd.DataFrame], pd.DataFrame],
    prices: pd.DataFrame | None = None,
    bills: pd.DataFrame | None = None,
    spot: float | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """Write a year's quotes; return the chains left out, with reasons, and the reader's notes.

    A missing spot is the close in `prices`, and a missing rate that of `bills`. `day_markets`
    supplies what is missing still. `spot` is the setting of that name.
    """
    notes, origin = Notes(), f"files.quotes, {year}"
    left_out = [pd.DataFrame(columns=[*CHAIN_KEYS, "rate", "fault"])]
    kept: set[str] = set()
    days_of_spot: set[tuple] = set()
    for folder in folders:
        for sentence in Path(folder, NOTES).read_text(encoding="utf-8").splitlines():
            notes.say(sentence)

    def tables() -> Iterator[pa.Table]:
        for rows in spans(parts_of(folders, year, year)):
            quotes = ordered_and_unique(rows, origin, notes)
            refuse_shared_spot(quotes, spot, days_of_spot, origin)
            if bills is not None:
                _fill(quotes, "rate", _bill_rates(quotes, bills), "Treasury bills", notes)
            if prices is not None and "spot" in lacking(quotes):
                _fill(quotes, "spot", _closes(quotes, prices, day_markets), "prices", notes)
            if names := lacking(quotes):
                markets = day_markets(quotes)
                for name in names:
                    _fill(quotes, name, _by_quote(quotes, markets[name]), "put-call parity", notes)
                left_out.append(markets[markets[["spot", "rate"]].isna().any(axis=1)])
                quotes = quotes.dropna(subset=["spot", "rate"])
            kept.update(quotes["underlying"].unique())
            yield to_arrow(quotes, SCHEMAS["quotes"])

    with parquet_writer(path, SCHEMAS["quotes"], **QUICKLY) as writer:
        for table in read_ahead(tables()):
            writer.write_table(table)
        skipped = pd.concat(left_out[1:] or left_out).rename(columns={"fault": "reason"})
        _refuse_losses(skipped, kept, origin)
    notes.count("Left out {} chains without a spot or rate.", len(skipped))
    return skipped[[*CHAIN_KEYS, "reason"]], notes.sentences()


def _by_quote(quotes: pd.DataFrame, by_chain: pd.Series) -> np.ndarray:
    return np.repeat(by_chain.to_numpy(), np.diff(chain_starts(quotes)))


def _closes(
    quotes: pd.DataFrame, prices: pd.DataFrame, day_markets: Callable[[pd.DataFrame], pd.DataFrame]
) -> np.ndarray:
    """The day's close, unless the quotes refute it, as they do one adjusted for later splits."""
    keys = ["underlying", "date"]
    close = prices.set_index(keys)["close"].reindex(pd.MultiIndex.from_frame(quotes[keys]))
    markets = day_markets(quotes.assign(spot=close.to_numpy()))
    is_refuted = (markets["caution"] == "spot") & (markets["fault"] != "")
    return np.where(_by_quote(quotes, is_refuted), np.nan, close)


def _refuse_losses(skipped: pd.DataFrame, kept: set[str], origin: str) -> None:
    """Parity gives an index its rate but no stock, and a study must not lose them unnoticed."""
    if lost := set(skipped.loc[skipped["rate"].isna(), "underlying"]) - kept:
        raise InputError(
            f"{origin}: there is no rate for {', '.join(sorted(lost)[:5])}. Add the column, put "
            f"FRED's DTB3.csv in files.series, or give {flags(['rate'])}."
        )
    if len(skipped) and not kept:
        raise InputError(f"{origin}: {skipped['reason'].iloc[0]}.")


def _fill(quotes: pd.DataFrame, name: str, values: np.ndarray, source: str, notes: Notes) -> None:
    own = quotes[name].to_numpy() if name in quotes else np.full(len(quotes), np.nan)
    filled = np.isnan(own) & ~np.isnan(values)
    quotes[name] = np.where(filled, values, own)
    notes.count(f"Took the {name} of {{}} quotes from {source}.", filled.sum())


def _bill_rates(quotes: pd.DataFrame, bills: pd.DataFrame) -> np.ndarray:
    rates = pd.merge_asof(quotes[["date"]], bills, on="date", tolerance=MAX_AGE_OF_RATE)
    return rates["rate"].to_numpy()
