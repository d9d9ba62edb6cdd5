"""How to know a study's file that has no record, as the first release's have none."""

import re
import zipfile
from pathlib import Path

from optrisk.io.ownership import head, is_our_parquet
from optrisk.workflow.drafts import LACKING, read_draft

_STARTS = {  # By the end of the name.
    ".filters.csv": rb"filter,quotes\n",
    ".skipped.csv": rb"underlying,date,expiry,settlement,(method,)?reason\n",
    ".counts.csv": rb"panel,row,count\n",
    ".dropped.csv": rb"reason,rows\n",
    ".json": rb'\[\]$|\[\n \{\n  "table": ',
    "exhibits.csv": rb"exhibit,lacks\n",
    "report.html": rb"(?s)<!DOCTYPE html>.{0,300}<title>optrisk report",
}
_HASHED = re.compile(r"[\w-]*-[0-9a-f]{10}")  # A download, or the folder of a parsed file.
_TOGETHER_SECONDS = 2


def recognises(path: Path, results: Path) -> bool:
    for ending, start in _STARTS.items():
        if path.name.endswith(ending):
            return bool(re.match(start, head(path)))
    if path.suffix == ".parquet":
        return is_our_parquet(path)
    if path.suffix == ".zip":
        return bool({LACKING, "exhibit.json"} & set(_drafted(path)))
    if path.name.endswith(".notes.txt"):
        return recognises(path.with_name(path.name.replace("notes.txt", "skipped.csv")), results)
    if path.suffix in (".csv", ".tex", ".pdf", ".png") and path.is_relative_to(results):
        draft = results / "drafts" / path.relative_to(results).with_suffix(".zip")
        return path.is_file() and (
            _drafted(draft).get(path.name) == path.read_bytes() or _is_of_earlier_draft(path, draft)
        )
    return bool(_HASHED.fullmatch(path.name))


def _drafted(draft: Path) -> dict[str, bytes]:
    try:
        return read_draft(draft)
    except (OSError, zipfile.BadZipFile):
        return {}


def _is_of_earlier_draft(path: Path, draft: Path) -> bool:
    """Whether an exhibit's files were all written at one moment, before its present draft."""
    numbers = path.with_suffix(".csv")
    files = [path.with_suffix(ending) for ending in (".csv", ".tex", ".pdf", ".png")]
    times = [file.stat().st_mtime for file in files if file.is_file()]
    return (
        head(numbers).partition(b"\n")[0].endswith(b",source")
        and len(times) > 1
        and max(times) - min(times) < _TOGETHER_SECONDS
        and (not draft.exists() or max(times) < draft.stat().st_mtime)
    )
