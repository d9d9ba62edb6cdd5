"""Figures 1 and 2 of the density paper: each method's mean losses against Heston's density."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator

from optrisk.density.registry import colours_of, label_of
from optrisk.io.figures import new_figure
from optrisk.papers.exhibit import Figure

NOTES = [
    "Rows are the share l of strikes drawn; columns are the deviation σ of the noise added to each "
    "price. Every method sees the same samples. Each column has its own logarithmic scale.",
    "A mean covers the draws that the method could fit; each panel counts those it could not. "
    "Leaving out its hardest draws flatters a method.",
]


def figure1(losses: pd.DataFrame) -> Figure:
    return _loss_figure(
        losses,
        {f"q{level}": str(level) for level in range(10, 100, 10)},
        "Quantile (%)",
        "Mean absolute error of the quantile of S(T)/S",
    )


def figure2(losses: pd.DataFrame) -> Figure:
    return _loss_figure(
        losses,
        {"l2": "L²", "kl": "KL", "js": "JS", "wasserstein": "W", "hellinger": "H"},
        "L² distance, Kullback-Leibler, Jensen-Shannon, Wasserstein, Hellinger",
        "Mean divergence from the true density of S(T)/S",
    )


def _loss_figure(
    losses: pd.DataFrame, ticks: Mapping[str, str], x_label: str, y_label: str
) -> Figure:
    cells = losses.groupby(["size", "noise", "method"], sort=False)
    counts = cells.agg(draws=("draw", "size"), failed=("reason", "count"))
    means = counts.join(cells[list(ticks)].mean()).reset_index()
    sizes, noises = means["size"].unique(), means["noise"].unique()
    inches = max(2.2 * len(noises), 5.5) + 0.5, max(1.9 * len(sizes), 3.0) + 0.8
    figure, grid = new_figure(len(sizes), len(noises), inches, sharex=True, sharey="col")
    panels = means.groupby(["size", "noise"], sort=False)
    for axes, ((size, noise), panel) in zip(grid.flat, panels, strict=True):
        _draw_panel(axes, panel, list(ticks))
        axes.set_title(f"l = {size:g}, σ = {noise:g}", size=9, y=1.0)
    for axes in grid[0]:
        _log_scale(axes)
    grid[0, 0].set_xticks(range(len(ticks)), ticks.values())
    figure.legend(handles=grid[0, 0].lines, loc="outside upper center", ncols=6, frameon=False)
    figure.supxlabel(x_label, size=10)
    figure.supylabel(y_label, size=10)
    return Figure(figure, means, NOTES, simulated=True)


def _draw_panel(axes: Axes, panel: pd.DataFrame, columns: list[str]) -> None:
    failures, colours = [], colours_of(panel["method"])
    for _, row in panel.iterrows():
        label, colour = label_of(row["method"]), colours[row["method"]]
        axes.plot(row[columns].to_numpy(float), "o-", ms=2.5, lw=1.1, color=colour, label=label)
        if row["failed"]:
            failures.append(f"{label} {row['failed']}")
    if failures:
        pairs = [", ".join(failures[first : first + 3]) for first in range(0, len(failures), 3)]
        text = "\n".join([f"Failed draws, of {panel['draws'].iloc[0]}:", *pairs])
        axes.set_xlabel(text, size=7.5, color="#444444")


def _log_scale(axes: Axes) -> None:
    """With plain labels, and enough of them where the losses span few decades."""
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    axes.yaxis.set(
        major_locator=LogLocator(subs=(1, 3) if high < 300 * low else (1,)),
        major_formatter=FormatStrFormatter("%g"),
        minor_locator=NullLocator(),
    )
