"""Figures 1, 4 and 5: trading activity, loadings and exposures."""

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from optrisk.errors import InsufficientData
from optrisk.report.exhibit import Figure
from optrisk.report.style import PALETTE, new_figure
from optrisk.studies.ipca_paper.bins import MATURITIES, by_delta, by_maturity
from optrisk.studies.ipca_paper.exhibits.drawing import (
    DELTA_AXIS,
    factor_title,
    grouped_bars,
    tick_labels,
)
from optrisk.studies.ipca_paper.models import Models
from optrisk.studies.ipca_paper.requirements import require_periods


def figure1(returns: pd.DataFrame) -> Figure:
    """Total open interest and volume by delta and maturity, averaged over formation dates."""
    require_periods(returns["date"].nunique(), 1)
    measures = {"open_interest": "(a) Total Open Interest", "volume": "(b) Traded Volume"}
    if missing := [name.replace("_", " ") for name in measures if returns[name].isna().all()]:
        raise InsufficientData(f"Needs the {' and '.join(missing)} of the index's options.")
    options = returns[returns["defect"].isna()]
    maturity = by_maturity(options, MATURITIES | {"Over 12 Months": np.inf}).rename("maturity")
    totals = options.groupby([maturity, by_delta(options, top=1.0)], observed=False)
    days = {name: options["date"][options[name].notna()].nunique() for name in measures}
    means = totals[list(measures)].sum() / pd.Series(days)

    figure, grid = new_figure(2, 1, (7.0, 5.6), sharex=True)
    for axes, (name, title) in zip(grid.flat, measures.items(), strict=True):
        grouped_bars(axes, means[name].unstack("maturity"))
        axes.set(title=title, ylabel="Contracts")
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    grid[0, 0].legend(fontsize=8, frameon=False)
    grid[1, 0].set_xlabel(DELTA_AXIS)
    notes = ["Standard monthly contracts with a usable quote, before the sample's other filters."]
    return Figure("Open Interest and Volume of Index Options", figure, means.reset_index(), notes)


def figure4(models: Models, factors: int) -> Figure:
    """Γβ of the restricted model, a panel for each factor."""
    loadings = models.fit(factors).loadings
    figure, grid = new_figure(factors, 1, (7.0, 1.2 + 1.7 * factors), sharex=True, sharey=True)
    for position, axes in enumerate(grid.flat):
        axes.bar(loadings.index, loadings.iloc[:, position], color=PALETTE[0])
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set(title=factor_title(position), ylabel="Loading")
    grid[-1, 0].tick_params(axis="x", labelrotation=90)
    notes = ["name:put is a characteristic times the put dummy."]
    return Figure("Plots of Loadings Γβ", figure, loadings.reset_index(), notes)


def figure5(models: Models, sample: pd.DataFrame, factors: int) -> Figure:
    """Mean betas in ten bins of delta, times each factor's standard deviation."""
    fit = models.fit(factors)
    exposures = fit.betas.groupby(by_delta(sample, width=0.05)).mean() * fit.factors.std()
    figure, grid = new_figure()
    axes = grid[0, 0]
    axes.plot(tick_labels(exposures.index), exposures, marker="o", label=list(exposures))
    axes.axhline(0, color="black", linewidth=0.6)
    axes.set(xlabel=DELTA_AXIS, ylabel="Monthly return per standard deviation")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    return Figure("IPCA Factor Exposure by Level of Moneyness", figure, exposures.reset_index())
