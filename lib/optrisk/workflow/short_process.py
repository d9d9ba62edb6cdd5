"""Less garbage collection, for a process that does one job and exits."""

import atexit
import gc


def collect_rarely() -> None:
    """Stop rescanning the libraries' objects, which takes a fifth of a short job's time."""
    gc.freeze()
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
