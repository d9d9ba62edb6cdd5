"""Figures 4 and 5: loadings and exposures."""

import pandas as pd
from matplotlib.ticker import PercentFormatter

from optrisk.io.figures import PALETTE, new_figure
from optrisk.papers.exhibit import Figure
from optrisk.papers.ipca.exhibits.bins import by_delta
from optrisk.papers.ipca.exhibits.drawing import DELTA_AXIS, label_panel, tick_labels
from optrisk.papers.ipca.models import Frames, Models


def figure4(stored: Frames, factors: int) -> Figure:
    """Γβ of the restricted model, a panel for each factor."""
    models = Models.from_frames(stored)
    loadings = models.fit(factors).loadings
    figure, grid = new_figure(factors, 1, (7.0, 1.2 + 1.7 * factors), sharex=True, sharey=True)
    for position, axes in enumerate(grid.flat):
        axes.bar(loadings.index, loadings.iloc[:, position], color=PALETTE[0])
        axes.axhline(0, color="black", linewidth=0.6)
        label_panel(axes, position, f"Factor {position + 1}", "Loading")
    grid[-1, 0].tick_params(axis="x", labelrotation=90)
    notes = ["name:put is a characteristic times the put dummy."]
    return Figure(figure, loadings.reset_index(), notes)


def figure5(stored: Frames, sample: pd.DataFrame, factors: int) -> Figure:
    """Mean betas in ten bins of delta, times each factor's standard deviation."""
    models = Models.from_frames(stored)
    fit = models.fit(factors)
    exposures = fit.betas.groupby(by_delta(sample, width=0.05)).mean() * fit.factors.std()
    figure, grid = new_figure()
    axes = grid[0, 0]
    axes.plot(tick_labels(exposures.index), exposures, marker="o", label=list(exposures))
    axes.axhline(0, color="black", linewidth=0.6)
    axes.set(xlabel=DELTA_AXIS, ylabel="Monthly return per standard deviation")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    return Figure(figure, exposures.reset_index())
