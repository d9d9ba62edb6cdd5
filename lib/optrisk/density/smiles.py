"""A density's implied volatilities and those of its quotes, as the pictures compare them."""

import contextlib
import math

import numpy as np
import pandas as pd

from optrisk.arrays import Floats
from optrisk.density.plot_style import Drawable
from optrisk.errors import FitError
from optrisk.market.tables import DAYS_PER_YEAR
from optrisk.pricing.black import implied_total_vols

WIDEST, WITHOUT_STRIKES = [0.0005, 0.9995], [0.01, 0.99]  # Quantiles that bound a smile.


def marked_quotes(density: Drawable) -> pd.DataFrame:
    """The quotes with `mid`, `is_screened`, `is_outer`, and `is_shown` for a sound outer one."""
    if density.quotes.empty:
        return pd.DataFrame(columns=["strike", "mid", "is_screened", "is_shown"])
    quotes = density.quotes[density.quotes["ask"] > 0].reset_index(drop=True)
    is_screened = quotes["screened"].astype(bool)
    quotes = quotes[["type", "strike", "bid", "ask", "fitted"]].fillna({"bid": 0.0})
    mid = (quotes["bid"] + quotes["ask"]) / 2
    in_money = (quotes["type"] == "C") != (quotes["strike"] >= density.forward)
    # Those in the money say little of volatility, so they stand in only for a side that is absent.
    is_outer = ~in_money | (quotes["type"].nunique() == 1)
    is_shown = is_outer & ~is_screened & (quotes["bid"] > 0)
    return quotes.assign(mid=mid, is_screened=is_screened, is_outer=is_outer, is_shown=is_shown)


def strike_span(density: Drawable, quotes: pd.DataFrame) -> tuple[float, float]:
    """That of the sound quotes, as far as the density reaches."""
    ends = quotes.loc[quotes["is_shown"].astype(bool), "strike"].agg(["min", "max"])
    if quotes.empty:
        ends = density.metrics.reindex(["lowest_strike", "highest_strike"])
    low, high = ends.to_numpy(float).clip(*density.spot * (1 + density.quantile(WIDEST)))
    if not low < high:
        low, high = density.spot * (1 + density.quantile(WITHOUT_STRIKES))
    return max(low, 0.011 * density.spot), high


def smile_of(density: Drawable, strikes: Floats) -> Floats:
    """NaN if the density gives no sound prices."""
    if "spot" in density.metrics:
        with contextlib.suppress(FitError):
            return density.implied_vol(strikes)
    return np.full(len(strikes), np.nan)


def quoted_vols(density: Drawable, quotes: pd.DataFrame) -> pd.DataFrame:
    """With `bid`, `mid` and `ask` as volatilities, net of the premium for early exercise."""
    strikes, is_call = (
        quotes["strike"].to_numpy(copy=True),
        (quotes["type"] == "C").to_numpy(copy=True),
    )
    premia = np.zeros(len(quotes))
    if density.exercise and density.exercise.american:
        with contextlib.suppress(FitError):
            premia = density._valuation().premia(strikes, is_call)
    root = math.sqrt(density.days / DAYS_PER_YEAR)
    prices = (quotes[["bid", "mid", "ask"]].to_numpy().T - premia) / density.discount
    bid, mid, ask = implied_total_vols(prices, density.forward, strikes, is_call) / root
    return quotes.assign(bid=bid, mid=mid, ask=ask)
