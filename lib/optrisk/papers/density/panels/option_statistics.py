"""What each stock's option chains hold, for Table 1."""

import pandas as pd

from optrisk.density.barone_adesi import minimum_alphas
from optrisk.options.chains import Chains
from optrisk.papers.density.panels.keys import KEYS

SIDES = ["Call", "Put", "Overall"]


def option_statistics(quotes: pd.DataFrame, index: str | None) -> pd.DataFrame:
    """For each stock, date and `side`: the statistics of each chain, averaged over maturities."""
    quotes = quotes[quotes["underlying"] != index].reset_index(drop=True)
    chains = Chains.from_frame(quotes)
    contracts = quotes[["volume", "open_interest"]].assign(
        moneyness=quotes["strike"] / quotes["spot"], chain=chains.chain_of_quote
    )
    calls, puts, overall = (
        rows.groupby("chain").agg(
            contracts=("moneyness", "size"),
            lowest=("moneyness", "min"),
            median=("moneyness", "median"),
            highest=("moneyness", "max"),
            mean=("moneyness", "mean"),
            volume=("volume", "mean"),
            open_interest=("open_interest", "mean"),
        )
        for rows in (contracts[chains.is_call], contracts[~chains.is_call], contracts)
    )
    puts["alpha"] = minimum_alphas(chains)[puts.index]
    overall["days"] = (chains.keys["expiry"] - chains.keys["date"]).dt.days
    sides = [
        statistics.join(chains.keys[KEYS]).assign(side=side)
        for side, statistics in zip(SIDES, [calls, puts, overall], strict=True)
    ]
    return pd.concat(sides).groupby([*KEYS, "side"], as_index=False).mean()
