"""Open a file by what it holds; only workbooks, Stata and SAS files are known by their names."""

import codecs
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd

from optrisk.errors import InputError
from optrisk.io.archives import first_bytes, is_archive, open_unpacked
from optrisk.io.atomic import PathLike
from optrisk.io.cells import fold
from optrisk.io.source import FrameSource, ParquetSource, Source, json_source

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_STATA, _SAS = (".dta",), (".sas7bdat",)
_SHEET_TITLE_ROWS = 51


@contextmanager
def open_source(
    path: PathLike, expected: Collection[str], member: str = "", encoding: str | None = None
) -> Iterator[Source]:
    """The table in a file. `expected` column names tell its header from any titles.

    Of several files in a zip, the one whose name contains `member` is read.
    """
    name, file = str(path), Path(path)
    if file.suffix.lower() == ".7z":
        raise InputError(f"{name}: .7z files are not read; unpack it.")
    if not file.is_file():
        raise InputError(f"{name} {'is not a file' if file.exists() else 'does not exist'}.")
    with ExitStack() as stack:

        def scratch() -> Path:
            return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="optrisk-")))

        if file.suffix.lower() not in _WORKBOOKS and is_archive(path):
            file = _unpack(path, scratch(), member)
        if file.suffix.lower() in _STATA + _SAS:
            yield FrameSource(_data_set(file, name, encoding), name)
            return
        if file.suffix.lower() in _WORKBOOKS:  # As text, its titles and footers are found too.
            sheet, file = _sheet(file, name, expected), scratch() / "sheet.csv"
            sheet.to_csv(file, header=False, index=False)
        elif encoding and not first_bytes(file).startswith((b"PAR1", codecs.BOM_UTF8)):
            file = _in_utf8(file, name, encoding, scratch())
        start = first_bytes(file)
        if start.startswith(b"PAR1"):
            yield ParquetSource(file, name)
        elif start.translate(None, b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"[{", b"[]")):
            yield json_source(file, name, expected)
        else:
            # Imported here so that only text pays for loading DuckDB.
            from optrisk.io.delimited import DelimitedSource

            yield DelimitedSource(file, name, expected)


@contextmanager
def _reading(name: str, form: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # These readers raise errors of many kinds at a damaged file.
        raise InputError(
            f"{name} cannot be read as {form} ({error}). Save the table as CSV."
        ) from None


def _sheet(file: Path, name: str, expected: Collection[str]) -> pd.DataFrame:
    """The only sheet, or the only one with several of the `expected` headers."""
    with _reading(name, "a workbook"):
        sheets = pd.read_excel(
            file, None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    known = set(map(fold, expected))
    tables = [
        title
        for title, sheet in sheets.items()
        if len(known & {fold(str(cell)) for cell in sheet[:_SHEET_TITLE_ROWS].to_numpy().flat}) > 2
    ] or [title for title, sheet in sheets.items() if not sheet.empty]
    if len(tables) > 1:
        raise InputError(f"{name} has the sheets {', '.join(tables)}; save each as its own file.")
    return sheets[tables[0]] if tables else pd.DataFrame()


def _data_set(file: Path, name: str, encoding: str | None) -> pd.DataFrame:
    with _reading(name, "Stata or SAS data"):
        is_stata = file.suffix.lower() in _STATA
        frame = pd.read_stata(file) if is_stata else pd.read_sas(file, encoding=encoding or "infer")
    # Stata's default type has seven digits, so a strike of 22.1 would become 22.100000381.
    singles = frame.select_dtypes("float32")
    frame[singles.columns] = singles.astype("str").astype(float)
    return frame


def _in_utf8(file: Path, name: str, encoding: str, folder: Path) -> Path:
    copy = folder / file.name
    try:
        with file.open(encoding=encoding) as text, copy.open("w", encoding="utf-8") as target:
            shutil.copyfileobj(text, target)
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"{name} cannot be read as {encoding} ({error}). Correct --encoding (in a study, "
            "files.encoding)."
        ) from None
    return copy


def _unpack(path: PathLike, folder: Path, member: str) -> Path:
    """Decompress into `folder`. DuckDB 1.5 would read a truncated gzip file without complaint."""
    try:
        with open_unpacked(path, member) as (packed, name):
            unpacked = folder / f"table{Path(name).suffix}"
            with unpacked.open("wb") as target:
                shutil.copyfileobj(packed, target, 1 << 20)
    except OSError as error:
        raise InputError(
            f"{path} cannot be unpacked in {folder.parent}: {error.strerror}. "
            "Set TMPDIR to a folder with room for it."
        ) from None
    return unpacked
