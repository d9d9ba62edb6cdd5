"""One day's densities and smiles, expiry by expiry."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from optrisk.density.picture_kinds import Axis
from optrisk.density.plot import height_shown, shown_returns
from optrisk.density.plot_style import Drawable, in_percent, spot_of
from optrisk.density.smiles import marked_quotes, smile_of, strike_span

RIDGE = 1.5  # A density's height, in rows.
WIDEST_RETURN = 1.5  # So that the longest expiry leaves room for the shortest.


def draw_expiries(left: Axes, right: Axes, densities: Sequence[Drawable], axis: Axis) -> None:
    """By rising maturity. The densities' labels are the smiles' legend too."""
    colours = colormaps["viridis"](np.linspace(0.0, 0.8, len(densities)))
    # Each expiry of a future has its own spot.
    units = [spot_of(one.metrics) if axis == "price" else 1.0 for one in densities]
    origin = 0.0 if axis == "price" else 1.0
    low, high = shown_returns([densities[long := len(densities) * 2 // 3]])
    limits = (1 + np.array([low, min(high, WIDEST_RETURN)])) * units[long] - origin
    for row, (density, unit, colour) in enumerate(zip(densities, units, colours, strict=True)):
        places = density.x * unit - origin
        ridge = row + RIDGE * np.minimum(
            density.pdf / height_shown(density, *shown_returns([density])), 1
        )
        left.fill_between(places, row, ridge, color=colour, alpha=0.25, lw=0, zorder=-row + 50)
        left.plot(places, ridge, color=colour, lw=1.0, zorder=-row + 50)
        if "spot" in density.metrics:
            first, last = strike_span(density, marked_quotes(density))
            strikes = np.linspace(first, last, 100)
            places, vols = strikes / density.spot * unit - origin, smile_of(density, strikes)
            is_seen = (places >= limits[0]) & (places <= limits[1])
            right.plot(places[is_seen], vols[is_seen], color=colour, lw=1.1)
    labels = [f"{str(one.metrics['expiry'])[:10]}, {one.days:.0f}d" for one in densities]
    left.set_yticks(range(len(densities)), labels)
    for label, colour in zip(left.get_yticklabels(), colours, strict=True):
        label.set_color(0.8 * colour[:3])
    left.set(xlim=limits, xlabel=f"{axis.capitalize()} (densities are drawn to one height)")
    strike = "Strike" if axis == "price" else "Strike, as a return"
    right.set(xlim=limits, xlabel=strike, ylabel="Implied volatility")
    in_percent(right.yaxis)
    if axis == "return":
        in_percent(left.xaxis)
        in_percent(right.xaxis)
