"""A table's journal layout, as text that LaTeX and HTML both set."""

import math
from dataclasses import dataclass
from itertools import groupby
from statistics import NormalDist

from optrisk.papers.exhibit import LABELS, Table

STAR_LEVELS = (0.10, 0.05, 0.01)
STAR_NOTE = "*, ** and *** mark significance at 10%, 5% and 1%."
_BRACKETS = {"t": "({})", "se": "({})", "p": "[{}]"}
_USUAL_FORMATS = {"t": ".2f", "p": ".3f"}


@dataclass
class TypesetLine:
    label: str
    cells: list[str]
    stars: list[int]
    starts_row: bool
    row: str
    statistic: str


@dataclass
class Typeset:
    title: str
    groups: list[tuple[str, int]]  # Upper headings and their widths; empty if there are none.
    headings: list[str]
    panels: list[tuple[str, list[TypesetLine]]]
    notes: list[str]


def lay_out(table: Table, title: str) -> Typeset:
    columns = [column for column in table.frame.columns if column not in LABELS]
    split = [str(column).rpartition(": ") for column in columns]
    groups = [(name, len(list(same))) for name, same in groupby(part[0] for part in split)]
    records = table.frame.fillna(dict.fromkeys(LABELS, "")).to_dict("records")
    panels = [
        (
            str(panel),
            [
                line
                for _, row in groupby(members, lambda record: record["row"])
                for line in _row_lines(list(row), columns, table)
            ],
        )
        for panel, members in groupby(records, lambda record: record["panel"])
    ]
    starred = any(any(line.stars) for _, lines in panels for line in lines)
    return Typeset(
        title,
        groups if any(name for name, _ in groups) else [],
        [part[2] for part in split],
        panels,
        [*table.notes, *([STAR_NOTE] if starred else [])],
    )


def _row_lines(records: list[dict], columns: list[str], table: Table) -> list[TypesetLine]:
    lines = [
        TypesetLine(
            _label(record, position),
            [_cell(record, column, table, position > 0) for column in columns],
            [0] * len(columns),
            position == 0,
            str(record["row"]),
            str(record["statistic"]),
        )
        for position, record in enumerate(records)
    ]
    tests = [record for kind in "pt" for record in records if record["statistic"] == kind]
    test = tests[0] if tests else None
    if test:
        lines[0].stars = [_stars(test["statistic"], test[column]) for column in columns]
    return lines


def _label(record: dict, position: int) -> str:
    if position == 0:
        return str(record["row"])
    return "" if record["statistic"] in _BRACKETS else f"\N{EM SPACE}{record['statistic']}"


def _cell(record: dict, column: str, table: Table, is_below: bool) -> str:
    value = record[column]
    if math.isnan(value):
        return ""
    kind = str(record["statistic"]).split(" ")[0]
    formats = _USUAL_FORMATS | {"": ".3f"} | dict(table.formats)
    keys = (record["statistic"], kind, record["row"], column, record["panel"])
    spec = next((formats[key] for key in keys if key and key in formats), formats[""])
    text = format(value, spec)
    if not text.strip("-0.%"):
        text = text.lstrip("-")
    return _BRACKETS.get(kind, "{}").format(text) if is_below else text


def _stars(statistic: str, value: float) -> int:
    if math.isnan(value):
        return 0
    p_value = value if statistic == "p" else 2 * NormalDist().cdf(-abs(value))
    return sum(p_value <= level for level in STAR_LEVELS)
