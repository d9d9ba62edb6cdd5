"""Figures 1 to 6."""

from collections.abc import Mapping
from statistics import NormalDist
from string import ascii_lowercase

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from optrisk.errors import InsufficientData
from optrisk.report.exhibit import Figure
from optrisk.report.style import PALETTE, new_figure
from optrisk.stats.time_series import regress_on_factors
from optrisk.studies.ipca_paper.alphas import conditional_alphas, unconditional_alphas
from optrisk.studies.ipca_paper.bins import MATURITIES, by_delta, by_maturity, double_sorted
from optrisk.studies.ipca_paper.exhibits.notes import levered_note, newey_west_note
from optrisk.studies.ipca_paper.models import Models
from optrisk.studies.ipca_paper.requirements import require_periods

_DELTA_AXIS = "Absolute forward delta"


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
        _grouped_bars(axes, means[name].unstack("maturity"))
        axes.set(title=title, ylabel="Contracts")
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    grid[0, 0].legend(fontsize=8, frameon=False)
    grid[1, 0].set_xlabel(_DELTA_AXIS)
    notes = ["Standard monthly contracts with a usable quote, before the sample's other filters."]
    return Figure("Open Interest and Volume of Index Options", figure, means.reset_index(), notes)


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


def figure4(models: Models, factors: int) -> Figure:
    """Γβ of the restricted model, a panel for each factor."""
    loadings = models.fit(factors).loadings
    figure, grid = new_figure(factors, 1, (7.0, 1.2 + 1.7 * factors), sharex=True, sharey=True)
    for position, axes in enumerate(grid.flat):
        axes.bar(loadings.index, loadings.iloc[:, position], color=PALETTE[0])
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set(title=_factor_title(position), ylabel="Loading")
    grid[-1, 0].tick_params(axis="x", labelrotation=90)
    notes = ["name:put is a characteristic times the put dummy."]
    return Figure("Plots of Loadings Γβ", figure, loadings.reset_index(), notes)


def figure5(models: Models, sample: pd.DataFrame, factors: int) -> Figure:
    """Mean betas in ten bins of delta, times each factor's standard deviation."""
    fit = models.fit(factors)
    exposures = fit.betas.groupby(by_delta(sample, width=0.05)).mean() * fit.factors.std()
    figure, grid = new_figure()
    axes = grid[0, 0]
    axes.plot(_tick_labels(exposures.index), exposures, marker="o", label=list(exposures))
    axes.axhline(0, color="black", linewidth=0.6)
    axes.set(xlabel=_DELTA_AXIS, ylabel="Monthly return per standard deviation")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    return Figure("IPCA Factor Exposure by Level of Moneyness", figure, exposures.reset_index())


def figure6(models: Models, sample: pd.DataFrame, factors: int, newey_west_lags: int) -> Figure:
    """Betas of 15 portfolios, sorted on maturity and delta, on all the factors at once."""
    series = models.fit(factors).factors
    portfolios = double_sorted(sample, {"1 Month": 1, "2 to 6 Months": 6, "7 to 12 Months": 12})
    fit = regress_on_factors(portfolios, series, lags=newey_west_lags)
    margins = NormalDist().inv_cdf(0.975) * fit.std_errors[series.columns]

    figure, grid = new_figure(factors, 1, (7.0, 0.8 + 1.9 * factors), sharex=True)
    for position, (axes, name) in enumerate(zip(grid.flat, series, strict=True)):
        _grouped_bars(axes, fit.betas[name].unstack(0), margins[name].unstack(0))
        axes.set(title=_factor_title(position), ylabel="Beta")
    grid[0, 0].legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=False)
    grid[-1, 0].set_xlabel(_DELTA_AXIS)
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


def _grouped_bars(axes: Axes, heights: pd.DataFrame, margins: pd.DataFrame | None = None) -> None:
    """A group of bars for each row, with a bar for each column."""
    groups, width = np.arange(len(heights)), 0.8 / heights.shape[1]
    for position, name in enumerate(heights):
        centres = groups - 0.4 + (position + 0.5) * width
        errors = None if margins is None else margins[name]
        axes.bar(centres, heights[name], width, yerr=errors, label=name, error_kw={"linewidth": 1})
    axes.axhline(0, color="black", linewidth=0.6)
    axes.set_xticks(groups, _tick_labels(heights.index))


def _tick_labels(bins: pd.Index) -> list[str]:
    return [label.replace(" to ", "–") for label in bins]


def _factor_title(position: int) -> str:
    return f"({ascii_lowercase[position]}) Factor {position + 1}"
