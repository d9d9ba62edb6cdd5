"""Which WRDS tables a folder of web exports holds. Their names are random, so columns tell.

The Snakefile imports this; keep it light.
"""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from optrisk.errors import InputError
from optrisk.io.archives import open_unpacked
from optrisk.io.cells import fold
from optrisk.market.locations import named_files
from optrisk.market.wrds.catalogue import NEEDS, RAW, SERIES, TABLES, Raw

_TEXT = {"", ".csv", ".txt", ".tsv", ".gz", ".zip"}
_NOT_READ = {".sas7bdat", ".dta", ".xls", ".xlsx", ".parquet", ".json", ".7z"}
_HEADER_BYTES, _HEADER_LINES = 65_536, 50
_KNOWN = {fold(name) for raw in RAW.values() for c in raw.columns for name in raw.spellings(c)}
_CAN_LACK = {"idxdvd"}  # Put-call parity then gives the index's yield.
# Columns that one market table needs, although the raw table is of use without them.
_ALSO_NEEDS = {"prices": ("secprd", ["return", "cfadj"]), "momentum": ("factors_daily", ["umd"])}


def export_files(folder: str) -> dict[str, str]:
    """The folder's tables by key. Other files, such as a query's summary in PDF, are ignored."""
    files = named_files("files.wrds_exports", [folder])
    for file in files.values():
        if Path(file).suffix.lower() in _NOT_READ:
            raise InputError(f"{file} is not read. Export it as comma-delimited text, or move it.")
    return {key: file for key, file in files.items() if Path(file).suffix.lower() in _TEXT}


def header_of(file: str) -> set[str]:
    """The folded column names, from the line that has the most known ones."""
    with open_unpacked(file) as (stream, _):
        beginning = stream.read(_HEADER_BYTES)
    lines = beginning.decode("utf-8-sig", errors="replace").splitlines()[:_HEADER_LINES]
    headers = [{fold(cell) for cell in re.split(r"[,;\t|]", line)} for line in lines]
    return max(headers, key=lambda header: len(header & _KNOWN), default=set())


def tables_in(file: str, header: Collection[str]) -> list[Raw]:
    """The export's dated table, if any, and each undated one whose columns it carries."""
    options = RAW["opprcd"]
    if fold("strike_price") in header and "exdate" in header and _lacking(options, header):
        raise InputError(
            f"{file} holds option prices, but lacks {', '.join(_lacking(options, header))}. "
            "Export it again with the columns that docs/wrds.md lists."
        )
    found = [raw for raw in RAW.values() if not _lacking(raw, header)]
    if not found:
        raise InputError(
            f"{file} does not have the columns of any WRDS table that docs/wrds.md lists. "
            "Export it again with those, or move it out of the folder."
        )
    return [raw for raw in found if raw.dated_by][:1] + [raw for raw in found if not raw.dated_by]


def supplied_by(files: Iterable[str]) -> dict[str, list[str]]:
    """The market tables and series that the exports suffice for, and the files that each reads."""
    headers = {file: header_of(file) for file in files}
    holders: dict[str, list[str]] = {name: [] for name in RAW}
    for file, header in headers.items():
        for raw in tables_in(file, header):
            holders[raw.name].append(file)

    def lacking(target: str) -> list[str]:
        name, columns = _ALSO_NEEDS.get(target, ("opprcd", []))
        absent = [c for c in columns if any(c not in headers[file] for file in holders[name])]
        return absent + [name for name in NEEDS[target] if not (holders[name] or name in _CAN_LACK)]

    if lacking("quotes"):
        raise InputError(
            f"files.wrds_exports has no export of {' or '.join(lacking('quotes'))}. Quotes need "
            "option prices (opprcd), security prices (secprd) and the zero curve (zerocd); "
            "docs/wrds.md lists their columns."
        )
    return {
        target: sorted({file for name in NEEDS[target] for file in holders[name]})
        for target in (*TABLES, *SERIES)
        if not lacking(target)
    }


def _lacking(raw: Raw, header: Collection[str]) -> list[str]:
    return [
        column
        for column in raw.required.split()
        if not any(fold(name) in header for name in raw.spellings(column))
    ]
