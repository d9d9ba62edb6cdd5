"""Carr and Wu's attribution of daily hedged returns (Sec. 4.8)."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from optrisk.market import calendar
from optrisk.market.tables import DAYS_PER_YEAR
from optrisk.papers.ipca.panels.characteristics import KEYS
from optrisk.papers.ipca.panels.market_factors import TRADING_DAYS
from optrisk.papers.ipca.panels.surface import surface_moments, surface_points

# Trading days in each trailing window, and the fewest observations that it accepts.
VARIANCE_WINDOW = (63, 21)
COVARIANCE_WINDOW = (21, 10)
RESIDUALS = ["R1", "R2", "R3", "R4"]
RETURN_COLUMNS = [*KEYS, "end", "ttm", "delta", "impvol", "spot_change", "vol_change"]


def residuals(options: pd.DataFrame) -> pd.DataFrame:
    """R1 to R4: the hedged return less its vega, gamma, volga and vanna terms in turn.

    Needs the rates `drift` (μ), `variance` (σ²), `vol_variance` (ω²) and `covariance` (γ).
    """
    dt = (options["end"] - options["date"]).dt.days / DAYS_PER_YEAR
    # Without a next quote the contract is marked at an unchanged volatility.
    d_spot, d_vol = options["spot_change"], options["vol_change"].fillna(0.0)
    total_variance = options["impvol"] ** 2 * options["ttm"] / DAYS_PER_YEAR
    log_strike = np.log(options["strike"] / options["spot"])
    z_plus, z_minus = log_strike + total_variance / 2, log_strike - total_variance / 2
    terms = [
        total_variance * (d_vol - options["drift"] * dt),
        0.5 * (d_spot**2 - options["variance"] * dt),
        0.5 * z_plus * z_minus * (d_vol**2 - options["vol_variance"] * dt),
        z_plus * (d_spot * d_vol - options["covariance"] * dt),
    ]
    explained = np.cumsum(terms, axis=0) * (options["spot"] * options["gamma"]).to_numpy()
    left = options["ret"].to_numpy() - explained
    return pd.DataFrame(left.T, index=options.index, columns=RESIDUALS)


def trailing_moments(options: pd.DataFrame, history: pd.DataFrame) -> pd.DataFrame:
    """The annual `vol_variance` and `covariance` of each contract's own past daily changes.

    `history` holds daily returns. A change counts from the day on which it `end`s.
    """
    contract = KEYS[1:]
    held = pd.MultiIndex.from_frame(options[contract])
    contracts = held.unique()
    days = calendar.trading_days(history["date"].min(), history["end"].max())
    column = contracts.get_indexer(pd.MultiIndex.from_frame(history[contract]))
    known = (column >= 0) & history["vol_change"].notna().to_numpy()
    cells = days.get_indexer(history["end"])[known], column[known]
    d_spot, d_vol = np.full((2, len(days), len(contracts)), np.nan)
    d_spot[cells], d_vol[cells] = history["spot_change"][known], history["vol_change"][known]

    at = days.get_indexer(options["date"]), contracts.get_indexer(held)
    rates = {
        "vol_variance": _rolling_covariance(d_vol, d_vol, *VARIANCE_WINDOW)[at],
        "covariance": _rolling_covariance(d_spot, d_vol, *COVARIANCE_WINDOW)[at],
    }
    return TRADING_DAYS * pd.DataFrame(rates, index=options.index)


def attribute(
    sample: pd.DataFrame, years: Iterable[tuple[pd.DataFrame, pd.DataFrame]]
) -> pd.DataFrame:
    """The daily sample's keys with `residuals`, from each year's daily returns and surface."""
    left = pd.DataFrame(np.nan, index=sample.index, columns=RESIDUALS)
    earlier = None
    for returns, surface in years:
        options = sample[sample["date"].isin(returns["date"])]
        if len(options):
            history = pd.concat([earlier, returns], ignore_index=True)
            history = history[history["date"] >= options["date"].min() - pd.DateOffset(months=4)]
            moments = surface_moments(options, surface_points(returns, surface))
            left.loc[options.index] = residuals(
                options.join([moments, trailing_moments(options, history)])
            )
        earlier = returns
    return sample[KEYS].join(left)


def _rolling_covariance(x: np.ndarray, y: np.ndarray, window: int, fewest: int) -> np.ndarray:
    """Down each column of two grids with the same holes; pandas takes a Python call a column."""

    def trailing(values: np.ndarray) -> np.ndarray:
        running = np.nancumsum(values, axis=0)
        running[window:] = running[window:] - running[:-window]
        return running

    count = trailing(~np.isnan(x))
    count = np.where(count >= fewest, count, np.nan)
    return (trailing(x * y) - trailing(x) * trailing(y) / count) / (count - 1)
