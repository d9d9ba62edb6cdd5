"""Open a file by what it holds, whatever it is called."""

import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from optrisk.errors import InputError
from optrisk.io.archives import first_bytes, is_archive, open_unpacked
from optrisk.io.atomic import PathLike
from optrisk.io.source import ParquetSource, Source, json_source

_NOT_READ = (".xls", ".xlsx", ".ods", ".sas7bdat", ".dta", ".7z")


@contextmanager
def open_source(path: PathLike, expected: Collection[str], member: str = "") -> Iterator[Source]:
    """The table in a file. `expected` column names tell its header from any titles.

    Of several files in a zip, the one whose name contains `member` is read.
    """
    name, file = str(path), Path(path)
    if file.suffix.lower() in _NOT_READ:
        raise InputError(f"{name}: {file.suffix} files are not read; save the table as CSV.")
    if not file.is_file():
        raise InputError(f"{name} {'is not a file' if file.exists() else 'does not exist'}.")
    with ExitStack() as stack:
        if is_archive(path):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="optrisk-")))
            file = _unpack(path, folder, member)
        start = first_bytes(file)
        if start.startswith(b"PAR1"):
            yield ParquetSource(file, name)
        elif start.translate(None, b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"[{", b"[]")):
            yield json_source(file, name)
        else:
            # Imported here so that only text pays for loading DuckDB.
            from optrisk.io.delimited import DelimitedSource

            yield DelimitedSource(file, name, expected)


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
