"""The report's pictures of densities that the run fitted."""

import io
from typing import NamedTuple

import pandas as pd
from matplotlib.legend import Legend

from optrisk.density.columns import CURVES
from optrisk.density.plot import plot_chains
from optrisk.density.plot_style import plain
from optrisk.density.registry import label_of, method_named
from optrisk.density.result import Density
from optrisk.market.tables import CHAIN_KEYS

INCHES = 5.6, 3.2


class Picture(NamedTuple):
    image: bytes
    caption: str


def chosen_chains(fits: pd.DataFrame, index: str | None, horizon_days: int) -> pd.DataFrame:
    """A chain of the index and one of a stock, chosen without a look at their densities.

    Of the chains that most methods fitted, on the last date and nearest the horizon, it is the one
    with the median number of quotes.
    """
    drawable = fits[fits["method"].isin(_with_density(fits))]
    chains = drawable.groupby(CHAIN_KEYS, as_index=False).agg(
        methods=("method", "size"), quotes=("quotes", "max")
    )
    chains["nearness"] = -((chains["expiry"] - chains["date"]).dt.days - horizon_days).abs()
    chosen = []
    for _, candidates in chains.groupby(chains["underlying"] != index):
        for merit in ("methods", "date", "nearness"):
            candidates = candidates[candidates[merit] == candidates[merit].max()]
        chosen.append(candidates.sort_values("quotes", kind="stable").index[len(candidates) // 2])
    return chains.loc[chosen, CHAIN_KEYS]


def gallery(chains: pd.DataFrame, fits: pd.DataFrame) -> list[Picture]:
    """`fits` has the metrics and curves of at least these chains."""
    drawn = chains.merge(fits[fits["method"].isin(_with_density(fits))])
    return [_picture(methods) for _, methods in drawn.groupby(CHAIN_KEYS, sort=False)]


def _with_density(fits: pd.DataFrame) -> list[str]:
    return [name for name in fits["method"].unique() if method_named(name).has_density]


def _picture(fits: pd.DataFrame) -> Picture:
    curves = fits.columns.intersection(CURVES)
    densities = [Density(row.drop(curves), row[curves].to_dict()) for _, row in fits.iterrows()]
    figure = plot_chains([densities], "density", "return")
    figure.set_size_inches(INCHES)
    labels = {plain(name): plain(label_of(name)) for name in fits["method"]}
    for text in figure.findobj(Legend)[0].get_texts():  # As the exhibits name the methods.
        name, bracket, quality = text.get_text().partition(" (")
        text.set_text(labels.get(name, name) + bracket + quality)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=150)
    name, date, expiry = fits.iloc[0][["underlying", "date", "expiry"]]
    return Picture(
        image.getvalue(), f"Densities of {name} from {date:%Y-%m-%d} to {expiry:%Y-%m-%d}"
    )
