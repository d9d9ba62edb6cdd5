"""Which parsed parts each year needs. The Snakefile imports this; keep it light."""

import json
from collections.abc import Iterable
from pathlib import Path

from optrisk.atomic import PathLike, atomic

CONTENTS = "contents.json"
UNDATED = "all"


def part_file(folder: PathLike, year: str) -> str:
    return f"{folder}/{year}.arrow"


def write_catalogue(folders: Iterable[PathLike], path: PathLike) -> None:
    """List every part with its year, and which of spot and rate it lacks."""
    parts = [
        {"file": part_file(folder, year), "year": year, "lacks": part["lacks"]}
        for folder in folders
        for year, part in json.loads((Path(folder) / CONTENTS).read_text()).items()
    ]
    with atomic(path) as partial:
        partial.write_text(json.dumps(parts, indent=1))


class Catalogue:
    def __init__(self, path: PathLike) -> None:
        self._parts = json.loads(Path(path).read_text())

    def files(self, year: int, with_earlier: bool = False) -> list[str]:
        first = 0 if with_earlier else year
        return sorted(
            part["file"]
            for part in self._parts
            if part["year"] == UNDATED or first <= int(part["year"]) <= year
        )

    def lacks(self, year: int, column: str) -> bool:
        return any(part["year"] == str(year) and column in part["lacks"] for part in self._parts)

    def years(self) -> list[int]:
        return sorted({int(part["year"]) for part in self._parts})
