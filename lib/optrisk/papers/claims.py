"""A paper's claim, and what it reads. The Snakefile imports the claims; keep them light."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from optrisk.errors import InsufficientData
from optrisk.papers.evidence import Effect, Gap

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Results:
    """Exhibits' numbers by name: a run's, with the `paper`'s beside them, or the paper's own."""

    frames: Mapping[str, "pd.DataFrame"]
    settings: Mapping[str, Any]  # By names such as "density.method".
    paper: "Results | None" = None
    incomplete: Collection[str] = ()  # Exhibits whose notes say that a part was not estimated.

    @property
    def are_printed(self) -> bool:
        return self.paper is None

    def cell(self, exhibit: str, row: str, statistic: str, column: str, panel: str = "") -> float:
        """One number. A label that is not there is a mistake of ours, and no fault of the data."""
        table = self.frames[exhibit]
        is_line = (table["panel"] == panel) & (table["row"] == row)
        values = table.loc[is_line & (table["statistic"] == statistic), column]
        if values.empty and exhibit not in self.incomplete:
            raise KeyError(f"{exhibit} has no line {(panel, row, statistic)}.")
        if values.empty or math.isnan(values.item()):
            raise InsufficientData(f"{exhibit} could not estimate {row} for {column}.")
        return float(values.item())

    def count(self, size: "Size") -> float:
        return size.papers if self.are_printed and size.papers else size.read(self)


class Size(NamedTuple):
    """One dimension of a sample. Below `least`, not even a clear result is trusted."""

    unit: str
    read: Callable[[Results], float]
    papers: int | None  # None if the paper ran no such test.
    least: int = 0

    def share(self, count: float) -> float:
        return count / self.papers if self.papers else 0.0

    def compared(self, count: float) -> str:
        ours = f"{count:,.0f} {self.unit}"
        return f"{ours} against the paper's {self.papers:,}" if self.papers else ours


class Need(NamedTuple):
    """A setting without which the exhibit would answer another question."""

    setting: str
    wording: str
    is_met: Callable[[Any], bool]


class Finding(NamedTuple):
    """The figures in words, and the conditions that must all be met."""

    figures: str
    conditions: Sequence[Gap | Effect]


@dataclass(frozen=True)
class Claim:
    statement: str
    place: str
    rule: str
    find: Callable[[Results], Finding]
    exhibits: Sequence[str]  # All that `find` and `sizes` read; the first shows the result.
    sizes: Sequence[Size]
    needs: Sequence[Need] = ()
    printed: str = ""  # What the paper says, if no table prints it.
    own_simulation: bool = False  # True if it rests on the paper's simulation, whatever the source.


def counted(unit: str, papers: int, *cell: str, least: int = 0) -> Size:
    """A size that a table gives in one `cell`."""
    return Size(unit, lambda results: results.cell(*cell), papers, least)


def equals(setting: str, value: object) -> Need:
    return Need(setting, f"to be {value}", lambda given: given == value)


def includes(setting: str, values: Sequence[object]) -> Need:
    wording = f"to include {', '.join(map(str, values))}"
    return Need(setting, wording, lambda given: set(values) <= set(given))


def at_least(setting: str, least: int) -> Need:
    """A setting of None has a default that is large enough."""
    return Need(setting, f"to be at least {least}", lambda given: given is None or given >= least)


def settings_of(claims: Mapping[str, Claim], config: Mapping[str, Any]) -> dict[str, Any]:
    """The settings on which the verdicts depend, by their dotted names."""
    settings = {name: config[name] for name in ("source", "as_published", "index")}
    for claim in claims.values():
        for need in claim.needs:
            section, name = need.setting.split(".")
            settings[need.setting] = config[section][name]
    return settings
