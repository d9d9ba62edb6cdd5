"""Hidden folders for unfinished files, and the removal of those that a killed run left."""

import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO

from optrisk.io.full_disk import naming

if sys.platform != "win32":
    import fcntl

# The names that `scratch` gives, and the first release's folder for sorting a year of quotes.
_NAME = re.compile(r"\..+\.[a-z0-9_]{8}\.partial|\.\d{4}\.sort")
_LOCK = ".lock"
_DAY_SECONDS = 86_400


@contextmanager
def scratch(beside: Path) -> Iterator[Path]:
    """A new hidden folder, locked for as long as it is in use. A lock dies with its process."""
    beside.parent.mkdir(parents=True, exist_ok=True)
    while True:  # Until it is locked, another run may take it for a leftover.
        folder = Path(tempfile.mkdtemp(".partial", f".{beside.name}.", beside.parent))
        try:
            try:
                lock = (folder / _LOCK).open("ab")
            except FileNotFoundError:
                continue
            with lock:
                if _take(lock) is not False and (folder / _LOCK).exists():
                    yield folder
                    return
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def rooms(beside: Path) -> Iterator[Callable[[], Path]]:
    """Yield a maker of new folders. Their scratch folder is made only when one is asked for."""
    with naming(beside.parent), ExitStack() as stack:
        parent = cache(lambda: stack.enter_context(scratch(beside)))
        yield lambda: Path(tempfile.mkdtemp(dir=parent()))


def remove_unfinished(folder: str | os.PathLike[str], *, deep: bool = False) -> None:
    """Remove the scratch folders in `folder` that no process uses; if `deep`, below it too."""
    for parent, children, _ in os.walk(folder):
        for path in (Path(parent, name) for name in children if _NAME.fullmatch(name)):
            if not path.is_symlink():
                with suppress(OSError):  # Its own run has just removed it, or it is another user's.
                    _remove_if_abandoned(path)
        children[:] = [name for name in children if deep and not name.startswith(".")]


def _remove_if_abandoned(folder: Path) -> None:
    with (folder / _LOCK).open("ab") as lock:
        is_abandoned = _take(lock)
        if is_abandoned is None:
            changed = max(path.stat().st_mtime for path in folder.rglob("*"))
            is_abandoned = time.time() - changed > _DAY_SECONDS
        if not is_abandoned:
            return
        shutil.rmtree(folder, ignore_errors=True)
    (folder / _LOCK).unlink(missing_ok=True)  # Windows and NFS keep a file while it is open.
    folder.rmdir()


def _take(lock: BinaryIO) -> bool | None:
    """Whether the lock was free and is now held; None where the file system has no locks."""
    if sys.platform == "win32":
        return None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        return None
    return True
