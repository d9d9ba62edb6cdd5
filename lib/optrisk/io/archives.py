"""Read a file that may be in gzip or zip. The Snakefile imports this; keep it light."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from optrisk.errors import InputError
from optrisk.io.atomic import PathLike

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"


def first_bytes(path: PathLike) -> bytes:
    try:
        with open(path, "rb") as stream:
            return stream.read(256)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def is_archive(path: PathLike) -> bool:
    return first_bytes(path).startswith((_GZIP, _ZIP))


@contextmanager
def open_unpacked(
    path: PathLike, word: str = ""
) -> Iterator[tuple[gzip.GzipFile | IO[bytes], str]]:
    """A file's content, unpacked as it is read, and its name without the archive.

    Of several files in a zip, the one whose name contains `word` is read.
    """
    start = first_bytes(path)
    try:
        if start.startswith(_ZIP):
            with zipfile.ZipFile(path) as archive:
                member = _only_member(archive, str(path), word)
                with archive.open(member) as stream:
                    yield stream, member
        elif start.startswith(_GZIP):
            with gzip.open(path) as unzipped:
                yield unzipped, Path(path).stem
        else:
            with open(path, "rb") as stream:
                yield stream, Path(path).name
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is truncated or damaged ({error}); fetch it again.") from None
    except RuntimeError as error:
        raise InputError(f"{path} cannot be unpacked ({error}); unpack it yourself.") from None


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
