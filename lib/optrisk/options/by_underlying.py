"""Quotes of any size and order, one underlying at a time."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from optrisk.errors import InputError
from optrisk.market.reading.frames import QuoteSource, quotes_from
from optrisk.market.reading.given import Given, Notes
from optrisk.market.reading.quotes import ordered_and_unique, quote_pieces, refuse_shared_spot
from optrisk.market.tables import SCHEMAS, to_arrow

UNSTORED = ("contract_id", "underlying")
SCHEMA = pa.schema([field for field in SCHEMAS["quotes"] if field.name not in UNSTORED])
LABELS = [field.name for field in SCHEMA if field.type == pa.string()]


class QuoteShelf:
    """Checked quotes in a temporary file, in batches of one underlying each."""

    def __init__(self, path: Path, pieces: Iterable[pd.DataFrame]) -> None:
        self._path = str(path)
        self._batches: dict[str, list[int]] = defaultdict(list)
        self.last_day, count = pd.Timestamp.min, 0
        spellings: dict[str, str] = {}
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_file(self._path, SCHEMA, options=options) as file:
            for piece in (piece for piece in pieces if len(piece)):
                self.last_day = max(self.last_day, piece["date"].max())
                codes, names = pd.factorize(piece["underlying"])
                order = np.argsort(codes, kind="stable")
                table = to_arrow(piece, SCHEMA).take(order).combine_chunks().to_batches()[0]
                sizes = np.bincount(codes)
                for name, stop, size in zip(names, sizes.cumsum(), sizes, strict=True):
                    file.write_batch(table.slice(stop - size, size))
                    self._batches[spellings.setdefault(name.upper(), name)].append(count)
                    count += 1
        self.names = sorted(self._batches)

    def quotes(self, name: str, notes: Notes) -> pd.DataFrame:
        """One underlying's, in the order of the quotes table."""
        with pa.OSFile(self._path) as source:
            file = pa.ipc.open_file(source, options=pa.ipc.IpcReadOptions(use_threads=False))
            table = pa.Table.from_batches([file.get_batch(i) for i in self._batches[name]])
        quotes = table.to_pandas(use_threads=False).astype(dict.fromkeys(LABELS, "category"))
        names = pd.Categorical.from_codes(np.zeros(len(quotes), np.int8), pd.Index([name]))
        quotes.insert(0, "underlying", names)
        return ordered_and_unique(quotes, "The quotes", notes)


@contextmanager
def shelved(
    source: QuoteSource, given: Given, notes: Notes, first: pd.Timestamp, last: pd.Timestamp
) -> Iterator[QuoteShelf]:
    """The quotes of `source` from `first` to `last`, through the reader."""
    pieces = (_between(rows, first, last) for rows in _pieces(source, given, notes))
    with tempfile.TemporaryDirectory(prefix="optrisk-") as folder:
        yield QuoteShelf(Path(folder, "quotes.arrow"), pieces)


def _between(rows: pd.DataFrame, first: pd.Timestamp, last: pd.Timestamp) -> pd.DataFrame:
    kept = rows["date"].between(first, last)
    return rows if kept.all() else rows[kept]


def _pieces(source: QuoteSource, given: Given, notes: Notes) -> Iterator[pd.DataFrame]:
    is_many = isinstance(source, Iterable) and not isinstance(source, str | pd.DataFrame)
    paths: list = list(source) if is_many else [source]  # type: ignore[arg-type]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        read = quotes_from(paths if is_many else source, given, None)
        for sentence in read.notes:
            notes.say(sentence)
        yield read.quotes
        return
    days: set = set()
    has_bids = False
    for path in paths:
        for piece in quote_pieces(path, given, notes, is_alone=len(paths) == 1):
            refuse_shared_spot(piece, given.values().get("spot"), days, str(path))
            has_bids = has_bids or bool((piece["bid"] > 0).any())
            yield piece
    if not has_bids:
        raise InputError(" ".join(["No standard contract has a bid.", *notes.sentences()]))
