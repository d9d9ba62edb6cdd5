"""Call the function that a rule names on the frames in the rule's inputs."""

import pkgutil
from collections.abc import Mapping, Sequence
from typing import Any

from optrisk.io.storage import read_parquet


def call_on_inputs(
    snakemake: Any, function: str, keys: Mapping[str, Sequence[str]], arguments: Mapping[str, Any]
) -> Any:
    """An input's files arrive stacked, or a frame for each of its `keys`; no files give None.

    An argument `jobs` takes the number of threads that the job was given.
    """
    frames: dict[str, Any] = {}
    for name, paths in snakemake.input.items():
        if name in keys:
            frames[name] = dict(zip(keys[name], map(read_parquet, paths), strict=True))
        else:
            frames[name] = read_parquet(paths) if paths else None
    threads = {"jobs": snakemake.threads} if "jobs" in arguments else {}
    return pkgutil.resolve_name(function)(**frames, **{**arguments, **threads})
