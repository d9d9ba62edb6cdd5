"""The tables of results in their order, however large they are."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from optrisk.density.columns import DAY_KEYS, HORIZON_KEYS
from optrisk.density.picture_kinds import FEWEST_DATES, MOST_HISTORIES, USUAL_DAYS
from optrisk.density.questions import ENDS
from optrisk.io.spool import Room, Spool
from optrisk.io.storage import write_csv_pieces
from optrisk.market.tables import CHAIN_KEYS

ROWS_IN_MEMORY = 50_000  # Of each table.

_ORDERS = {
    "metrics.csv": CHAIN_KEYS,
    "skipped.csv": CHAIN_KEYS,
    "horizons.csv": HORIZON_KEYS[:-1],
    "events.csv": [*DAY_KEYS, "earnings_date"],
}
_DECILES = [f"q{level}" for level in range(10, 100, 10)]


def in_order(name: str, rows: pd.DataFrame, questions: Sequence[str]) -> pd.DataFrame:
    """The table `name` by underlying and date, with the columns of the `questions` last."""
    sections = [
        section.sort_values(keys, kind="stable", ignore_index=True)
        for section, keys in _sections(name, rows)
    ]
    table = pd.concat([sections[0], *filter(len, sections[1:])], ignore_index=True)
    asked = [question + end for question in questions for end in ENDS]
    last = [column for column in asked if column in table and column not in _DECILES]
    return table[[*table.columns.drop(last), *last]]


def _sections(name: str, rows: pd.DataFrame) -> list[tuple[pd.DataFrame, list[str]]]:
    """With the keys of each one's order. Skipped horizons follow the skipped chains."""
    if name != "skipped.csv":
        return [(rows, _ORDERS[name])]
    is_chain = rows["expiry"].notna()
    keys = [key for key in _ORDERS["horizons.csv"] if key in rows]
    return [(rows[is_chain], CHAIN_KEYS), (rows[~is_chain], keys)]


class ResultTables:
    """Tables that come by date and are written by underlying."""

    def __init__(self, questions: Sequence[str], room: Room) -> None:
        self._questions, self._room = questions, room
        self._spools: dict[str, dict[int, Spool]] = {}

    def add(self, name: str, rows: pd.DataFrame) -> None:
        spools = self._spools.setdefault(name, {})
        for number, (section, _) in enumerate(_sections(name, rows)):
            spool = Spool("underlying", self._room, ROWS_IN_MEMORY)
            spools.setdefault(number, spool).add(section)

    def write(self, folder: Path) -> dict[str, pd.DataFrame]:
        """Write each table. Return the small ones, and of the others what the picture shows."""
        kept: dict[str, pd.DataFrame] = {}
        for name in sorted(self._spools):  # The horizons before the metrics.
            write_csv_pieces(self._spans(name, kept), folder / name)
        return kept

    def _spans(self, name: str, kept: dict[str, pd.DataFrame]) -> Iterator[pd.DataFrame]:
        spools = self._spools[name].values()
        is_large = any(spool.is_on_disk for spool in spools)
        for span in (span for spool in spools for span in spool):
            yield (rows := in_order(name, span, self._questions))
            if is_large:
                rows = _near_the_usual_horizon(name, rows)
            rows = pd.concat([kept[name], rows], ignore_index=True) if name in kept else rows
            kept[name] = (
                _of_pictured_days(rows, kept.get("horizons.csv"), name) if is_large else rows
            )


def _near_the_usual_horizon(name: str, rows: pd.DataFrame) -> pd.DataFrame:
    """Many days are drawn by a row of each."""
    if name not in ("metrics.csv", "horizons.csv"):
        return rows[:0]
    miss = (rows["days"] - USUAL_DAYS).abs().to_numpy()
    nearest = rows.iloc[miss.argsort(kind="stable")].drop_duplicates([*DAY_KEYS, "method"])
    return nearest.sort_index()


def _of_pictured_days(rows: pd.DataFrame, horizons: pd.DataFrame | None, name: str) -> pd.DataFrame:
    """All days of the fullest underlyings, and of the others as many as a ranking can have."""
    if rows.empty:
        return rows
    names = rows["underlying"]
    leading = horizons if name == "metrics.csv" and horizons is not None and len(horizons) else rows
    counts = leading["underlying"].value_counts(sort=False).sort_index()
    is_early = rows["date"].groupby(names).rank("dense") <= FEWEST_DATES
    return rows[is_early | names.isin(counts.nlargest(MOST_HISTORIES).index)]
