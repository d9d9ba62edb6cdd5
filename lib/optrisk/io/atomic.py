"""Files that appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, with the same name, that replaces `path` if the block succeeds."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f".{target.name}.", suffix=".partial", dir=target.parent))
    try:
        yield folder / target.name
        (folder / target.name).replace(target)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def write_text(text: str, path: PathLike) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def remove_unfinished(folder: PathLike) -> None:
    """Remove what `atomic` left under `folder` when its process was killed."""
    for leftover in list(Path(folder).rglob(".*.partial")):
        shutil.rmtree(leftover, ignore_errors=True)
