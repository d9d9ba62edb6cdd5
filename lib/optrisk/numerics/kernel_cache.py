"""Compiled kernels on disk.

numba's own cache goes stale when a callee in another file changes, fails on a truncated file, and
has one index for all processors, which two kinds of node on one home can mix up. Here each
signature has a file, in a folder named by the module's code, the processor and the versions.
"""

import atexit
import contextlib
import hashlib
import os
import pickle
import shutil
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import serialize

from optrisk.io.atomic import atomic
from optrisk.io.source_hash import source_hash

UNUSED_DAYS = 30  # A folder that no process has used for so long is removed.
_FOLDERS = "*-" + "[0-9a-f]" * 16
_OUR_FILES = {".kernel", ".nbi", ".nbc"}  # The last two are numba's, from release 0.1.0.


class KernelCache:
    """What has been compiled of one function. A file that cannot be read or written is a miss."""

    def __init__(self, function: Callable[..., Any], processor: object) -> None:
        self._module, self._name = function.__module__, function.__qualname__
        self._code, self._processor = _code_of(function.__code__.co_filename), processor

    def __contains__(self, key: str) -> bool:
        return os.path.isfile(self._file(key))

    def load(self, key: str) -> Any:
        try:
            # The checksum of zlib finds damage that would abort the process inside LLVM.
            return pickle.loads(zlib.decompress(self._file(key).read_bytes()))
        except (OSError, zlib.error):
            return None

    def save(self, key: str, compiled: object) -> None:
        with contextlib.suppress(OSError):
            with atomic(self._file(key)) as partial:
                partial.write_bytes(zlib.compress(serialize.dumps(compiled), 0))
            _prune(cache_root())

    def _file(self, key: str) -> Path:
        folder = _folder(self._module, self._code, self._processor)
        return folder / f"{self._name}-{_digest(key)}.kernel"


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


@cache
def _code_of(filename: str) -> str:
    return source_hash([Path(filename).resolve()])


@cache
def _folder(module: str, code: str, processor: object) -> Path:
    versions = sys.version_info[:2], numba.__version__, llvmlite.__version__, np.__version__
    folder = cache_root() / f"{module}-{_digest((code, processor, versions))}"
    with contextlib.suppress(OSError):
        os.utime(folder)  # Marks it as in use.
    return folder


@cache
def _prune(root: Path) -> None:
    """OPTRISK_CACHE may name a folder that holds other things, which must stay."""
    for folder in root.glob(_FOLDERS):
        if time.time() - folder.stat().st_mtime > UNUSED_DAYS * 86_400:
            endings = {file.suffix for file in folder.rglob("*") if file.is_file()}
            if endings and endings <= _OUR_FILES:
                shutil.rmtree(folder, ignore_errors=True)


@cache
def cache_root() -> Path:
    root = Path(os.environ.get("OPTRISK_CACHE") or platformdirs.user_cache_dir("optrisk"))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:  # A cluster node's home may be read-only.
        root = Path(tempfile.mkdtemp(prefix="optrisk-"))
        atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root
