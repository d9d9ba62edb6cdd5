"""A table as the report shows it: the paper's lines under ours, and further statistics folded."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import pandas as pd

from optrisk.papers.exhibit import Table
from optrisk.report.cells import Typeset, TypesetLine, lay_out

Rows = dict[str, dict[str, list[TypesetLine]]]  # By panel, then by row.


class ShownLine(NamedTuple):
    line: TypesetLine
    role: Literal["ours", "further", "printed"]


@dataclass
class Comparison:
    layout: Typeset
    panels: dict[str, list[list[ShownLine]]]  # The lines of each row.

    def has(self, role: str) -> bool:
        return any(
            line.role == role for rows in self.panels.values() for row in rows for line in row
        )


def compare(table: Table, printed: pd.DataFrame | None = None, folded: bool = True) -> Comparison:
    """Rows and columns that only the paper has come after ours."""
    theirs: Rows = {}
    if printed is not None:
        columns = table.frame.columns.union(printed.columns, sort=False)
        table = replace(table, frame=table.frame.reindex(columns=columns))
        theirs = _rows(lay_out(replace(table, frame=printed.reindex(columns=columns)), ""))
    layout = lay_out(table, "")
    ours, panels = _rows(layout), {}
    for panel in ours | theirs:
        our_rows, their_rows = ours.get(panel, {}), theirs.get(panel, {})
        panels[panel] = [
            _interleaved(our_rows.get(row, []), their_rows.get(row, []), folded, bool(theirs))
            for row in our_rows | their_rows
        ]
    return Comparison(layout, panels)


def _rows(layout: Typeset) -> Rows:
    rows: Rows = {}
    for panel, lines in layout.panels:
        for line in lines:
            rows.setdefault(panel, {}).setdefault(line.row, []).append(line)
    return rows


def _interleaved(
    ours: list[TypesetLine], theirs: list[TypesetLine], folded: bool, is_printed: bool
) -> list[ShownLine]:
    """What the paper prints stays in view, and so do each row's first line and its t."""
    printed = {line.statistic for line in theirs}

    def is_main(line: TypesetLine) -> bool:
        if not folded or line.statistic in printed:
            return True
        if line.starts_row:
            return not (is_printed and line.statistic == "count")
        return line.statistic in ("t", "t (plain)", "se")

    if theirs and ours and theirs[0].statistic != ours[0].statistic:
        # The paper's number is not that of our first line, so say which it is.
        theirs = [replace(theirs[0], label=f"\N{EM SPACE}{theirs[0].statistic}"), *theirs[1:]]
    elif theirs and ours:
        theirs = [replace(theirs[0], label=""), *theirs[1:]]
    return [
        *(ShownLine(line, "ours" if is_main(line) else "further") for line in ours),
        *(ShownLine(line, "printed") for line in theirs),
    ]
