"""Which files optrisk wrote, so that it replaces or deletes no other.

An output folder has a hidden folder of records, with a fingerprint for each file. A record for
each file lets jobs on many machines write side by side. The Snakefile imports this; keep it light.
"""

import hashlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from optrisk.errors import InputError

RECORDS = ".optrisk"
FORMAT_KEY = b"optrisk.format"  # In the metadata of every Parquet file that we write.
_FILES_NAMED = 10
_HEAD_BYTES = 1 << 16

# Knows a file of ours that has no record, such as the first release's, by its content or company.
Recogniser = Callable[[Path], bool]


def protect(
    outputs: Iterable[Path], recognises: Recogniser, inputs: Iterable[Path], elsewhere: str
) -> None:
    """Refuse if writing `outputs` would cost an input, or a file that optrisk did not write.

    `elsewhere` tells the user how to choose another folder.
    """
    present = [path for path in dict.fromkeys(outputs) if os.path.lexists(path)]
    read = {_identity(path): path for path in inputs if path.exists()}
    for path in filter(Path.exists, present):
        if same := read.get(_identity(path)):
            alias = "" if same == path else f", which is the same file as {path}"
            raise InputError(
                f"The results would replace the input {same}{alias}. Move it, or {elsewhere}."
            )
    if foreign := [path for path in present if not is_ours(path, recognises)]:
        names = ", ".join(map(str, foreign[:_FILES_NAMED]))
        if len(foreign) > _FILES_NAMED:
            names += f" and {len(foreign) - _FILES_NAMED:,} more"
        them, were = ("it", "was") if len(foreign) == 1 else ("them", "were")
        raise InputError(
            f"This run would replace or delete {names}, which optrisk did not write or which "
            f"{were} changed since. Move or delete {them}, or {elsewhere}."
        )


def is_ours(path: Path, recognises: Recogniser) -> bool:
    if path.is_symlink():  # We make none.
        return False
    if record_of(path).exists():
        return path.is_file() and _fingerprint(path) in record_of(path).read_bytes().split()
    return recognises(path)


def keep_records(folder: Path) -> None:
    """From now on, record every file that `optrisk.io.atomic` puts in `folder`."""
    (folder / RECORDS).mkdir(parents=True, exist_ok=True)


def record_of(path: Path) -> Path:
    return path.parent / RECORDS / f"{path.name}.sha256"


def record(new: Path, target: Path) -> None:
    """Note that `new` is about to become `target`, if that folder keeps records.

    The file that is there stays ours too, since a kill or a failed job may leave it in place.
    """
    if record_of(target).parent.is_dir():
        draft = new.with_name(f"{new.name}.sha256")
        draft.write_bytes(b"\n".join(map(_fingerprint, filter(Path.is_file, [new, target]))))
        draft.replace(record_of(target))


def head(path: Path) -> bytes:
    """The start of a file; nothing if there is none."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def is_our_parquet(path: Path) -> bool:
    return FORMAT_KEY in _parquet_footer(path)


def _fingerprint(path: Path) -> bytes:
    # A footer has every column's size and range, and spares reading gigabytes.
    if footer := _parquet_footer(path):
        return hashlib.sha256(footer).hexdigest().encode()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()


def _parquet_footer(path: Path) -> bytes:
    if not path.is_file() or (size := path.stat().st_size) < 12:
        return b""
    with path.open("rb") as file:
        file.seek(size - 8)
        length = int.from_bytes(file.read(4), "little")
        if file.read() != b"PAR1" or length > size - 12:
            return b""
        file.seek(size - 8 - length)
        return file.read(length)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
