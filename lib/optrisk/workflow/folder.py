"""Guards on the results folder: one source, and one run at a time."""

import sys
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from optrisk.errors import InputError
from optrisk.io.atomic import remove_unfinished, write_text

SOURCE_FILE = "source.txt"
_held: list[BaseFileLock] = []


def check_source(results: str, source: str) -> None:
    """Refuse a folder that holds another source's results."""
    record = Path(results, SOURCE_FILE)
    earlier = record.read_text().strip() if record.exists() else source
    if earlier != source:
        raise InputError(
            f"{results}/ holds results from source '{earlier}', but this run's is '{source}'. "
            f"Name another folder (--config results=results-{source}) or delete this one."
        )


def claim(results: str, source: str) -> None:
    """Lock the working folder until this process ends, record the source, and tidy up.

    Snakemake's own lock outlives a killed run and blocks the next; this one dies with it.
    """
    lock = FileLock(".snakemake/optrisk.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        sys.exit("Error: another run is working in this folder. Wait for it to finish.")
    _held.append(lock)
    remove_unfinished(results)
    write_text(source + "\n", Path(results, SOURCE_FILE))
