"""Figure 3: whether realised returns are spread over the densities as they should be."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from optrisk.density.pit import CLIP, empirical_cdf, uniformity_tests
from optrisk.density.registry import colours_of, label_of
from optrisk.errors import InsufficientData
from optrisk.io.figures import new_figure
from optrisk.papers.density.exhibits.estimation import estimate_each
from optrisk.papers.exhibit import Figure

_COLUMNS, _DOTS = 4, 4
_BINS = np.linspace(0, 1, 11)


def pit_tests(forecasts: pd.DataFrame, min_months: int) -> pd.DataFrame:
    """One underlying's and method's PITs, each with its `ecdf` and the tests of them all."""
    judged = forecasts.dropna(subset="pit").sort_values("date")
    if len(judged) < min_months:
        raise InsufficientData(
            f"The test needs {min_months} one-month densities with a close at their expiry."
        )
    pits = judged["pit"].to_numpy()
    return judged.assign(
        ecdf=empirical_cdf(pits),
        months=len(judged),
        months_left_out=len(forecasts) - len(judged),
        **uniformity_tests(pits),
    )


def figure3(
    pits: pd.DataFrame, tickers: Mapping[str, Sequence[str]], min_pit_months: int = 12
) -> Figure:
    """A histogram and an empirical CDF for each underlying in `panels.pits.pits`."""
    if pits.empty:
        raise InsufficientData(
            f"The figure needs {min_pit_months} one-month densities of the index, or of a stock "
            "that is in the prices table (and in density_paper.tickers, if that is set)."
        )
    series = dict(iter(pits.groupby(["underlying", "method"], sort=False)))
    tested, failures = estimate_each(series, lambda name: pit_tests(series[name], min_pit_months))
    frame = pd.concat(tested.values(), ignore_index=True)
    underlyings = frame.groupby(["heading", "underlying"], sort=False)

    colours = colours_of(pits["method"])
    farthest = (frame["ecdf"] - frame["pit"]).abs().max()
    columns = min(_COLUMNS, underlyings.ngroups)
    rows = math.ceil(underlyings.ngroups / columns)
    figure, grid = new_figure(
        2 * rows,
        columns,
        size=(max(2.4 * columns, 5.5), max(2.9 * rows, 5.0) + 0.5),
        height_ratios=[1, 2] * rows,
    )
    cells = [
        (grid[row, c], grid[row + 1, c]) for row in range(0, 2 * rows, 2) for c in range(columns)
    ]
    for (above, below), ((heading, name), methods) in zip(cells, underlyings, strict=False):
        above.set_title(f"{name} ({heading})", fontsize=9, parse_math=False)
        _draw(above, below, methods, colours)
        below.set_ylim(-1.05 * farthest, 1.6 * farthest)  # With room for the legend.
    for above, below in cells[underlyings.ngroups :]:
        above.set_axis_off()
        below.set_axis_off()
    for above, below in cells[::columns]:
        above.set_ylabel("Density", fontsize=8)
        below.set_ylabel("Empirical CDF − PIT", fontsize=8)
    for _, below in cells[: underlyings.ngroups][-columns:]:
        below.set_xlabel("PIT", fontsize=8)
    handles = [
        Line2D([], [], color=colours[method], marker="o", label=label_of(method))
        for method in frame["method"].unique()
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), frameon=False)

    absent = sorted({name for names in tickers.values() for name in names} - {*pits["underlying"]})
    totals = frame.drop_duplicates(["underlying", "method"])
    return Figure(
        figure,
        frame,
        notes=[
            "Forecasts do not overlap; each is judged at its own expiry. Right densities give a "
            "flat histogram and a curve along zero, which is the paper's diagonal. Each panel "
            "lists the p-values of Berkowitz's test, which a risk premium alone can make a right "
            "risk-neutral density fail. Over all "
            f"methods, {totals['months_left_out'].sum():,} forecasts lack a density or an outcome, "
            f"and {totals['clipped'].sum():,} PITs are clipped to within {CLIP:g} of 0 or 1.",
            *failures,
            *([f"No densities or no prices for {', '.join(absent)}."] if absent else []),
        ],
    )


def _draw(above: Axes, below: Axes, methods: pd.DataFrame, colours: Mapping[str, str]) -> None:
    """Methods often agree, so each has its own place in a bin, for its bar and for its dot."""
    bar = 0.85 * _BINS[1] / len(colours)
    for method, judged in methods.groupby("method", sort=False):
        place, colour = list(colours).index(str(method)), colours[str(method)]
        heights = np.histogram(judged["pit"], _BINS, density=True)[0]
        above.bar(_BINS[:-1] + (place + 0.5) * bar, heights, bar, align="edge", color=colour)
        ordered = judged.sort_values("pit")
        curve = ordered["pit"], ordered["ecdf"] - ordered["pit"]
        below.plot(*curve, color=colour, linewidth=0.8)
        dots = (np.arange(_DOTS) + (place + 0.5) / len(colours)) / _DOTS
        p = judged["berkowitz_p"].iloc[0]
        label = f"p = {p:.3f}" if p >= 0.001 else "p < 0.001"
        on_curve = np.interp(dots, *curve, left=np.nan, right=np.nan)
        below.scatter(dots, on_curve, 22, colour, edgecolors="white", lw=0.5, zorder=3, label=label)
    reference: dict[str, Any] = {"color": "#333333", "linestyle": "--", "linewidth": 0.8}
    above.axhline(1, **reference)
    below.axhline(0, **reference)
    above.set(xlim=(0, 1), xticklabels=[])
    below.set_xlim(0, 1)
    below.legend(
        loc="upper center", ncols=2, fontsize=7, frameon=False, handlelength=0.6,
        handletextpad=0.5, columnspacing=0.9, labelspacing=0.1, borderpad=0,
    )  # fmt: skip
