"""Drafts: an exhibit's files in one archive, or a note of what the exhibit lacks.

Whether a sample is large enough shows only once the exhibit is computed. With a draft in
between, the default run can list such exhibits and go on, while asking for one by name fails.
"""

import csv
import sys
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from optrisk.errors import InsufficientData
from optrisk.io.atomic import PathLike, atomic
from optrisk.io.ownership import Recogniser, is_ours

LACKING = "lacking.txt"


def write_draft(path: PathLike, files: Mapping[str, bytes]) -> None:
    with atomic(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)  # Undated, so reruns are identical.


def read_draft(path: PathLike) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def publish(draft: PathLike, targets: Iterable[PathLike]) -> None:
    """Copy an exhibit's files out of its draft."""
    files = read_draft(draft)
    if LACKING in files:
        raise InsufficientData(f"{Path(draft).stem} cannot be built. {files[LACKING].decode()}")
    for target in targets:
        with atomic(target) as partial:
            partial.write_bytes(files[partial.name])


def write_inventory(
    path: PathLike,
    drafts: Mapping[str, PathLike],
    unsupplied: Mapping[str, str],
    files: Mapping[str, Iterable[str]],
    recognises: Recogniser,
) -> None:
    """List every exhibit with what it lacks, and withdraw our `files` of those that lack."""
    lacks = {name: read_draft(draft).get(LACKING, b"").decode() for name, draft in drafts.items()}
    lacks |= unsupplied
    if all(lacks.values()):
        raise InsufficientData(
            "No exhibit can be built."
            + "".join(f"\n  {name}: {why}" for name, why in lacks.items())
        )
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("exhibit", "lacks"), *lacks.items()])
    for name, reason in lacks.items():
        if reason:
            print(f"Not built: {name}. {reason}", file=sys.stderr)
            published = [Path(path).parent / file for file in files[name]]
            for stale in [file for file in published if is_ours(file, recognises)]:
                stale.unlink()


def read_inventory(path: PathLike) -> dict[str, str]:
    with open(path, encoding="utf-8", newline="") as file:
        return {row["exhibit"]: row["lacks"] for row in csv.DictReader(file)}


def built_exhibits(inventory: PathLike) -> list[str]:
    return [name for name, reason in read_inventory(inventory).items() if not reason]
