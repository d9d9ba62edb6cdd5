"""Guards on a study's folders: one source, one run at a time, and no harm to a user's file."""

from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from filelock import BaseFileLock, FileLock, Timeout

from optrisk.errors import InputError
from optrisk.io.atomic import write_text
from optrisk.io.ownership import head, protect
from optrisk.io.scratch import remove_unfinished
from optrisk.workflow.schema import Source
from optrisk.workflow.unrecorded import recognises

SOURCE_FILE = "source.txt"
_held: list[BaseFileLock] = []


def check_source(results: str, source: str) -> None:
    """Refuse a folder that holds another source's results."""
    earlier = _recorded_source(results) or source
    if earlier != source:
        raise InputError(
            f"{results}/ holds results from source '{earlier}', but this run's is '{source}'. "
            f"Name another folder (--config results=results-{source}) or delete this one."
        )


def lock() -> None:
    """Lock the working folder until this process ends.

    Snakemake's own lock outlives a killed run and blocks the next; this one dies with it.
    """
    held = FileLock(".snakemake/optrisk.lock", thread_local=False)
    try:
        held.acquire(blocking=False)
    except Timeout:
        raise InputError("another run is working in this folder. Wait for it to finish.") from None
    _held.append(held)


def protect_study(outputs: Iterable[str], results: str, inputs: Iterable[str]) -> None:
    """Refuse if one of `outputs`, which are about to be replaced or deleted, is the user's."""
    is_study = bool(_recorded_source(results))

    def is_recognised(path: Path) -> bool:
        if path.name == SOURCE_FILE or path.suffix == ".log":  # Logs grow, so none has a record.
            return is_study or not head(path)
        return recognises(path, Path(results))

    files = [Path(results, SOURCE_FILE), *map(Path, outputs)]
    elsewhere = "name another folder in the setting results or data"
    protect(files, is_recognised, map(Path, inputs), elsewhere)


def claim(results: str, source: str, data: Iterable[str]) -> None:
    """Clear what killed runs left in the study's folders, and record the source."""
    for folder in (results, *data):
        remove_unfinished(folder, deep=True)
    if not Path(results, SOURCE_FILE).exists():
        write_text(source + "\n", Path(results, SOURCE_FILE))


def _recorded_source(results: str) -> str | None:
    word = head(Path(results, SOURCE_FILE)).decode(errors="replace").strip()
    return word if word in get_args(Source) else None
