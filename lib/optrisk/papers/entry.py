"""An entry in a paper's catalogue. The Snakefile imports the catalogues; keep them light."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Kind = Literal["table", "figure"]
ENDINGS: dict[Kind, tuple[str, ...]] = {
    "table": (".csv", ".tex"),
    "figure": (".pdf", ".png", ".csv"),
}


class Supplied(NamedTuple):
    """A table or series of the source. An optional one that it lacks arrives as None."""

    name: str
    optional: bool = False


# Files are named from the results folder, without ".parquet". A list arrives stacked in one frame,
# and a mapping as a frame under each of its keys.
Input = str | list[str] | Mapping[str, str] | Supplied


@dataclass(frozen=True)
class Exhibit:
    """`function` is called with `inputs` and `settings` as keywords, and returns a `kind`."""

    kind: Kind
    title: str
    function: str  # "module:name". It is imported by name, so that editing it reruns no other.
    inputs: Mapping[str, Input]
    settings: Mapping[str, Any]
    needs: Sequence[str]  # Of the source: tables, series, "index" or "truth".
    part: str  # Its heading in the report.
    threads: int = 1  # With more than one, the function also takes `jobs`.


def picked(section: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: section[key] for key in keys}
