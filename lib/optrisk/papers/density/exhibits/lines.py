"""Regression results as the lines of a table."""

from collections.abc import Iterable, Mapping

import pandas as pd

from optrisk.papers.exhibit import Line

FORMATS = {"count": ",.0f", "share": ".2%", "": ".4f"}


def coefficient_lines(
    estimates: Mapping[str, pd.DataFrame], labels: Mapping[str, str], panel: str = ""
) -> list[Line]:
    """For each regressor in `labels`, a line for each statistic in the columns' estimates."""
    statistics = next(iter(estimates.values())).columns
    return [
        (panel, label, statistic, values)
        for name, label in labels.items()
        for statistic in statistics
        if (values := {c: e.at[name, statistic] for c, e in estimates.items() if name in e.index})
    ]


def summary_lines(summaries: Mapping[str, Mapping[str, float]], panel: str = "") -> list[Line]:
    """A line for each entry of the columns' summaries. R¹ and R² are shares, the rest counts."""
    return [
        (panel, row, "share" if row.endswith(("R¹", "R²")) else "count", values.to_dict())
        for row, values in pd.DataFrame(summaries).iterrows()
    ]


def in_order(frame: pd.DataFrame, columns: Iterable[str]) -> pd.DataFrame:
    """A table's frame with exactly these columns of numbers, empty where not estimated."""
    return frame.reindex(columns=[*frame.columns[:3], *columns])


def lettered(position: int, title: str) -> str:
    """A panel's label, such as "A: Technology"."""
    return f"{chr(ord('A') + position % 26)}: {title}"
