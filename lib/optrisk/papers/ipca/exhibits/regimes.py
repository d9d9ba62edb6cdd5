"""The market regimes of Table 10. They describe each holding period, and predict nothing."""

import pandas as pd


def regimes(
    states: pd.DataFrame, price_jump: float, vol_jump: float, bear_market: float, vix_share: float
) -> dict[str, pd.Series]:
    """The months of each regime. A month whose state is unknown is on neither side of it."""
    low, high = states["vix"].quantile([vix_share, 1 - vix_share])
    return {
        "Full Sample": pd.Series(True, states.index),
        "Price Jump": states["index_return"] < price_jump,
        "Non Price Jump": states["index_return"] >= price_jump,
        "Vol Jump": states["vix_change"] > vol_jump,
        "Non Vol Jump": states["vix_change"] <= vol_jump,
        "Recession": states["recession"] == 1,
        "Non Recession": states["recession"] == 0,
        "Severe Bear Mkt.": states["index_year_return"] < bear_market,
        "Rising Mkt.": states["index_year_return"] >= bear_market,
        "High VIX": states["vix"] > high,
        "Medium VIX": states["vix"].between(low, high, inclusive="right"),
        "Low VIX": states["vix"] <= low,
    }
