"""Figures 2 and 3: alphas of test portfolios."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from optrisk.io.figures import PALETTE, new_figure
from optrisk.papers.exhibit import Figure
from optrisk.papers.ipca.exhibits.alphas import conditional_alphas, unconditional_alphas
from optrisk.papers.ipca.exhibits.bins import double_sorted
from optrisk.papers.ipca.exhibits.drawing import label_panel
from optrisk.papers.ipca.exhibits.notes import levered_note, newey_west_note
from optrisk.papers.ipca.models import Frames, Models


def figure2(
    stored: Frames,
    observed: pd.DataFrame,
    factors: int,
    target_volatility: float,
    newey_west_lags: int,
) -> Figure:
    """The managed portfolios' alphas against their mean returns."""
    models = Models.from_frames(stored)
    fits = {"FFCBS6": models.observable(observed, "FFCBS6"), "IPCA": models.fit(factors)}
    how = target_volatility, newey_west_lags
    panels = {
        f"{name} Uncond.": unconditional_alphas(fit.managed, fit.factors, *how)
        for name, fit in fits.items()
    } | {f"{name} Cond.": conditional_alphas(fit, *how) for name, fit in fits.items()}
    return _alpha_figure(panels, *how)


def figure3(
    stored: Frames,
    sample: pd.DataFrame,
    observed: pd.DataFrame,
    factors: int,
    target_volatility: float,
    newey_west_lags: int,
) -> Figure:
    """Unconditional alphas of portfolios sorted on maturity and delta, against their means."""
    models = Models.from_frames(stored)
    fits = {"FFCBS6": models.observable(observed, "FFCBS6"), "IPCA": models.fit(factors)}
    portfolios = double_sorted(sample)
    portfolios.columns = [", delta ".join(labels) for labels in portfolios.columns]
    how = target_volatility, newey_west_lags
    panels = {
        name: unconditional_alphas(portfolios, fit.factors, *how) for name, fit in fits.items()
    }
    return _alpha_figure(panels, *how)


def _alpha_figure(panels: Mapping[str, pd.DataFrame], volatility: float, lags: int) -> Figure:
    rows = len(panels) // 2
    figure, grid = new_figure(rows, 2, (7.0, 0.3 + 3.1 * rows), sharex=True, sharey=True)
    for position, (name, alphas) in enumerate(panels.items()):
        axes = grid.flat[position]
        fill = np.where(alphas["t"].abs() > 2, PALETTE[0], "none")
        axes.scatter(alphas["mean"], alphas["alpha"], marker="D", c=fill, edgecolors=PALETTE[0])
        axes.axhline(0, color="black", linewidth=0.6)
        axes.axline((0, 0), slope=1, color=PALETTE[-1], linewidth=0.6, linestyle="--")
        title = f"{name}\nmean |alpha| {alphas['alpha'].abs().mean():.1%}"
        label_panel(axes, position, title, "Alpha")
        axes.set_xlabel("Mean return")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(6))
            axis.set_major_formatter(lambda share, _: f"{100 * round(share, 6):g}%")
        axes.label_outer()
    numbers = pd.concat(panels, names=["panel", "portfolio"]).reset_index()
    notes = [
        f"{levered_note(volatility)} On the dashed line, alpha is the whole mean return.",
        f"Filled markers have |t| over 2. {newey_west_note(lags)}",
    ]
    return Figure(figure, numbers, notes)
