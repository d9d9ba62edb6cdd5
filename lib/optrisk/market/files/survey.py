"""The years that each of the user's files touches, so that a year depends on those files alone.

Snakemake needs this before any job starts. A checkpoint would not do: all that follows one runs
again whenever it does. The Snakefile imports this module, so the readers are imported on demand.
"""

import json
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from optrisk.io.atomic import PathLike, write_text

_SLOW_BYTES = 200_000_000


class Survey(NamedTuple):
    years: list[int] | None  # None for a table without dates, which serves every year.
    lacks: list[str]  # Of the quotes' spot and rate.

    def touches(self, first: int, last: int) -> bool:
        return self.years is None or any(first <= year <= last for year in self.years)


def survey(table: str, file: PathLike, parameter: Mapping[str, Any], memo: PathLike) -> Survey:
    """Read the dates, unless `memo` has them for this file and the parsing rule's `parameter`."""
    read = partial(_read_dates, table, file, parameter["settings"])
    return Survey(*remembered(memo, stamp_of(file, parameter), read))


def stamp_of(file: PathLike, parameter: Mapping[str, Any]) -> dict[str, Any]:
    status = Path(file).stat()
    return {"modified": status.st_mtime_ns, "bytes": status.st_size, "parameter": parameter}


def remembered(memo: PathLike, subject: Mapping[str, Any], find: Callable[[], Any]) -> Any:
    """What `find` gives, unless the file `memo` has it for this `subject`."""
    if Path(memo).exists() and (known := json.loads(Path(memo).read_text()))["subject"] == subject:
        return known["survey"]
    found = find()
    write_text(json.dumps({"subject": subject, "survey": found}), memo)
    return found


def announce(file: PathLike) -> None:
    if Path(file).stat().st_size > _SLOW_BYTES:
        print(f"Listing the years in {file}", file=sys.stderr, flush=True)


def _read_dates(table: str, file: PathLike, settings: Mapping[str, Any]) -> Survey:
    from optrisk.market.reading.given import Given
    from optrisk.market.reading.quotes import years_and_lacks
    from optrisk.market.reading.stock_tables import table_years

    announce(file)
    if table == "quotes":
        return Survey(*years_and_lacks(file, Given(**settings)))
    return Survey(table_years(table, file, settings["columns"], settings["date_order"]), [])
