"""Figure 4: the average R¹ of each method's tail measures."""

import pandas as pd
import seaborn as sns
from matplotlib.ticker import PercentFormatter

from optrisk.density.registry import colours_of, label_of
from optrisk.io.figures import new_figure
from optrisk.papers.density.measures import TAIL_MEASURES
from optrisk.papers.density.panels.r1 import SAMPLES, fitted_stocks
from optrisk.papers.exhibit import Figure


def figure4(fits: pd.DataFrame, min_weeks: int = 100) -> Figure:
    """Means over stocks of `r1_by_stock`."""
    fitted, sample_note = fitted_stocks(fits, min_weeks)
    means = fitted.groupby(["measure", "method"], sort=False)[SAMPLES].mean()
    methods = list(fitted["method"].unique())
    figure, grid = new_figure(1, len(TAIL_MEASURES), size=(9.0, 3.4), sharey=True)
    bars = means.reset_index().melt(["measure", "method"], var_name="sample")
    for axes, (measure, label) in zip(grid[0], TAIL_MEASURES.items(), strict=True):
        sns.barplot(
            bars[bars["measure"] == measure],
            x="sample",
            y="value",
            hue="method",
            palette=colours_of(methods),
            hue_order=methods,
            saturation=1,
            errorbar=None,
            legend=False,
            ax=axes,
        )
        axes.set_xlabel("")
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set_xticks(range(len(SAMPLES)), ["Full sample", "In-sample", "Out-of-sample"])
        axes.set_title(f"Implied {label}", fontsize=10)
        axes.grid(visible=False, axis="x")
    first = grid[0, 0]
    first.set_ylabel("Average R¹")
    first.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(
        first.containers,
        [label_of(method) for method in methods],
        loc="outside lower center",
        ncols=len(methods),
        frameon=False,
    )
    return Figure(
        figure,
        means.reset_index(),
        notes=[
            "R¹ of each stock's quantile regression of next week's return on one measure, "
            "averaged over stocks.",
            sample_note,
        ],
    )
