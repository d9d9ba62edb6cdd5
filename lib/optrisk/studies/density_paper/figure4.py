"""Figure 4: the average R¹ of each method's tail measures."""

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from optrisk.density.registry import METHODS
from optrisk.report.exhibit import Figure
from optrisk.report.style import METHOD_COLOURS, new_figure
from optrisk.studies.density_paper.models import TAIL_MEASURES
from optrisk.studies.density_paper.table5 import SAMPLES, fitted_stocks


def figure4(fits: pd.DataFrame, min_weeks: int = 100) -> Figure:
    """Means over stocks of `table5.r1_by_stock`."""
    fitted, sample_note = fitted_stocks(fits, min_weeks)
    means = fitted.groupby(["measure", "method"], sort=False)[SAMPLES].mean()
    methods = list(fitted["method"].unique())
    figure, grid = new_figure(1, len(TAIL_MEASURES), size=(9.0, 3.4), sharey=True)
    width, groups = 0.8 / len(methods), np.arange(len(SAMPLES))
    for axes, (measure, label) in zip(grid[0], TAIL_MEASURES.items(), strict=True):
        for place, method in enumerate(methods):
            axes.bar(
                groups - 0.4 + (place + 0.5) * width,
                means.loc[(measure, method)],
                width,
                color=METHOD_COLOURS.get(method),
                label=METHODS[method].label,
            )
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set_xticks(groups, ["Full sample", "In-sample", "Out-of-sample"])
        axes.set_title(f"Implied {label}", fontsize=10)
        axes.grid(visible=False, axis="x")
    first = grid[0, 0]
    first.set_ylabel("Average R¹")
    first.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(
        *first.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=len(methods),
        frameon=False,
    )
    return Figure(
        "Informativeness of the implied tail measures, by method",
        figure,
        means.reset_index(),
        notes=[
            "R¹ of each stock's quantile regression of next week's return on one measure, "
            "averaged over stocks.",
            sample_note,
        ],
    )
