"""What an exhibit's function returns: numbers, apart from their layout."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    import matplotlib.figure

LABELS = ["panel", "row", "statistic"]
Line = tuple[str, str, str, Mapping[str, float]]  # Panel, row, statistic, values by column.


@dataclass
class Table:
    """A table in the paper's order: the `LABELS` columns, then plain numbers.

    Labels are plain text (Greek letters, ², ¹, ⊥ and ≤ are fine); `panel` may be empty. A column
    named "CGP: Vol" is set under a heading "CGP" shared with its neighbours. Lines with the same
    panel and row print under one label. Of those, a statistic "t" or "se" prints in parentheses
    and "p" in brackets; "p", else "t", gives stars to the row's first line. Any other
    statistic after the first line prints its own name, and so does one that starts "t " or
    "p ", such as "t (model-based)".

    `formats` maps a statistic, row, column or panel (the first found, in that order) to a format
    such as ".2f", ".1%" or ",.0f". The key "" replaces the default, three decimals.
    """

    frame: pd.DataFrame
    notes: Sequence[str] = ()
    formats: Mapping[str, str] = field(default_factory=dict)
    simulated: bool = False  # True if it rests on a simulation of its own, whatever the source.


@dataclass
class Figure:
    """A figure from `io.figures.new_figure`, and its plotted numbers."""

    figure: "matplotlib.figure.Figure"
    frame: pd.DataFrame
    notes: Sequence[str] = ()
    simulated: bool = False


def table_frame(lines: Sequence[Line]) -> pd.DataFrame:
    labels = pd.DataFrame([line[:3] for line in lines], columns=LABELS)
    return labels.join(pd.DataFrame([dict(line[3]) for line in lines], dtype=float))
