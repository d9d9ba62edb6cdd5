"""Raw tables on disk, as WRDS gives them. Downloads and exports both end here.

A listing is a JSON file that names the Parquet files which hold each table and year.
"""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from optrisk.errors import InputError
from optrisk.io.atomic import PathLike, write_text
from optrisk.market.wrds.catalogue import RAW, Raw, kind_of, parts_of

MISSING = -99.99  # OptionMetrics' mark, which WRDS does not always turn into a null.
# The ss_flag of an export that lacks the column, as against an empty cell.
NOT_EXPORTED = "not exported"

_TYPES = {"date": pa.timestamp("us"), "text": pa.string(), "number": pa.float64()}


def schema_of(raw: Raw) -> pa.Schema:
    return pa.schema([(column, _TYPES[kind_of(column)]) for column in raw.columns])


def write_listing(parts: Iterable[Mapping[str, Any]], path: PathLike) -> None:
    """Each part has a `table`, a `year` or None, a `file`, and whatever tells its origin."""
    folder = Path(path).parent
    relative = [{**part, "file": os.path.relpath(part["file"], folder)} for part in parts]
    write_text(json.dumps(relative, indent=1), path)


class RawTables:
    """The tables that some listings name. A table that none names is empty."""

    def __init__(self, listings: Iterable[PathLike]) -> None:
        self._parts = [
            (listing, part)
            for listing in map(Path, listings)
            for part in json.loads(listing.read_text(encoding="utf-8"))
        ]

    def files(self, name: str, *years: int) -> list[Path]:
        """The files that converting `years` reads; give no year for an undated table."""
        wanted = {(name, year) for year in parts_of(name, list(years))}
        listed = {
            Path(os.path.normpath(listing.parent / part["file"])): listing
            for listing, part in self._parts
            if (part["table"], part["year"]) in wanted
        }
        for file, listing in listed.items():
            if not file.exists():
                raise InputError(f"{file} is gone. To get it again, add --forcerun {listing}")
        return sorted(listed)

    def read(self, name: str, *years: int, secids: Iterable[float] | None = None) -> pd.DataFrame:
        """A table that fits in memory, without the repeats that overlapping exports bring."""
        schema = schema_of(RAW[name])
        rows = None if secids is None else [("secid", "in", pa.array(secids, pa.float64()))]
        tables = [
            pq.read_table(file, schema=schema, filters=rows) for file in self.files(name, *years)
        ]
        frame = pa.concat_tables([schema.empty_table(), *tables]).to_pandas()
        return frame.drop_duplicates(ignore_index=True)
