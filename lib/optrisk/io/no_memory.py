"""Know a lack of memory, which each library reports in its own way."""

import errno
import sys

_LEAST_BYTES = 1_000_000_000

NO_MEMORY = (
    "Memory ran out. Earlier results are as they were. Allow more (see `ulimit -v`), or use fewer "
    "--jobs, and run the same command again."
)
_WORDS = [
    "out of memory",
    "cannot allocate memory",
    "bad_alloc",
    "can't start new thread",
    "failed to launch worker thread",
    "resource temporarily unavailable",
    "failed to map segment",
]


def is_lack_of_memory(error: BaseException | None) -> bool:
    """Also where it was caught and blamed on something else, such as a damaged file."""
    while error is not None:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
            return True
        is_busy = isinstance(error, BlockingIOError)  # It has the words of a thread that failed.
        if not is_busy and any(words in str(error).lower() for words in _WORDS):
            return True
        error = error.__cause__ or error.__context__
    return False


def check_memory_limit() -> None:
    """Under a cap too low even for the libraries, OpenBLAS would retry for ever as it loads."""
    if sys.platform != "win32":
        import resource

        if 0 <= resource.getrlimit(resource.RLIMIT_AS)[0] < _LEAST_BYTES:
            raise MemoryError
