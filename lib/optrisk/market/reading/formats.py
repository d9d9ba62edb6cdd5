"""Open a file by what it holds, whatever it is called."""

import gzip
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from optrisk.atomic import PathLike
from optrisk.errors import InputError
from optrisk.market.reading.source import ParquetSource, Source, json_source

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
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
        if _first_bytes(file, name).startswith((_GZIP, _ZIP)):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="optrisk-")))
            file = _unpack(file, name, folder, member)
        start = _first_bytes(file, name)
        if start.startswith(b"PAR1"):
            yield ParquetSource(file, name)
        elif start.translate(None, b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"[{", b"[]")):
            yield json_source(file, name)
        else:
            # Imported here so that only text pays for loading DuckDB.
            from optrisk.market.reading.delimited import DelimitedSource

            yield DelimitedSource(file, name, expected)


def _first_bytes(file: Path, name: str) -> bytes:
    try:
        with file.open("rb") as stream:
            return stream.read(256)
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None


def _unpack(file: Path, name: str, folder: Path, member: str) -> Path:
    """Decompress into `folder`. DuckDB 1.5 would read a truncated gzip file without complaint."""
    packed: gzip.GzipFile | IO[bytes]
    try:
        with ExitStack() as stack:
            if _first_bytes(file, name).startswith(_GZIP):
                member = file.stem
                packed = stack.enter_context(gzip.open(file))
            else:
                archive = stack.enter_context(zipfile.ZipFile(file))
                member = _only_member(archive, name, member)
                packed = stack.enter_context(archive.open(member))
            unpacked = folder / f"table{Path(member).suffix}"
            with unpacked.open("wb") as target:
                shutil.copyfileobj(packed, target, 1 << 20)
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(f"{name} is truncated or damaged ({error}); fetch it again.") from None
    except RuntimeError as error:
        raise InputError(f"{name} cannot be unpacked ({error}); unpack it yourself.") from None
    except OSError as error:
        raise InputError(
            f"{name} cannot be unpacked in {folder.parent}: {error.strerror}. "
            "Set TMPDIR to a folder with room for it."
        ) from None
    return unpacked


def _only_member(archive: zipfile.ZipFile, name: str, word: str) -> str:
    members = [
        member.filename
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.startswith(".")
    ]
    members = [member for member in members if word in member.lower()] or members
    if len(members) != 1:
        raise InputError(f"{name} holds {len(members)} files, not one; unpack it and name them.")
    return members[0]
