"""Which exports and which names each year rests on, so that a new export leaves the others alone.

As with `market/files/survey.py`, Snakemake needs this before any job starts and imports it.
"""

import hashlib
import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from optrisk.market.files.survey import announce, remembered, stamp_of
from optrisk.market.wrds.catalogue import NEEDS, RAW, parts_of

_ALL = "all"


class ExportSurvey:
    """`parsing` and `naming` are the parameters of the rules for exports and for securities."""

    def __init__(
        self,
        exports: Mapping[str, str],
        folder: str,
        parsing: Mapping[str, Any],
        naming: Mapping[str, Any],
    ) -> None:
        self._folder = folder
        stamps = {key: stamp_of(file, parsing) for key, file in exports.items()}
        listings = {key: Path(folder, key, "listing.json") for key in exports}
        self._parts = {
            key: remembered(
                listings[key].with_name("survey.json"),
                stamps[key],
                partial(_read_keys, file, listings[key], **parsing["settings"]),
            )
            for key, file in exports.items()
        }
        years = sorted({year for parts in self._parts.values() for _, year in parts if year})
        self._names = remembered(
            Path(folder, "names.json"),
            {"exports": stamps, "naming": naming},
            partial(
                _write_securities, list(listings.values()), years, folder, **naming["settings"]
            ),
        )

    def exports(self, table: str, year: int) -> list[str]:
        """The keys of the exports that a year of a market table reads."""
        read = [[name, part] for name in NEEDS[table] for part in parts_of(name, [year])]
        return [key for key, parts in self._parts.items() if any(part in parts for part in read)]

    def securities(self, table: str, year: int) -> str:
        """A file of the securities that it can hold. The file's name changes with its contents."""
        own = self._names.get(f"{table} {year}", self._names[_ALL])
        return f"{self._folder}/{own}"


def _read_keys(file: str, listing: Path, **settings: Any) -> list[list]:
    from optrisk.market.wrds.exports import unpack_export

    announce(file)
    unpack_export(file, listing.parent, listing, keys_only=True, **settings)
    return [[part["table"], part["year"]] for part in json.loads(listing.read_text("utf-8"))]


def _write_securities(
    listings: list[Path], years: list[int], folder: str, **settings: Any
) -> dict[str, str]:
    """Return the files' names. A table that goes through links may reach any security."""
    import pyarrow.compute as pc

    from optrisk.io.storage import read_parquet, write_parquet
    from optrisk.market.wrds.raw import RawTables
    from optrisk.market.wrds.securities import list_securities

    raw = RawTables(listings)
    securities = list_securities(raw, **settings).drop_columns("issuer")

    def written(rows: Any) -> str:
        name = (
            f"securities-{hashlib.sha256(repr(rows.to_pydict()).encode()).hexdigest()[:10]}.parquet"
        )
        if not Path(folder, name).exists():
            write_parquet(rows, Path(folder, name))
        return name

    names = {_ALL: written(securities)}
    for table, needs in NEEDS.items():
        for year in years:
            files = [file for name in needs if RAW[name].scope for file in raw.files(name, year)]
            if files:
                secids = read_parquet(files, ["secid"])["secid"].unique()
                is_own = pc.field("secid").isin(secids)
                names[f"{table} {year}"] = written(securities.filter(is_own))
    return names
