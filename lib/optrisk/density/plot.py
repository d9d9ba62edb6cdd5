"""Pictures of single densities, and of the quotes that they explain."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from optrisk.arrays import Floats
from optrisk.density.picture_kinds import Axis, ChainKind
from optrisk.density.plot_style import (
    BAND,
    Drawable,
    add_legend,
    check_choice,
    in_percent,
    plain,
    spot_of,
    titled,
    with_quality,
)
from optrisk.density.registry import colours_of
from optrisk.density.smiles import marked_quotes, quoted_vols, smile_of, strike_span
from optrisk.errors import InputError
from optrisk.io.figures import new_figure

SHOWN_MASS = [0.005, 0.95, 0.995]
LONG_TAIL = 2.0  # Beyond this return, an axis stops at the second of those quantiles.
# A peak is a spike if it is so many times the height that this share of the axis stays under.
SPIKE, MOST_OF_AXIS = 3.0, 0.88
HIGHEST_BAND = 2.5  # Over the densities' height.
SCREENED_COLOUR = "#CC0000"
Colours = Mapping[str, str]


def plot_chains(chains: Sequence[Sequence[Drawable]], kind: ChainKind, axis: Axis) -> Figure:
    """Each chain holds its densities by one or more methods."""
    check_choice("kind", kind, ChainKind)
    check_choice("axis", axis, Axis)
    has_smile = all(any(map(_has_smile, densities)) for densities in chains)
    panels = [kind] if kind != "fit" else ["density", "smile"] if has_smile else ["density"]
    columns = 2 if len(panels) * len(chains) > 1 else 1
    rows = -(-len(panels) * len(chains) // columns)
    figure, grid = new_figure(rows, columns, size=(1 + 5.25 * columns, 0.5 + 3.1 * rows))
    colours = colours_of(density.metrics["method"] for chain in chains for density in chain)
    cells = iter(grid.flat)
    for densities in chains:
        for panel, axes in zip(panels, cells, strict=False):
            if panel == panels[0]:
                titled(axes, _title(densities))
            if panel == "density":
                _draw_densities(axes, densities, colours, axis)
            else:
                (_draw_smile if panel == "smile" else _draw_prices)(axes, densities, colours)
    for unused in cells:
        unused.remove()
    return figure


def shown_returns(densities: Sequence[Drawable]) -> tuple[float, float]:
    low, usual, high = np.median([density.quantile(SHOWN_MASS) for density in densities], axis=0)
    high = min(high, max(usual, LONG_TAIL))
    # Some room beyond a total loss keeps a spike there off the axis.
    return max(low - 0.1 * (high - low), -1 - 0.02 * (high - low)), high + 0.1 * (high - low)


def height_shown(density: Drawable, low: float, high: float, curve: str = "pdf") -> float:
    """The curve's peak between two returns; or if that is a spike, a height that shows the rest."""
    returns, heights = density.x - 1.0, density.curves[curve]
    usual = np.quantile(np.interp(np.linspace(low, high, 400), returns, heights), MOST_OF_AXIS)
    peak = heights[(returns >= low) & (returns <= high)].max(initial=usual)
    return float(peak if peak <= SPIKE * usual or usual <= 0 else SPIKE / 2 * usual)


def _has_smile(density: Drawable) -> bool:
    return "spot" in density.metrics and "risk_aversion" not in density.metrics


def _fullest(densities: Sequence[Drawable]) -> Drawable:
    """The one whose quotes are drawn."""
    return max(densities, key=lambda density: (len(density.quotes), _has_smile(density)))


def _title(densities: Sequence[Drawable]) -> str:
    row = densities[0].metrics
    end = f"over {row['days']:g} days" if "expiry" not in row else f"to {str(row['expiry'])[:10]}"
    end += " AM" if row.get("settlement") == "AM" else ""
    return f"{plain(row['underlying'])}, {str(row['date'])[:10]} {end}"


def _draw_densities(
    axes: Axes, densities: Sequence[Drawable], colours: Colours, axis: Axis
) -> None:
    unit, origin = (spot_of(_fullest(densities).metrics), 0.0) if axis == "price" else (1.0, 1.0)
    low, high = shown_returns(densities)
    # One method's spike should not flatten the others.
    heights = [height_shown(density, low, high) for density in densities]
    top = min(max(heights), 1.5 * float(np.median(heights)))
    for density in densities:
        method, places = density.metrics["method"], density.x * unit - origin
        label = with_quality(method, density.metrics.get("quality"))
        axes.plot(places, density.pdf / unit, color=colours[method], lw=1.4, label=label)
        if "pdf_low" in density.curves:
            band = density.pdf_low / unit, density.pdf_high / unit
            axes.fill_between(places, *band, color=colours[method], label="90% band", **BAND)
            top = max(top, min(height_shown(density, low, high, "pdf_high"), HIGHEST_BAND * top))
    axes.set(xlim=(1 + np.array([low, high])) * unit - origin, ylim=(0.0, 1.15 * top / unit))
    first = densities[0]
    if (is_cut := first.pdf > 1.15 * top).any():
        share = np.trapezoid(first.pdf * is_cut, first.x)
        peak = first.x[first.pdf.argmax()]
        place = f"{peak * unit:,.2f}" if axis == "price" else f"{peak - 1:+.0%}"
        axes.plot([], [], " ", label=f"Cut off: a peak at {place},\nwith probability {share:.0%}")
    end = "expiry" if "expiry" in first.metrics else "the horizon"
    world = "Real-world" if "risk_aversion" in first.metrics else "Risk-neutral"
    axes.set_xlabel(f"Price at {end}" if axis == "price" else f"Return to {end}")
    axes.set_ylabel(f"{world} density")
    if axis == "return":
        in_percent(axes.xaxis)
    add_legend(axes)


def _draw_smile(axes: Axes, densities: Sequence[Drawable], colours: Colours) -> None:
    fullest = _fullest(densities)
    spot_of(fullest.metrics)
    quotes = marked_quotes(fullest)
    strikes, seen = np.linspace(*strike_span(fullest, quotes), 120), []
    for density in densities:
        colour, vols = colours[density.metrics["method"]], smile_of(density, strikes)
        if np.isfinite(vols).any():
            axes.plot(strikes, vols, color=colour, lw=1.3, label=_label(density), zorder=3)
            seen.append(vols)
    screened = quotes[:0]
    if len(quotes):
        quotes = quoted_vols(fullest, quotes[quotes["is_shown"] | quotes["is_screened"]])
        screened = quotes[quotes["is_screened"]]
        sound = quotes[quotes["is_shown"] & quotes["strike"].between(*strikes[[0, -1]])]
        _draw_quotes(axes, sound)
        seen = [*seen[:1], *map(_trimmed, [*seen[1:], sound["mid"].to_numpy()])]
        seen.append(sound[["bid", "ask"]].median().to_numpy())
    if not len(known := (values := np.concatenate([[], *seen]))[np.isfinite(values)]):
        axes.text(0.5, 0.5, "No implied volatilities", ha="center", transform=axes.transAxes)
        return
    room = max(np.ptp(known), 0.1 * known.max())
    margin = 0.03 * np.ptp(strikes)
    axes.set_xlim(strikes[0] - margin, strikes[-1] + margin)
    axes.set_ylim(max(known.min() - 0.15 * room, 0.0), known.max() + 0.25 * room)
    _mark_screened(axes, screened)
    axes.set(xlabel="Strike", ylabel="Implied volatility")
    in_percent(axes.yaxis)
    add_legend(axes)


def _draw_prices(axes: Axes, densities: Sequence[Drawable], colours: Colours) -> None:
    fullest = _fullest(densities)
    quotes = marked_quotes(fullest)
    if quotes.empty:
        raise InputError("This density has no quotes. Draw its density or its smile instead.")
    low, high = strike_span(fullest, quotes)
    sound = quotes[quotes["is_shown"] & quotes["strike"].between(low, high)]
    _draw_quotes(axes, sound)
    for density in densities:
        style: dict = {"color": colours[density.metrics["method"]], "lw": 1.0}
        # Apart, since an American put and call at the forward differ in price.
        sides = sound[["type", "strike"]].merge(density.quotes).groupby("type")
        for (_, side), label in zip(sides, [_label(density), None], strict=False):
            axes.plot(side["strike"], side["fitted"], label=label, **style)
    axes.set(yscale="log", xlim=(low - 0.03 * (high - low), high + 0.03 * (high - low)))
    if len(sound):
        axes.set_ylim(sound["mid"].min() / 3, sound["mid"].max() * 3)
    _mark_screened(axes, quotes[quotes["is_screened"] & quotes["is_outer"]])
    axes.set(xlabel="Strike", ylabel="Price (out of the money, where quoted)")
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter("{x:g}")
    add_legend(axes)


def _draw_quotes(axes: Axes, quotes: pd.DataFrame) -> None:
    ends = quotes["bid"].fillna(0.0), quotes["ask"]
    axes.vlines(quotes["strike"], *ends, color="#999999", lw=0.9, label="bid to ask")
    axes.plot(quotes["strike"], quotes["mid"], ".", color="black", ms=3)


def _mark_screened(axes: Axes, quotes: pd.DataFrame) -> None:
    """One that lies off the axes, or has no volatility, is put on their edge."""
    if len(quotes):
        places = quotes["strike"].clip(*axes.get_xlim()), quotes["mid"].fillna(0.0)
        label = f"screened ({len(quotes):,})"
        style: dict = {"color": SCREENED_COLOUR, "ms": 4, "mew": 0.8, "clip_on": False}
        axes.plot(places[0], places[1].clip(*axes.get_ylim()), "x", label=label, **style)


def _label(density: Drawable) -> str:
    label = plain(density.metrics["method"])
    if "repriced" in density.metrics:
        label += f": {density.repriced:.0%} within the spread"
    return label


def _trimmed(values: Floats) -> Floats:
    known = values[np.isfinite(values)]
    return np.quantile(known, [0.03, 0.97]) if len(known) else known
