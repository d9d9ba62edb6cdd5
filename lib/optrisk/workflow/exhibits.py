"""Build one entry of a catalogue into its draft."""

import pkgutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from optrisk.errors import InsufficientData
from optrisk.io.atomic import PathLike
from optrisk.io.storage import read_parquet
from optrisk.report.files import render
from optrisk.workflow.drafts import LACKING, write_draft


def write_exhibit(
    files: Mapping[str, Sequence[PathLike]],
    draft: PathLike,
    *,
    function: str,
    keys: Mapping[str, Sequence[str]],
    arguments: Mapping[str, Any],
    **labels: Any,
) -> None:
    """Call `function` on the frames in `files`; an input that has `keys` gives a frame for each.

    Too small a sample is no failure: the draft then says what is needed, and the run goes on.
    """
    frames: dict[str, Any] = {}
    for name, paths in files.items():
        if name in keys:
            frames[name] = dict(zip(keys[name], map(read_parquet, paths), strict=True))
        else:
            frames[name] = read_parquet(paths) if paths else None
    try:
        exhibit = pkgutil.resolve_name(function)(**frames, **arguments)
        write_draft(draft, render(exhibit, Path(draft).stem, **labels))
    except InsufficientData as error:
        write_draft(draft, {LACKING: str(error).encode()})
