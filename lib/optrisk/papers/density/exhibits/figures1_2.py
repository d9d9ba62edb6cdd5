"""Figures 1 and 2 of the density paper: each method's mean losses against Heston's density."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator

from optrisk.density.registry import VARIANTS, colours_of, label_of
from optrisk.io.figures import new_figure
from optrisk.papers.exhibit import Figure

NOTES = [
    "Rows are the share l of strikes drawn; columns are the deviation σ of the noise added to each "
    "price. Every method sees the same samples. Each column has its own logarithmic scale.",
    "A mean covers the draws that the method could fit; each panel counts those it could not. "
    "Leaving out its hardest draws flatters a method.",
    "Hollow marks are the paper's own recipes, where these differ from ours: a spline forced "
    "through every volatility, and a length scale chosen by the likelihood.",
]


def figure1(losses: pd.DataFrame) -> Figure:
    return _loss_figure(
        losses,
        {f"q{level}": str(level) for level in range(10, 100, 10)},
        "Quantile (%)",
        "Mean absolute error of the quantile of S(T)/S",
        joined=True,
    )


def figure2(losses: pd.DataFrame) -> Figure:
    return _loss_figure(
        losses,
        {"l2": "L²", "kl": "KL", "js": "JS", "wasserstein": "W", "hellinger": "H"},
        "L² distance, Kullback-Leibler, Jensen-Shannon, Wasserstein, Hellinger",
        "Mean divergence from the true density of S(T)/S",
        joined=False,
    )


def _loss_figure(
    losses: pd.DataFrame, ticks: Mapping[str, str], x_label: str, y_label: str, joined: bool
) -> Figure:
    cells = losses.groupby(["size", "noise", "method"], sort=False)
    counts = cells.agg(draws=("draw", "size"), failed=("reason", "count"))
    means = counts.join(cells[list(ticks)].mean()).reset_index()
    sizes, noises = means["size"].unique(), means["noise"].unique()
    inches = max(2.2 * len(noises), 5.5) + 0.5, max(1.9 * len(sizes), 3.0) + 0.8
    figure, grid = new_figure(len(sizes), len(noises), inches, sharex=True, sharey="col")
    panels = means.groupby(["size", "noise"], sort=False)
    for axes, ((size, noise), panel) in zip(grid.flat, panels, strict=True):
        _draw_panel(axes, panel, list(ticks), joined)
        axes.set_title(f"l = {size:g}, σ = {noise:g}", size=9, y=1.0)
    for axes in grid[0]:
        _log_scale(axes)
    grid[0, 0].set_xticks(range(len(ticks)), ticks.values())
    figure.legend(
        handles=grid[0, 0].lines,
        loc="outside upper center",
        ncols=4 if len(grid[0, 0].lines) > 6 else 6,
        frameon=False,
    )
    figure.supxlabel(x_label, size=10)
    figure.supylabel(y_label, size=10)
    return Figure(figure, means, NOTES, simulated=True)


def _draw_panel(axes: Axes, panel: pd.DataFrame, columns: list[str], joined: bool) -> None:
    """Losses that form no series stand side by side, with no line between them."""
    failures, colours = [], colours_of(panel["method"])
    shifts = np.linspace(-0.4, 0.4, len(panel) + 2)[1:-1] * (not joined)
    for shift, (_, row) in zip(shifts, panel.iterrows(), strict=True):
        label, colour = label_of(row["method"]), colours[row["method"]]
        is_variant = row["method"] in VARIANTS
        axes.plot(
            np.arange(len(columns)) + shift,
            row[columns].to_numpy(float),
            marker="o",
            markersize=2.8 if joined else 3.5,
            markerfacecolor="white" if is_variant else colour,
            markeredgewidth=0.8,
            linestyle=("--" if is_variant else "-") if joined else "",
            linewidth=0.8 if is_variant else 1.1,
            color=colour,
            label=label,
        )
        if row["failed"]:
            failures.append(f"{label} {row['failed']}")
    for place in range(1, len(columns), 2) if not joined else ():
        axes.axvspan(place - 0.5, place + 0.5, color="#f0f0f0", linewidth=0, zorder=0)
    if failures:
        pairs = ["; ".join(failures[first : first + 2]) for first in range(0, len(failures), 2)]
        text = "\n".join([f"Failed draws, of {panel['draws'].iloc[0]}:", *pairs])
        axes.set_xlabel(text, size=7, color="#444444")


def _log_scale(axes: Axes) -> None:
    """With plain labels, and enough of them where the losses span few decades."""
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    axes.yaxis.set(
        major_locator=LogLocator(subs=(1, 3) if high < 300 * low else (1,)),
        major_formatter=FormatStrFormatter("%g"),
        minor_locator=NullLocator(),
    )
