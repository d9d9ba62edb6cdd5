"""Compile on a second core. The two processes share nothing but the cache."""

import atexit
import contextlib
import os
import subprocess
import sys
from collections.abc import Callable

from optrisk.io.source_hash import PACKAGE
from optrisk.numerics.compiled import announce
from optrisk.numerics.kernel_cache import cache_root

PATIENCE = 120.0  # Seconds.


def start(compile_some: Callable[[], None]) -> subprocess.Popen | None:
    """Call a module's function in a fresh Python, if there is one and a core for it.

    Unlike `multiprocessing`, this neither forks threads nor runs the user's script again.
    """
    from joblib import cpu_count  # Heeds a container's or scheduler's limit.

    if cpu_count() < 2 or not sys.executable or getattr(sys, "frozen", False):
        return None
    announce()
    name = compile_some.__name__
    # -P keeps the current folder's files from standing in for modules.
    command = [
        sys.executable,
        "-P",
        "-c",
        f"from {compile_some.__module__} import {name}; {name}()",
    ]
    paths = os.pathsep.join(map(str, [*filter(None, sys.path), PACKAGE.parent]))
    environment = os.environ | {"OPTRISK_CACHE": str(cache_root()), "PYTHONPATH": paths}
    quiet = subprocess.DEVNULL
    try:
        process = subprocess.Popen(
            command, env=environment, stdin=quiet, stdout=quiet, stderr=quiet
        )
    except OSError:
        return None
    atexit.register(_stop, process)
    return process


def finish(process: subprocess.Popen) -> None:
    """Wait for it. Whatever it has not stored by then is compiled here, on first use."""
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(PATIENCE)
    _stop(process)


def _stop(process: subprocess.Popen) -> None:
    process.kill()
    process.wait()
