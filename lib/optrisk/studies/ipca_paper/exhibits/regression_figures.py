"""Figures 2, 3 and 6: test portfolios regressed on the factors."""

from collections.abc import Mapping
from statistics import NormalDist
from string import ascii_lowercase

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from optrisk.report.exhibit import Figure
from optrisk.report.style import PALETTE, new_figure
from optrisk.stats.time_series import regress_on_factors
from optrisk.studies.ipca_paper.alphas import conditional_alphas, unconditional_alphas
from optrisk.studies.ipca_paper.bins import double_sorted
from optrisk.studies.ipca_paper.exhibits.drawing import (
    DELTA_AXIS,
    factor_title,
    grouped_bars,
)
from optrisk.studies.ipca_paper.exhibits.notes import levered_note, newey_west_note
from optrisk.studies.ipca_paper.models import Models


def figure2(
    models: Models,
    observed: pd.DataFrame,
    factors: int,
    target_volatility: float,
    newey_west_lags: int,
) -> Figure:
    """The managed portfolios' alphas against their mean returns."""
    fits = {"FFCBS6": models.observable(observed, "FFCBS6"), "IPCA": models.fit(factors)}
    how = target_volatility, newey_west_lags
    panels = {
        f"{name} Uncond.": unconditional_alphas(fit.managed, fit.factors, *how)
        for name, fit in fits.items()
    } | {f"{name} Cond.": conditional_alphas(fit, *how) for name, fit in fits.items()}
    return _alpha_figure("Test of Mean-Variance Efficiency using Managed Portfolios", panels, *how)


def figure3(
    models: Models,
    sample: pd.DataFrame,
    observed: pd.DataFrame,
    factors: int,
    target_volatility: float,
    newey_west_lags: int,
) -> Figure:
    """Unconditional alphas of portfolios sorted on maturity and delta, against their means."""
    fits = {"FFCBS6": models.observable(observed, "FFCBS6"), "IPCA": models.fit(factors)}
    portfolios = double_sorted(sample)
    portfolios.columns = [", delta ".join(labels) for labels in portfolios.columns]
    how = target_volatility, newey_west_lags
    panels = {
        name: unconditional_alphas(portfolios, fit.factors, *how) for name, fit in fits.items()
    }
    title = "Test of Unconditional Mean-Variance Efficiency using Double Sorted Portfolios"
    return _alpha_figure(title, panels, *how)


def figure6(models: Models, sample: pd.DataFrame, factors: int, newey_west_lags: int) -> Figure:
    """Betas of 15 portfolios, sorted on maturity and delta, on all the factors at once."""
    series = models.fit(factors).factors
    portfolios = double_sorted(sample, {"1 Month": 1, "2 to 6 Months": 6, "7 to 12 Months": 12})
    fit = regress_on_factors(portfolios, series, lags=newey_west_lags)
    margins = NormalDist().inv_cdf(0.975) * fit.std_errors[series.columns]

    figure, grid = new_figure(factors, 1, (7.0, 0.8 + 1.9 * factors), sharex=True)
    for position, (axes, name) in enumerate(zip(grid.flat, series, strict=True)):
        grouped_bars(axes, fit.betas[name].unstack(0), margins[name].unstack(0))
        axes.set(title=factor_title(position), ylabel="Beta")
    grid[0, 0].legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=False)
    grid[-1, 0].set_xlabel(DELTA_AXIS)
    numbers = fit.betas.join(margins.add_suffix(" margin")).rename_axis(["maturity", "delta"])
    notes = [f"Black bars are 95% intervals from Newey-West errors with {newey_west_lags} lags."]
    title = "IPCA Factor Regression Betas for Double Sorted Option Portfolios"
    return Figure(title, figure, numbers.reset_index(), notes)


def _alpha_figure(
    title: str, panels: Mapping[str, pd.DataFrame], volatility: float, lags: int
) -> Figure:
    rows = len(panels) // 2
    figure, grid = new_figure(rows, 2, (7.0, 0.3 + 3.1 * rows), sharex=True, sharey=True)
    for axes, letter, (name, alphas) in zip(
        grid.flat, ascii_lowercase, panels.items(), strict=False
    ):
        fill = np.where(alphas["t"].abs() > 2, PALETTE[0], "none")
        axes.scatter(alphas["mean"], alphas["alpha"], marker="D", c=fill, edgecolors=PALETTE[0])
        axes.axhline(0, color="black", linewidth=0.6)
        axes.axline((0, 0), slope=1, color=PALETTE[-1], linewidth=0.6, linestyle="--")
        axes.set_title(
            f"({letter}) {name}\nmean |alpha| {alphas['alpha'].abs().mean():.1%}", size=10
        )
        axes.set(xlabel="Mean return", ylabel="Alpha")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(6))
            axis.set_major_formatter(lambda share, _: f"{100 * round(share, 6):g}%")
        axes.label_outer()
    numbers = pd.concat(panels, names=["panel", "portfolio"]).reset_index()
    notes = [
        f"{levered_note(volatility)} On the dashed line, alpha is the whole mean return.",
        f"Filled markers have |t| over 2. {newey_west_note(lags)}",
    ]
    return Figure(title, figure, numbers, notes)
