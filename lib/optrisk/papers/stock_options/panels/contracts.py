"""The call and the put that are bought on each stock each month."""

import numpy as np
import pandas as pd

KEYS = ["underlying", "date", "type"]


def nearest_the_money(returns: pd.DataFrame) -> pd.DataFrame:
    """Of monthly hedged `returns`, each stock's call and put that are held to their expiry.

    The strike is the nearest to the spot among the quotes that could be traded. If there is none,
    the nearest stands for them all, and is not `tradable`. Only the day of purchase decides.
    """
    held = returns[returns["months"] == 1]
    has_bid = held["spread"] < 2
    has_traded = (held["open_interest"] != 0) | (held["volume"] > 0)
    held = held.assign(
        tradable=held["defect"].isna() & has_bid & has_traded,
        gap=np.abs(held["moneyness"] - 1),
    )
    order = [*KEYS, "tradable", "gap", "strike"]
    ranked = held.sort_values(order, ascending=[name != "tradable" for name in order])
    return ranked.drop_duplicates(KEYS).drop(columns="gap").reset_index(drop=True)
