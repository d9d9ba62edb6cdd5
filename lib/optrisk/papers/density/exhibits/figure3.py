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

_COLUMNS = 4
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
    columns = min(_COLUMNS, underlyings.ngroups)
    rows = math.ceil(underlyings.ngroups / columns)
    figure, grid = new_figure(
        2 * rows,
        columns,
        size=(max(2.4 * columns, 5.5), max(2.9 * rows, 5.0) + 0.5),
        height_ratios=[1, 2.2] * rows,
    )
    cells = [
        (grid[row, c], grid[row + 1, c]) for row in range(0, 2 * rows, 2) for c in range(columns)
    ]
    for (above, below), ((heading, name), methods) in zip(cells, underlyings, strict=False):
        above.set_title(f"{name} ({heading})", fontsize=9, parse_math=False)
        _draw(above, below, methods, colours)
    for above, below in cells[underlyings.ngroups :]:
        above.set_axis_off()
        below.set_axis_off()
    for above, below in cells[::columns]:
        above.set_ylabel("Density", fontsize=8)
        below.set_ylabel("Empirical CDF", fontsize=8)
    for _, below in cells[: underlyings.ngroups][-columns:]:
        below.set_xlabel("PIT", fontsize=8)
    handles = [
        Line2D([], [], color=colours[method], label=label_of(method))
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
            "flat histogram and the dashed diagonal. Each panel lists the p-values of Berkowitz's "
            "test, which a risk premium alone can make a right risk-neutral density fail. Over all "
            f"methods, {totals['months_left_out'].sum():,} forecasts lack a density or an outcome, "
            f"and {totals['clipped'].sum():,} PITs are clipped to within {CLIP:g} of 0 or 1.",
            *failures,
            *([f"No densities or no prices for {', '.join(absent)}."] if absent else []),
        ],
    )


def _draw(above: Axes, below: Axes, methods: pd.DataFrame, colours: Mapping[str, str]) -> None:
    for method, judged in methods.groupby("method", sort=False):
        style: dict[str, Any] = {"color": colours[method], "linewidth": 1.0}
        above.stairs(np.histogram(judged["pit"], _BINS, density=True)[0], _BINS, **style)
        ordered = judged.sort_values("pit")
        p = judged["berkowitz_p"].iloc[0]
        label = f"p = {p:.3f}" if p >= 0.001 else "p < 0.001"
        below.plot(ordered["pit"], ordered["ecdf"], label=label, **style)
    reference: dict[str, Any] = {"color": "grey", "linestyle": "--", "linewidth": 0.8}
    above.axhline(1, **reference)
    below.plot([0, 1], [0, 1], **reference)
    above.set(xlim=(0, 1), xticklabels=[])
    below.set(xlim=(0, 1), ylim=(0, 1))
    below.legend(loc="upper left", fontsize=7, frameon=False, handlelength=0.8, labelspacing=0.1)
