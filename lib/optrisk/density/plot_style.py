"""What all pictures of densities share."""

from typing import Any, Protocol, get_args

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Scale
from matplotlib.ticker import MaxNLocator

from optrisk.errors import InputError

BAND: dict[str, Any] = {"alpha": 0.22, "linewidth": 0}
LONGEST_NAME = 30


class Drawable(Protocol):
    """A `Density`, whose metrics and curves are also attributes."""

    metrics: pd.Series

    def __getattr__(self, name: str) -> Any: ...


def plain(name: object) -> str:
    """A user's text, such that matplotlib neither takes it for a formula nor hides it."""
    text = " ".join(str(name).split())
    text = text if len(text) <= LONGEST_NAME else f"{text[: LONGEST_NAME - 1]}…"
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def with_quality(name: object, quality: object) -> str:
    return plain(name) + ("" if quality in (None, "ok") else f" (quality: {plain(quality)})")


def check_choice(name: str, value: object, choices: Any) -> None:
    if value not in get_args(choices):
        raise InputError(f"{name} is one of {', '.join(get_args(choices))}, not {value!r}.")


def in_percent(scale: Scale) -> None:
    scale.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    scale.set_major_formatter(lambda value, _: f"{round(100 * value, 8) + 0:g}%".replace("-", "−"))


def titled(axes: Axes, title: str) -> None:
    axes.set_title(title, size=10, loc="left")


def add_legend(axes: Axes, **where: Any) -> None:
    if axes.get_legend_handles_labels()[0]:
        axes.legend(fontsize=8, framealpha=0.7, edgecolor="none", **where)


def spot_of(rows: Any) -> Any:
    """Of a row or a table of metrics."""
    if "spot" not in rows:
        raise InputError("These densities were stored without their spot. Use the return axis.")
    return rows["spot"]
