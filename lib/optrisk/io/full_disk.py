"""Say which file a full disk stopped. The errors of `write` and of pyarrow name none."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class NoRoom(OSError):
    def __str__(self) -> str:
        return (
            f"Could not write {self.filename}: {self.strerror}. "
            "Make room on that disk and run the same command again."
        )


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Blame `path` if the block runs out of room, unless a file has been named already."""
    try:
        yield
    except NoRoom:
        raise
    except Exception as error:
        code = _lack_of_room(error)
        if code is None:
            raise
        raise NoRoom(code, os.strerror(code), str(path)) from None


def _lack_of_room(error: Exception) -> int | None:
    if isinstance(error, OSError) and error.errno:
        return error.errno if error.errno in _NO_ROOM else None
    # DuckDB, and at times pyarrow, give the system's words without its number.
    return next((code for code in _NO_ROOM if os.strerror(code) in str(error)), None)


@contextmanager
def standing_for(temporary: Path, folder: Path) -> Iterator[None]:
    """Name a file of `temporary` by the place in `folder` for which it was meant."""
    try:
        yield
    except NoRoom as error:
        if Path(error.filename).is_relative_to(temporary):
            error.filename = str(folder / Path(error.filename).relative_to(temporary))
        raise
