"""Pictures of metrics along dates, maturities or underlyings. They need no curves."""

import re

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Scale
from matplotlib.colors import to_rgb
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, DayLocator
from matplotlib.ticker import LogLocator

from optrisk.density.picture_kinds import Axis
from optrisk.density.plot_style import BAND, add_legend, in_percent, plain, spot_of, with_quality
from optrisk.density.registry import colours_of
from optrisk.io.figures import PALETTE

MOST_MARKED = 40  # Points on a line.
WIDEST_BAND = 1.0  # How far a band may extend an axis, as a share of the values' range.
OUTLIER = 3.0  # Times the ninth decile.
_QUANTILE = re.compile(r"q(\d+(?:_\d+)?)")
_CHANCE = re.compile(r"(below|above)_(?:(minus|plus)_)?(\d+(?:_\d+)?)")
_PERCENTAGES = {
    "mean": "Mean return",
    "vol": "Volatility, annualised",
    "atm_vol": "Implied volatility at the money",
    "var": "Value at risk",
    "es": "Expected shortfall",
    "vix": "vix",
    "svix": "svix",
    "beyond_strikes": "Probability beyond the strikes",
}
_OTHERS = {"skew": "Skewness", "kurt": "Kurtosis"}


def draw_lines(axes: Axes, rows: pd.DataFrame, along: str, metric: str) -> None:
    """One underlying's metric with its band, and a line for each method."""
    colours = colours_of(rows["method"])
    for method, line in rows.sort_values(along).groupby("method"):
        style, colour = ".-" if len(line) <= MOST_MARKED else "-", colours[method]
        axes.plot(line[along], line[metric], style, color=colour, lw=1.2, ms=4, label=plain(method))
        if (band := _band(line, metric)) is not None:
            axes.fill_between(line[along], *band, color=colour, label="90% band", **BAND)
    axes.set_ylim(_limits(rows, metric))
    _name_metric(axes.yaxis, metric)
    _name_time(axes, along)
    add_legend(axes)


def draw_fan(axes: Axes, rows: pd.DataFrame, along: str, axis: Axis) -> None:
    """Central ranges of one underlying's and method's densities, by `date` or by `days` ahead."""
    rows = rows.sort_values(along)
    levels = {_number(found[1]): name for name in rows if (found := _QUANTILE.fullmatch(str(name)))}
    values = rows[list(levels.values())].set_axis(rows[along])
    if axis == "price":
        values = (1 + values).mul(spot_of(rows).to_numpy(), axis=0)
    if along == "days":  # The fan opens from today's price.
        values.loc[0.0] = rows["spot"].iloc[0] if axis == "price" else 0.0
        values = values.sort_index()
    lower = sorted(level for level in levels if level < 50 and round(100 - level, 8) in levels)
    for level, depth in zip(lower, np.linspace(0.15, 0.7, len(lower)), strict=True):
        ends = values[levels[level]], values[levels[round(100 - level, 8)]]
        colour = 1 - depth * (1 - np.array(to_rgb(PALETTE[0])))
        axes.fill_between(values.index, *ends, color=colour, lw=0, label=f"{100 - 2 * level:g}%")
    axes.plot(values["q50"], color="#08304B", lw=0.9, label="median")
    if axis == "return":
        in_percent(axes.yaxis)
    axes.set_ylabel(f"{axis.capitalize()}, central ranges")
    _name_time(axes, along)
    outside = {"bbox_to_anchor": (1.0, 1.0)} if along == "date" else {}
    add_legend(axes, loc="upper left", **outside)


def draw_ranking(axes: Axes, rows: pd.DataFrame, metric: str) -> None:
    """A metric with its band, and a row for each underlying."""
    rows, places = rows.sort_values(metric), np.arange(len(rows))
    if (band := _band(rows, metric)) is not None:
        axes.hlines(places, *band, color=PALETTE[0], alpha=0.35, lw=4, label="90% band")
    axes.plot(rows[metric], places, "o", ms=4)
    labels = map(with_quality, rows["underlying"], rows.get("quality", [None] * len(rows)))
    axes.set_yticks(places, list(labels))
    axes.set(xlim=_limits(rows, metric), ylim=(-0.7, len(rows) - 0.3))
    _name_metric(axes.xaxis, metric)
    least, usual, most = rows[metric].quantile([0, 0.9, 1])
    if least > 0 and most > OUTLIER * usual:  # One underlying should not squeeze the others.
        formatter = axes.xaxis.get_major_formatter()
        axes.set_xlim(0.8 * least, axes.get_xlim()[1])
        axes.set_xscale("log", subs=[])
        steps = [1.0] if most > 1000 * least else [1.0, 2.0, 5.0]
        axes.xaxis.set(major_locator=LogLocator(subs=steps), major_formatter=formatter)
    add_legend(axes, loc="lower right")


def _band(rows: pd.DataFrame, metric: str) -> list[pd.Series] | None:
    """An endless one runs off the axes."""
    names = [f"{metric}_low", f"{metric}_high"]
    if names[0] not in rows or rows[names[0]].isna().all():
        return None
    far = 100 * (1 + rows[metric].abs().max())
    return [rows[name].clip(-far, far) for name in names]


def _limits(rows: pd.DataFrame, metric: str) -> tuple[float, float]:
    low, high = rows[metric].min(), rows[metric].max()
    room = max(high - low, 0.2 * max(abs(low), abs(high))) or 1.0
    if (band := _band(rows, metric)) is not None:
        low = max(min(band[0].min(), low), low - WIDEST_BAND * room)
        high = min(max(band[1].max(), high), high + WIDEST_BAND * room)
    margin = 0.05 * ((high - low) or room)
    return 0.0 if _CHANCE.fullmatch(metric) else low - margin, high + margin


def _name_metric(scale: Scale, metric: str) -> None:
    label = _PERCENTAGES.get(metric)
    if found := _CHANCE.fullmatch(metric):
        size = _number(found[3]) * (-1 if found[2] == "minus" else 1)
        label = f"Chance of a return {found[1]} {size:+g}%"
    elif found := _QUANTILE.fullmatch(metric):
        label = f"{_number(found[1]):g}% quantile of the return"
    if label:
        in_percent(scale)
    scale.set_label_text(label or _OTHERS.get(metric) or plain(metric))


def _name_time(axes: Axes, along: str) -> None:
    axes.margins(x=0.01)
    if along == "days":
        axes.set_xlabel("Days ahead")
        return
    first, last = axes.get_xlim()
    locator = DayLocator() if last - first < 7 else AutoDateLocator(minticks=3, maxticks=9)
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))


def _number(percent: str) -> float:
    return float(percent.replace("_", "."))


def first_chance(rows: pd.DataFrame) -> str | None:
    """The first column that `--below` or `--above` added."""
    return next(
        (name for name in rows if _CHANCE.fullmatch(name) and rows[name].notna().any()), None
    )
