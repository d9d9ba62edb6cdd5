"""The decorator that compiles hot loops."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
import platformdirs

from optrisk.self_contained import SelfContained
from optrisk.source_hash import source_hash

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "cache": True,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": SelfContained,
}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile with numba, releasing the GIL so that threads can share out the work.

    numba's own cache goes stale when a callee in another file changes, so each module caches
    in a folder named by the hash of all the code that it imports.
    """
    if function is None:
        return partial(kernel, **options)
    config: Any = numba.config
    usual_folder = config.CACHE_DIR
    config.CACHE_DIR = _cache_folder(function.__code__.co_filename)
    try:
        return numba.njit(**(_OPTIONS | options))(function)
    finally:
        config.CACHE_DIR = usual_folder


@cache
def _cache_folder(filename: str) -> str:
    path = Path(filename).resolve()
    return str(_cache_root() / f"{path.stem}-{source_hash([path])}")


@cache
def _cache_root() -> Path:
    root = Path(os.environ.get("OPTRISK_CACHE") or platformdirs.user_cache_dir("optrisk"))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:  # A cluster node's home may be read-only.
        root = Path(tempfile.mkdtemp(prefix="optrisk-"))
        atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root
