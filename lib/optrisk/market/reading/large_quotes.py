"""Files of quotes of any size, checked whole and then read a few days at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from optrisk.io.atomic import PathLike
from optrisk.io.categories import stack
from optrisk.io.rows import Rows
from optrisk.io.spool import Room, Spool
from optrisk.market.reading.given import Given, Notes
from optrisk.market.reading.quotes import (
    ordered_and_unique,
    quote_pieces,
    refuse_no_bids,
    refuse_shared_spot,
)
from optrisk.market.reading.selection import Selection, selected
from optrisk.market.tables import CHAIN_KEYS, chain_starts, with_every_column

QUOTES_IN_MEMORY = 1_000_000


class LargeQuotes:
    """Iterate for the quotes table in whole days. All that can be refused is refused at once."""

    def __init__(
        self, files: Sequence[PathLike], given: Given, select: Selection | None, room: Room
    ) -> None:
        notes, self._origin = Notes(), ", ".join(map(str, files))
        self._spool, self._spellings = Spool("date", room, QUOTES_IN_MEMORY), Counter[str]()
        has_bids = False
        for file in files:
            for piece in quote_pieces(file, given, notes, is_alone=len(files) == 1):
                self._spool.add(piece)
                self._spellings.update(piece["underlying"].value_counts().to_dict())
                has_bids = has_bids or bool((piece["bid"] > 0).any())
        refuse_no_bids(self._spellings.total(), has_bids, self._origin, notes)
        chains, spot, days_of_spot = [], given.values().get("spot"), set[tuple]()
        for rows in self._spool:
            refuse_shared_spot(rows, spot, days_of_spot, self._origin)
            quotes = self._ordered(rows, notes)
            starts = chain_starts(quotes)
            chains.append(quotes[CHAIN_KEYS].iloc[starts[:-1]].assign(quotes=np.diff(starts)))
        self._whole = None if self._spool.is_on_disk else [quotes]
        chosen = selected(stack(chains), select or {}, CHAIN_KEYS)
        self._chosen = {key: chosen[key].unique().tolist() for key in select or {}}
        self.notes = notes.sentences()
        self.underlyings = chosen["underlying"].unique().tolist()
        self.chains, self.count = len(chosen), int(chosen["quotes"].sum())

    def __iter__(self) -> Iterator[Rows]:
        for quotes in self._whole or (self._ordered(rows, Notes()) for rows in self._spool):
            for key, values in self._chosen.items():
                quotes = quotes[quotes[key].isin(values)]
            if len(quotes):
                yield with_every_column(Rows.of(quotes).renumbered())

    def _ordered(self, rows: pd.DataFrame, notes: Notes) -> pd.DataFrame:
        return ordered_and_unique(rows, self._origin, notes, self._spellings)
