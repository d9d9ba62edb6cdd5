"""Bars and labels that several figures share."""

from string import ascii_lowercase

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

DELTA_AXIS = "Absolute forward delta"


def grouped_bars(axes: Axes, heights: pd.DataFrame, margins: pd.DataFrame | None = None) -> None:
    """A group of bars for each row, with a bar for each column."""
    groups, width = np.arange(len(heights)), 0.8 / heights.shape[1]
    for position, name in enumerate(heights):
        centres = groups - 0.4 + (position + 0.5) * width
        errors = None if margins is None else margins[name]
        axes.bar(centres, heights[name], width, yerr=errors, label=name, error_kw={"linewidth": 1})
    axes.axhline(0, color="black", linewidth=0.6)
    axes.set_xticks(groups, tick_labels(heights.index))


def tick_labels(bins: pd.Index) -> list[str]:
    return [label.replace(" to ", "–") for label in bins]


def label_panel(axes: Axes, position: int, title: str, y_label: str) -> None:
    """The title is smaller than the figure's own."""
    axes.set_title(f"({ascii_lowercase[position]}) {title}", size=10)
    axes.set_ylabel(y_label)
