"""Pictures of fitted densities beside the quotes that they explain."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from optrisk.density.registry import colours_of
from optrisk.io.figures import new_figure


class Drawable(Protocol):
    """What is drawn of a `Density`: its metrics, curves and quotes, which are also attributes."""

    metrics: pd.Series

    def __getattr__(self, name: str) -> Any: ...


def plot_densities(chains: Sequence[Sequence[Drawable]]) -> Figure:
    """A row for each chain, holding its densities by one or more methods."""
    figure, grid = new_figure(len(chains), 2, size=(11.5, 3.4 * len(chains)))
    colours = colours_of(density.metrics["method"] for chain in chains for density in chain)
    for densities, (left, right) in zip(chains, grid, strict=True):
        about = densities[0].metrics
        title = f"{about['underlying']}, {about['date']:%Y-%m-%d} to {about['expiry']:%Y-%m-%d}"
        left.set_title(f"{title} {about['settlement']}", size=10, parse_math=False)
        _draw_densities(left, densities, colours)
        _draw_prices(right, densities, colours)
    return figure


def _draw_densities(axes: Axes, densities: Sequence[Drawable], colours: dict[str, str]) -> None:
    for density in densities:
        method, returns = density.metrics["method"], density.x - 1.0
        colour = colours[method]
        axes.plot(returns, density.pdf, color=colour, linewidth=1.4, label=method)
        if "pdf_low" in density.curves:
            band = density.pdf_low, density.pdf_high
            axes.fill_between(returns, *band, color=colour, alpha=0.2, lw=0, label="90% band")
    low, high = np.median([density.quantile([0.005, 0.995]) for density in densities], axis=0)
    # One method's spike should not flatten the rest.
    peak = np.median([density.pdf.max() for density in densities])
    margin = 0.1 * (high - low)
    axes.set(xlim=(max(low - margin, -1.0), high + margin), ylim=(0.0, 1.35 * peak))
    axes.set(xlabel="Return to expiry", ylabel="Risk-neutral density")
    axes.xaxis.set_major_formatter(PercentFormatter(1.0))
    axes.legend(frameon=False, fontsize=8, loc="upper right")


def _draw_prices(axes: Axes, densities: Sequence[Drawable], colours: dict[str, str]) -> None:
    fullest = max(densities, key=lambda density: len(density.quotes))
    quoted = _nearest_out_of_money(fullest.quotes, fullest.forward)
    mid = (quoted["bid"] + quoted["ask"]) / 2
    spread = (quoted["ask"] - quoted["bid"]).abs() / 2
    axes.errorbar(
        quoted["strike"], mid, spread, fmt=".", color="black", ms=3, lw=0.8, label="bid to ask"
    )
    for density in densities:
        method = density.metrics["method"]
        quotes = quoted[["type", "strike"]].merge(density.quotes)
        label = method
        if "repriced" in density.metrics:
            label += f": {density.repriced:.0%} within the spread"
        axes.plot(quotes["strike"], quotes["fitted"], color=colours[method], lw=1.0, label=label)
    positive = mid[mid > 0]
    axes.set(yscale="log", ylim=(positive.min() / 3, positive.max() * 3))
    axes.set(xlabel="Strike", ylabel="Price (out of the money, where quoted)")
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter("{x:g}")
    axes.legend(frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1.0, 1.0))


def _nearest_out_of_money(quotes: pd.DataFrame, forward: float) -> pd.DataFrame:
    """A quote for each strike: the out-of-the-money one if there are two."""
    in_money = (quotes["type"] == "C") != (quotes["strike"] >= forward)
    return (
        quotes.assign(in_money=in_money)
        .sort_values(["strike", "in_money"])
        .drop_duplicates("strike")
    )
