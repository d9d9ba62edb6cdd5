"""Which picture suits a set of results, and which of their rows it shows."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from optrisk.density.columns import DAY_KEYS
from optrisk.density.picture_kinds import (
    FEWEST_DATES,
    MOST_HISTORIES,
    USUAL_DAYS,
    Axis,
    ChainKind,
    Kind,
)
from optrisk.density.plot import plot_chains
from optrisk.density.plot_series import draw_fan, draw_lines, draw_ranking, first_chance
from optrisk.density.plot_style import Drawable, check_choice, plain, titled
from optrisk.density.plot_surface import draw_expiries
from optrisk.density.registry import DEFAULT_METHOD, method_named
from optrisk.density.units import one_horizon
from optrisk.errors import InputError
from optrisk.io.figures import new_figure
from optrisk.market.tables import CHAIN_KEYS

MOST_CHAINS, MOST_RANKED = 12, 50
DPI = 110


class Material(NamedTuple):
    """Tables to choose from, and ways to get the few densities that are drawn."""

    metrics: pd.DataFrame
    horizons: pd.DataFrame
    densities_of: Callable[[pd.DataFrame], Sequence[Drawable]]  # Rows of `metrics`.
    density_at: Callable[[pd.Series, float], Drawable]  # The day of such a row, and a horizon.


def picture(
    material: Material,
    kind: Kind | None = None,
    metric: str | None = None,
    days: float | None = None,
    axis: Axis | None = None,
) -> Figure:
    check_choice("kind", kind or "fit", Kind)
    check_choice("axis", axis or "return", Axis)
    if days is not None:
        days = one_horizon(days)
    if "days" not in (rows := material.metrics):  # Version 0.1.0 stored none.
        material = material._replace(
            metrics=rows.assign(days=(rows["expiry"] - rows["date"]).dt.days)
        )
    chosen = kind or _suitable(material.metrics, metric, days)
    if metric and chosen not in ("history", "term", "ranking", "surface"):
        raise InputError(f"A {chosen} picture shows no metric. Choose history, term or ranking.")
    if days and chosen in ("surface", "term"):
        raise InputError(f"A {chosen} picture shows every expiry, so leave out the days.")
    if chosen in get_args(ChainKind):
        return plot_chains(_chains(material, days), chosen, axis or "return")  # type: ignore[arg-type]
    if chosen == "surface":
        return _surface(material, metric, axis)
    if chosen == "term":
        return _term(material.metrics, metric)
    if chosen == "ranking":
        return _ranking(material, metric, days)
    if chosen == "fan" and material.metrics["date"].nunique() == 1:
        return _fan_ahead(material.metrics, axis)
    if chosen == "history":
        return _histories(material, metric, days)
    return _fan_over_time(material, days, axis, with_history=chosen == "overview")


def shown(figure: Figure) -> Figure:
    """Notebooks and `pyplot.show()` see only the figures that pyplot knows."""
    from matplotlib import pyplot

    return pyplot.figure(figure)


def save_picture(figure: Figure, path: Path) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # A name in a script that the font lacks.
        figure.savefig(path, dpi=DPI)


def _suitable(rows: pd.DataFrame, metric: str | None, days: float | None) -> str:
    """`overview` is a fan chart over a history."""
    is_full = metric is None and _has_density(rows).any()
    if is_full and len(rows.drop_duplicates(DAY_KEYS if days else CHAIN_KEYS)) <= MOST_CHAINS:
        return "fit"
    dates = rows.groupby("underlying")["date"].nunique()
    if len(dates) > 1 and dates.max() < FEWEST_DATES:
        return "ranking"
    if dates.max() > 1 or days:
        return "overview" if is_full else "history"
    return "surface" if is_full else "term"


def _chains(material: Material, days: float | None) -> list[list[Drawable]]:
    rows, keys = _with_density(material.metrics), DAY_KEYS if days else CHAIN_KEYS
    rows = rows.drop_duplicates([*keys, "method"])
    if (count := len(rows.drop_duplicates(keys))) > MOST_CHAINS:
        raise InputError(
            f"This picture shows up to {MOST_CHAINS} densities, and there are {count:,}. Select an "
            "underlying, a date or an expiry, or give the days of one horizon."
        )
    if days:
        densities: Sequence = [material.density_at(row, days) for _, row in rows.iterrows()]
    else:
        densities = material.densities_of(rows)
    chains: dict[tuple, list[Drawable]] = {}
    for density in densities:
        chains.setdefault(tuple(density.metrics[keys]), []).append(density)
    return [chains[key] for key in sorted(chains)]


def _surface(material: Material, metric: str | None, axis: Axis | None) -> Figure:
    rows, title = _one_day(_one_method(_with_density(material.metrics)))
    metric = _checked_metric(rows, metric)
    some = np.unique(np.linspace(0, len(rows) - 1, MOST_CHAINS).round().astype(int))
    figure, grid = new_figure(2, 2, size=(11.5, 7.5), height_ratios=[3, 2])
    draw_expiries(grid[0, 0], grid[0, 1], material.densities_of(rows.iloc[some]), axis or "return")
    draw_fan(grid[1, 0], rows, "days", axis or "return")
    draw_lines(grid[1, 1], rows, "days", metric)
    count = f"{len(some)} of {len(rows)} expiries" if len(some) < len(rows) else "each expiry"
    titled(grid[0, 0], f"{title}: {count}, by {plain(rows['method'].iloc[0])}")
    return figure


def _term(rows: pd.DataFrame, metric: str | None) -> Figure:
    metric = _checked_metric(rows, metric)
    rows, title = _one_day(rows.dropna(subset=metric))
    figure, ((axes,),) = new_figure()
    draw_lines(axes, rows, "days", metric)
    titled(axes, title)
    return figure


def _fan_ahead(rows: pd.DataFrame, axis: Axis | None) -> Figure:
    rows, title = _one_day(_one_method(_with_density(rows)))
    figure, ((axes,),) = new_figure()
    draw_fan(axes, rows, "days", axis or ("price" if "spot" in rows else "return"))
    titled(axes, f"{title}: risk-neutral, by {plain(rows['method'].iloc[0])}")
    return figure


def _fan_over_time(
    material: Material, days: float | None, axis: Axis | None, with_history: bool
) -> Figure:
    rows, name = _fullest(_one_method(_with_density(_at_horizon(material, days, None))))
    figure, grid = new_figure(1 + with_history, size=(10.0, 3.6 + 2.4 * with_history), sharex=True)
    draw_fan(grid[0, 0], rows, "date", axis or "return")
    if with_history:
        draw_lines(grid[1, 0], rows, "date", _checked_metric(rows, None))
    titled(grid[0, 0], f"{name}: risk-neutral, {_horizon_of(rows)}")
    return figure


def _histories(material: Material, metric: str | None, days: float | None) -> Figure:
    rows = _at_horizon(material, days, metric)
    metric = _checked_metric(rows, metric)
    rows = rows.dropna(subset=metric)
    names = (counts := _row_counts(rows)).nlargest(MOST_HISTORIES).index
    columns = 2 if len(names) > 3 else 1
    height = -(-len(names) // columns)
    figure, grid = new_figure(height, columns, size=(10.0, 1.2 + 2.4 * height))
    for axes, name in zip(grid.flat, names, strict=False):
        draw_lines(axes, own := rows[rows["underlying"] == name], "date", metric)
        titled(axes, f"{plain(name)}: risk-neutral, {_horizon_of(own)}")
    for unused in grid.flat[len(names) :]:
        unused.remove()
    if len(names) < len(counts):
        figure.suptitle(f"{len(names)} of {len(counts):,} underlyings", size=10)
    return figure


def _ranking(material: Material, metric: str | None, days: float | None) -> Figure:
    rows = _at_horizon(material, days, metric)
    metric = _checked_metric(rows, metric)
    rows = _one_method(rows.dropna(subset=metric))
    date = rows["date"].value_counts().sort_index(ascending=False).idxmax()  # The last full one.
    rows = rows[rows["date"] == date]
    title = f"{date:%Y-%m-%d}: risk-neutral, {_horizon_of(rows)}"
    if is_cut := len(rows) > MOST_RANKED:
        title += f"\nThe {MOST_RANKED // 2} highest and lowest of {len(rows):,} underlyings"
        rows = rows.sort_values(metric).iloc[np.r_[: MOST_RANKED // 2, -MOST_RANKED // 2 : 0]]
    figure, ((axes,),) = new_figure(size=(7.0, 1.5 + 0.17 * len(rows)))
    draw_ranking(axes, rows, metric)
    if is_cut:
        axes.axhline(MOST_RANKED // 2 - 0.5, color="black", lw=0.6, ls="--")
    titled(axes, title)
    return figure


def _at_horizon(material: Material, days: float | None, metric: str | None) -> pd.DataFrame:
    """A row a day: of a stored horizon if one serves, and else of the nearest expiry."""
    rows = material.horizons
    stored = rows["days"].unique()
    if len(stored) and (days is None or days in stored) and (metric is None or metric in rows):
        return rows[rows["days"] == stored[np.abs(stored - (days or USUAL_DAYS)).argmin()]]
    miss = (material.metrics["days"] - (days or USUAL_DAYS)).abs().to_numpy()
    return material.metrics.iloc[miss.argsort(kind="stable")].drop_duplicates([*DAY_KEYS, "method"])


def _horizon_of(rows: pd.DataFrame) -> str:
    if "expiry" not in rows:
        return f"{rows['days'].iloc[0]:g} days ahead"
    ends = dict.fromkeys(f"{days:.0f}" for days in rows["days"].agg(["min", "max"]))
    return f"at a listed expiry {' to '.join(ends)} days ahead"


def _checked_metric(rows: pd.DataFrame, metric: str | None) -> str:
    numbers = rows.select_dtypes("number")
    names = numbers.columns[np.isfinite(numbers).any()]
    if metric is not None and metric not in names:
        shown = ", ".join(name for name in names if not name.endswith(("_low", "_high")))
        raise InputError(f"These results have no metric {metric!r}. Choose from {shown}.")
    return metric or first_chance(rows) or "vol"


def _has_density(rows: pd.DataFrame) -> pd.Series:
    names = [name for name in rows["method"].unique() if method_named(name).has_density]
    return rows["method"].isin(names)


def _with_density(rows: pd.DataFrame) -> pd.DataFrame:
    if not (has_density := _has_density(rows)).any():
        raise InputError("These results have moments only. Draw a history, term or ranking.")
    return rows[has_density]


def _one_method(rows: pd.DataFrame) -> pd.DataFrame:
    counts = rows["method"].value_counts()
    return rows[rows["method"] == (DEFAULT_METHOD if DEFAULT_METHOD in counts else counts.idxmax())]


def _row_counts(rows: pd.DataFrame) -> pd.Series:
    return rows["underlying"].value_counts(sort=False).sort_index()


def _fullest(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The underlying that has most rows, and words for it."""
    name = (counts := _row_counts(rows)).idxmax()
    others = f" (one of {len(counts):,} underlyings)" if len(counts) > 1 else ""
    return rows[rows["underlying"] == name], plain(name) + others


def _one_day(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The last date of the underlying that has most rows, by rising maturity, and words for it."""
    rows, name = _fullest(rows)
    last = rows["date"].max()
    return rows[rows["date"] == last].sort_values("days"), f"{name}, {last:%Y-%m-%d}"
