"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from optrisk.io.full_disk import naming, standing_for
from optrisk.io.ownership import record
from optrisk.io.scratch import scratch

PathLike = str | os.PathLike[str]


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, with the same name, that replaces `path` if the block succeeds."""
    target = Path(path)
    with naming(target), scratch(target) as folder, standing_for(folder, target.parent):
        yield folder / target.name
        record(folder / target.name, target)
        (folder / target.name).replace(target)


def write_text(text: str, path: PathLike) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")
